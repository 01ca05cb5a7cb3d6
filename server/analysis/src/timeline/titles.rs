//! What the viewer, reports and exports call tracks, GPUs, ranks and files.

use foldhash::HashMap;
use tracedock_capture::{Content, Gpu, GpuId, Issue, Manifest, Owner, SourceId, Thread, ThreadId, TrackId};
use tracedock_derive::{Device, Rank};
use tracedock_shared::timeline::TitleList;

/// For a crate that cannot ask for them one by one.
pub fn all_titles(manifest: &Manifest) -> TitleList {
    TitleList {
        tracks: manifest.track_ids().map(|id| manifest.track_title(id)).collect(),
        gpus: manifest.gpu_ids().map(|id| manifest.gpu_title(id)).collect(),
    }
}

fn thread_title(Thread { tid, name, .. }: &Thread) -> String {
    let name = name.as_deref().unwrap_or("Thread");
    let number = format!(" {tid}");
    // A negative number only stands in for one that the file lacks.
    if *tid < 0 || name.ends_with(&number) { name.to_owned() } else { format!("{name}{number}") }
}

/// The devices in the order of their ranks, each with a title that is short enough for a table's row.
pub fn device_titles(manifest: &Manifest, devices: &[Device]) -> Vec<(Device, String)> {
    let mut gpus_of_rank = HashMap::<_, usize>::default();
    for device in devices {
        *gpus_of_rank.entry(device.rank).or_default() += 1;
    }
    let titled = |device: &Device| {
        let gpu = &manifest.gpus[device.gpu.index()];
        let title = match device.rank {
            Some(rank) if gpus_of_rank[&device.rank] == 1 => format!("Rank {rank}"),
            Some(rank) => format!("Rank {rank} · GPU {}", gpu.number),
            None => format!("GPU {}{}", gpu.number, manifest.source_label(gpu.source)),
        };
        (*device, title)
    };
    let mut titles: Vec<_> = devices.iter().map(titled).collect();
    titles.sort_by_key(|(device, _)| device.rank);
    titles
}

pub trait Titles {
    /// An issue's message, with its file where there are several.
    fn issue_message(&self, issue: &Issue) -> String;
    /// What to append to a name to say which of several traces it is from.
    fn source_label(&self, source: SourceId) -> String;
    fn gpu_title(&self, id: GpuId) -> String;
    fn rank_title(&self, rank: &Rank) -> String;
    /// The thread or process whose stacks were sampled.
    fn owner_title(&self, owner: Owner) -> String;
    fn track_title(&self, id: TrackId) -> String;
    /// With its GPU, for where the track is named apart from its group.
    fn full_track_title(&self, id: TrackId) -> String;
}

impl Titles for Manifest {
    fn issue_message(&self, issue: &Issue) -> String {
        match self.sources.get(issue.source.index()) {
            Some(source) if self.sources.len() > 1 => format!("{}: {issue}", source.path),
            _ => issue.to_string(),
        }
    }

    fn source_label(&self, source: SourceId) -> String {
        match self.sources.get(source.index()) {
            Some(file) if self.has_several_traces() => format!(" · {}", file.path),
            _ => String::new(),
        }
    }

    fn gpu_title(&self, id: GpuId) -> String {
        let Gpu { number, name, host, .. } = &self.gpus[id.index()];
        let mut parts = vec![format!("GPU {number}")];
        parts.extend(name.clone().filter(|name| !name.is_empty()));
        if self.hosts.len() > 1 {
            parts.extend(host.map(|host| self.hosts[host.index()].name.clone()));
        }
        parts.join(" · ")
    }

    fn rank_title(&self, rank: &Rank) -> String {
        let name = match (rank.number, rank.process, rank.track) {
            (Some(number), ..) => format!("Rank {number}"),
            (None, Some(process), _) => format!("Process {}", self.processes[process.index()].pid),
            (None, None, Some(track)) => self.full_track_title(track),
            (None, None, None) => "GPU work".to_owned(),
        };
        name + &self.source_label(rank.source)
    }

    fn full_track_title(&self, id: TrackId) -> String {
        match self.gpu_number(self.track(id).owner) {
            Some(number) if self.gpus.len() > 1 => format!("GPU {number} · {}", self.track_title(id)),
            _ => self.track_title(id),
        }
    }

    fn owner_title(&self, owner: Owner) -> String {
        match owner {
            Owner::Thread(thread) => thread_title(&self.threads[thread.index()]),
            Owner::Process(process) => format!("Process {}", self.processes[process.index()].pid),
            _ => "Unknown thread".to_owned(),
        }
    }

    fn track_title(&self, id: TrackId) -> String {
        let track = self.track(id);
        let thread = |thread: ThreadId| thread_title(&self.threads[thread.index()]);
        match (&track.content, track.owner, &track.name) {
            (Content::Ranges(original), ..) => self.track_title(*original),
            (Content::Projection(queue), ..) => format!("{} ranges", self.track_title(*queue)),
            (Content::StackSamples, Owner::Thread(owner), _) => format!("{} · samples", thread(owner)),
            (Content::StackSamples, ..) => "Stack samples".to_owned(),
            (_, Owner::Thread(owner), Some(name)) if track.parent.is_none() => {
                format!("{} · {name}", thread(owner))
            }
            (_, Owner::Thread(owner), None) => thread(owner),
            (Content::Counter(_), Owner::Cpu(cpu), Some(name)) => format!("CPU {cpu} {name}"),
            (_, Owner::Cpu(cpu), None) => format!("CPU {cpu}"),
            (_, _, Some(name)) => name.clone(),
            (_, _, None) => "Unnamed track".to_owned(),
        }
    }
}
