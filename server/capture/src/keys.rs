//! Keys that name a track in links. They come from what the track is, never from its row number.

use crate::manifest::Manifest;
use crate::model::{Content, Owner, SourceId, TrackId};
use foldhash::HashSet;
use xxhash_rust::xxh3::xxh3_64;

/// Seven characters, none of which needs escaping in a link. Links depend on this staying as it is.
fn short_key(identity: &str) -> String {
    const DIGITS: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
    let hash = xxh3_64(identity.as_bytes());
    (0..7).map(|digit| char::from(DIGITS[(hash >> (5 * digit)) as usize % 32])).collect()
}

/// Hands out each key once. Duplicates are told apart by their order.
#[derive(Default)]
pub struct Keys(HashSet<String>);

impl Keys {
    pub fn claim(&mut self, identity: &str) -> String {
        let mut key = short_key(identity);
        let mut duplicate = 0;
        while !self.0.insert(key.clone()) {
            // Galloping keeps ten thousand duplicates from costing ten thousand squared.
            duplicate = if duplicate < 8 { duplicate + 1 } else { duplicate + self.0.len() };
            key = short_key(&format!("{identity}#{duplicate}"));
        }
        key
    }
}

/// `gpu_in_file` is that of `Track`.
pub fn owner_identity(manifest: &Manifest, owner: Owner, gpu_in_file: Option<i64>) -> String {
    let pid = manifest.process_of(owner).map_or(-1, |process| manifest.processes[process.index()].pid);
    match owner {
        Owner::Global => "global".to_owned(),
        Owner::Process(_) => format!("process {pid}"),
        Owner::Thread(thread) => format!("thread {pid} {}", manifest.threads[thread.index()].tid),
        Owner::Gpu(gpu) => format!("gpu {}", gpu_in_file.unwrap_or(manifest.gpus[gpu.index()].number)),
        Owner::ProcessOnGpu(_, gpu) => format!("process {pid} gpu {}", manifest.gpus[gpu.index()].number),
        Owner::Cpu(cpu) => format!("cpu {cpu}"),
    }
}

/// The upload's own name must not matter, but a member's path within it may.
pub fn path_in_keys(manifest: &Manifest, source: SourceId) -> Option<&str> {
    let file = manifest.sources.get(source.index())?;
    if file.has_path_in_keys { Some(&file.path) } else { None }
}

fn identity(manifest: &Manifest, id: TrackId) -> String {
    let track = manifest.track(id);
    let content = match track.content {
        Content::Slices(_) => "slices",
        Content::Counter(_) => "counter",
        Content::Measurement(_) => "measurement",
        Content::Sched { idle: false } => "sched",
        Content::Sched { idle: true } => "idle",
        Content::StackSamples => "stack samples",
        Content::Idle => "gaps",
        Content::Ranges(original) => return format!("ranges of {}", manifest.track(original).key),
        Content::Projection(queue) => return format!("projection on {}", manifest.track(queue).key),
    };
    let source = path_in_keys(manifest, track.source).unwrap_or("");
    if let Some((pid, tid)) = track.thread_in_file {
        return format!("{source}\nthread {pid} {tid}\n{content}\n\n");
    }
    let owner = owner_identity(manifest, track.owner_in_file.unwrap_or(track.owner), track.gpu_in_file);
    let parent = track.parent.and_then(|parent| manifest.track(parent).name.as_deref());
    format!("{source}\n{owner}\n{content}\n{}\n{}", parent.unwrap_or(""), track.name.as_deref().unwrap_or(""))
}

pub(crate) fn assign(manifest: &mut Manifest) {
    let mut keys = Keys::default();
    for id in manifest.track_ids() {
        manifest.tracks[id.index()].key = keys.claim(&identity(manifest, id));
    }
}
