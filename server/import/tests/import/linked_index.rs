//! An index that is linked under another name is the index that an import under that name would give.

use std::path::Path;
use tracedock_capture::{Capture, link_index};
use tracedock_import::{ImportProgress, Input};
use tracedock_testkit::samples;

const FIRST_NAME: &str = "codename_kernel_trace.csv";

fn holds_first_name(index: &Path) -> bool {
    let holds = |bytes: Vec<u8>| bytes.windows(8).any(|window| window == &FIRST_NAME.as_bytes()[..8]);
    std::fs::read_dir(index).unwrap().any(|file| holds(std::fs::read(file.unwrap().path()).unwrap()))
}

fn paths_and_keys(capture: &Capture) -> Vec<String> {
    let manifest = capture.manifest();
    let paths = manifest.sources.iter().map(|source| source.path.clone());
    paths.chain(manifest.tracks.iter().map(|track| track.key.clone())).collect()
}

#[test]
fn a_linked_index_holds_nothing_of_the_first_name_in_any_format() {
    for (sample, bytes) in samples() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("upload");
        std::fs::write(&path, bytes).unwrap();
        let import = |name: &str| {
            let index = folder.path().join(name);
            tracedock_import::import(Input { path: &path, name }, &index, "", &ImportProgress::default())
                .unwrap()
        };
        let first = import(FIRST_NAME);
        let links = tempfile::tempdir_in(&folder).unwrap();

        link_index(&folder.path().join(FIRST_NAME), links.path(), "", "other").unwrap();

        let linked = Capture::open(links.path(), "").unwrap();
        assert_eq!(paths_and_keys(&linked), paths_and_keys(&import("other")), "{sample}");
        assert_ne!(linked.manifest().build, first.manifest().build);
        assert!(!holds_first_name(links.path()), "{sample}");
    }
}
