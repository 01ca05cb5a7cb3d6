use crate::{ISSUES, Imported, gzip, import, refusal, tar};
use std::io::{Cursor, Write};
use tracedock_testkit::{adreno, indexed_path, rocpd};

const JSON: &[u8] = br#"[{"ph": "X", "name": "a", "pid": 1, "tid": 1, "ts": 1000000, "dur": 2}]"#;
const EVERYTHING: &str = "SELECT count(*), total(dur), (SELECT total(value) FROM counter), (SELECT total(value) FROM measurement) FROM slice";

pub fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

pub fn xz(bytes: &[u8]) -> Vec<u8> {
    liblzma::encode_all(bytes, 1).unwrap()
}

#[test]
fn every_format_reads_the_same_in_every_container_under_any_name() {
    let samples = [
        adreno(true),
        rocpd(|database| database.steps(2).map(drop)).unwrap(),
        JSON.into(),
        b"Frame,GPUTime\n0,5\n".into(),
    ];
    for bytes in samples {
        let bare = import(&bytes);
        let member = [("misleading.txt", &bytes[..])];
        let nested = zip(&[("artifact.tgz", &gzip(&tar(&member)))]);
        for packed in [
            gzip(&bytes),
            zstd::encode_all(&bytes[..], 1).unwrap(),
            xz(&bytes),
            tar(&member),
            zip(&member),
            nested,
        ] {
            let capture = import(packed);
            assert_eq!(
                (capture.format(), capture.rows(EVERYTHING), capture.rows(ISSUES)),
                (bare.format(), bare.rows(EVERYTHING), bare.rows(ISSUES))
            );
        }
    }
}

#[test]
fn a_folder_is_one_capture_with_attachments_and_one_bad_file_spoils_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let files: [(_, &[u8]); 5] = [
        ("a.json", JSON),
        ("b.pftrace", &adreno(true)),
        ("c.db", b"SQLite format 3\0cut"),
        ("info.csv", b"host,cores\na,2\n"),
        ("notes.txt", b"hello"),
    ];
    files.iter().for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes).unwrap());

    let capture = Imported::from(indexed_path(folder.path()).unwrap());

    assert_eq!(capture.format(), "bundle");
    let sources = capture.rows("SELECT path, format FROM source ORDER BY 1");
    assert_eq!(sources, ["a.json|chrome-json", "b.pftrace|perfetto", "c.db|", "info.csv|", "notes.txt|"]);
    assert_eq!(capture.rows(ISSUES), ["unreadable_file|1"]);
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), files.len());
}

#[test]
fn a_members_name_is_only_a_label() {
    let folder = tempfile::tempdir().unwrap();
    let target = folder.path().join("escaped.db");
    let database = rocpd(|database| database.steps(1).map(drop)).unwrap();
    let members = [(target.to_str().unwrap(), &database[..])];
    for archive in [tar(&members), zip(&members)] {
        assert_eq!(import(archive).rows("SELECT path FROM source"), [target.to_str().unwrap()]);
        assert!(!target.exists());
    }
}

#[test]
fn what_cannot_be_read_is_named_with_what_can() {
    let cases: [(&[u8], &str); 7] = [
        (b"", "upload is empty"),
        (b"\nDear diary, the GPU was slow.\n", "upload is in no format"),
        (br#"{"name": "config"}"#, "upload is in no format"),
        (b"NVIDIA Tegra Profiler Report 2024", "nsys export"),
        (b"NVR\0\x01", "ncu --import"),
        (b"\x0a\x0d\x08\x01\x12\x09/host:CPU", "XPlane"),
        (&zip(&[("readme.md", b"hello")]), "holds no capture among its 1 file, such as readme.md"),
    ];
    for (bytes, expected) in cases {
        let message = refusal(bytes);
        assert!(message.contains(expected) && message.contains("tracedock reads Perfetto"), "{message}");
    }
}

#[test]
fn gzip_may_come_in_parts_and_be_padded() {
    let capture = import([gzip(&JSON[..20]), gzip(&JSON[20..]), vec![0; 500]].concat());
    assert_eq!(
        (capture.rows("SELECT name FROM slice"), capture.rows(ISSUES)),
        (vec!["a".to_owned()], vec![])
    );
}

#[test]
fn a_rank_that_left_an_empty_file_is_missed() {
    assert_eq!(
        import(tar(&[("0.json", JSON), ("1.json", b""), (".keep", b"")])).rows(ISSUES),
        ["empty_file|1"]
    );
}
