//! Decides which files have their path in the keys of their tracks. Links, comments, layouts and evidence hold those
//! keys, so a track's key must not change when another file of its upload becomes readable.

use crate::importer::Trace;
use foldhash::HashSet;
use tracedock_capture::{CaptureBuilder, SourceId};

/// A file of one of these formats has no path in its keys if it is the only one. A file of any other format has no
/// effect on the rest, and always has its path in an upload of several files. Never add a format whose files were
/// attachments before. Nsight Compute's tables were first read as `counter-csv`.
const COUNTED_FORMATS: [&str; 9] =
    ["perfetto", "chrome-json", "rocpd", "rpd", "counter-csv", "ncu-csv", "kernel-csv", "rgp", "clintercept"];

/// Keys were first made from every file in plain sight, duplicates included, and from no other.
#[derive(Default)]
pub struct Exceptions {
    pub uncounted: HashSet<SourceId>,
    pub has_duplicate: bool,
}

pub fn assign(builder: &mut CaptureBuilder, traces: &[(SourceId, Trace)], exceptions: &Exceptions) {
    let sources = &builder.manifest().sources;
    let is_counted = |(source, trace): &&(SourceId, Trace)| {
        COUNTED_FORMATS.contains(&trace.format)
            && !sources[source.index()].is_log
            && !exceptions.uncounted.contains(source)
    };
    let has_several_counted = exceptions.has_duplicate || traces.iter().filter(is_counted).count() > 1;
    let has_several_files = sources.len() > 1;
    for (source, trace) in traces {
        let file = builder.source_mut(*source);
        let goes_by_count = (file.is_log || COUNTED_FORMATS.contains(&trace.format))
            && !exceptions.uncounted.contains(source);
        file.has_path_in_keys = if goes_by_count { has_several_counted } else { has_several_files };
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use tracedock_capture::{Content, Event, Nesting, Owner};

    /// The keys of an upload whose files have one track each. A file with no format is an attachment.
    fn keys(files: &[(&str, Option<&'static str>)]) -> Vec<String> {
        let folder = tempfile::tempdir().unwrap();
        let mut builder = CaptureBuilder::create(&folder.path().join("index")).unwrap();
        let mut traces = Vec::new();
        for (path, format) in files {
            let source = builder.add_source(path, 1);
            if let Some(format) = format {
                let track = builder.add_track(Some("main"), Owner::Global, Content::Slices(Nesting::Flat));
                builder.slice(track, 0, 1, Event::default());
                traces.push((source, Trace::of(format)));
            }
        }
        assign(&mut builder, &traces, &Exceptions::default());
        builder.finish("").unwrap().manifest().tracks.iter().map(|track| track.key.clone()).collect()
    }

    #[test]
    fn a_key_stays_when_an_attachment_becomes_readable() {
        let before = keys(&[("a.xplane.pb", None), ("trace.json", Some("chrome-json"))]);
        let after = keys(&[("a.xplane.pb", Some("xplane")), ("trace.json", Some("chrome-json"))]);

        assert_eq!(after[1], before[0]);
        assert_ne!(after[0], after[1]);
    }
}
