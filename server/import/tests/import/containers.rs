use crate::{ISSUES, Imported, gzip, import, refusal, tar};
use std::io::{Cursor, Write};
use tracedock_testkit::{adreno, indexed_path, nsys_run, rocpd, write_large_json};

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
        nsys_run(),
        JSON.into(),
        b"Frame,GPUTime\n0,5\n".into(),
        tracedock_testkit::xplane::jax(2),
        tracedock_testkit::nsight_compute::stdout().into(),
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
        (b"\x0a\x4d\x08\x01\x12\x09/host:CPU", "upload is cut short"),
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

#[test]
fn a_member_that_should_be_a_trace_does_not_pass_for_an_attachment() {
    let cases: [(&str, &[u8], &[&str]); 14] = [
        ("1.json.gz", b"", &["empty_file|1"]),
        ("1.json.gz", &gzip(b""), &["empty_file|1"]),
        ("1.json", br#"{"schemaVersion": 1, "deviceProperties": [{"id"#, &["unreadable_file|1"]),
        ("1.json", &[0; 4096], &["unreadable_file|1"]),
        ("1.pftrace", b"Killed", &["unreadable_file|1"]),
        ("1.json", br#"{"traceEvents": []}"#, &["no_events|1"]),
        ("1.json", b"{}", &["unreadable_file|1"]),
        ("12.json.gz", &gzip(br#"{"error": "denied"}"#), &["unreadable_file|1"]),
        ("other.json", b"<html>403</html>", &["unreadable_file|1"]),
        ("other.db", b"version https://git-lfs.github.com/spec/v1", &["unreadable_file|1"]),
        ("index.html", b"<html>Results</html>", &["skipped_file|1"]),
        ("config.json", b"{}", &[]),
        ("config.json", br#"{"batch": 8}"#, &[]),
        ("._0.json", b"\0\x05\x16\x07", &[]),
    ];
    for (name, bytes, issues) in cases {
        assert_eq!(import(tar(&[("0.json", JSON), (name, bytes)])).rows(ISSUES), issues, "{name}");
    }
}

fn keys(capture: &Imported) -> Vec<String> {
    capture.0.capture().manifest().tracks.iter().map(|track| track.key.clone()).collect()
}

#[test]
fn linked_folders_are_read_once_and_a_link_to_nothing_is_missed() {
    let [folder, elsewhere] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    for place in [&folder, &elsewhere] {
        std::fs::write(place.path().join("trace.json"), JSON).unwrap();
    }
    let alone = Imported::from(indexed_path(folder.path()).unwrap());
    let links = [
        ("node", elsewhere.path()),
        ("same", elsewhere.path()),
        ("loop", folder.path()),
        ("2.json", "gone".as_ref()),
    ];
    for (name, target) in links {
        std::os::unix::fs::symlink(target, folder.path().join(name)).unwrap();
    }

    let capture = Imported::from(indexed_path(folder.path()).unwrap());

    assert_eq!(capture.rows("SELECT path FROM source"), ["2.json", "node/trace.json", "trace.json"]);
    assert_eq!(capture.rows(ISSUES), ["unreadable_file|1"]);
    assert!(capture.rows("SELECT message FROM import_issue")[0].contains("a link to gone, which is missing"));
    assert_eq!(keys(&capture)[1], keys(&alone)[0]);
}

#[test]
fn both_zip_members_of_one_name_are_read() {
    let other = String::from_utf8_lossy(JSON).replace(r#""a""#, r#""b""#);
    let mut archive = zip(&[("rank0.json", other.as_bytes()), ("rank1.json", JSON)]);
    for start in memchr::memmem::find_iter(&archive.clone(), b"rank0") {
        archive[start + 4] = b'1';
    }

    let capture = import(archive);

    assert_eq!(capture.rows("SELECT name FROM slice ORDER BY 1"), ["a", "b"]);
    assert_eq!(capture.rows("SELECT path FROM source"), ["rank1.json", "(1)/rank1.json"]);
    assert_eq!(capture.rows(ISSUES), [""; 0]);
    assert_eq!(keys(&capture)[0], keys(&import(JSON))[0]);
}

#[test]
fn a_run_that_is_there_twice_is_read_once() {
    let events = String::from_utf8_lossy(JSON);
    let jax = format!(r#"{{"metadata":{{}},"traceEvents":{}}}"#, events.replace(' ', ""));
    let jax_copy = format!(r#"{{"traceEvents": {events}}}"#);
    let pairs: [[(&str, &[u8]); 2]; 5] = [
        [("k.json", JSON), ("k.json.gz", &gzip(JSON))],
        [("k (1).json", JSON), ("k.json", JSON)],
        [("k.json", JSON), ("k - Copy.json", JSON)],
        [("k.json", JSON), ("run.zip", &zip(&[("k.json", JSON)]))],
        [("perfetto_trace.json.gz", &gzip(jax_copy.as_bytes())), ("vm.trace.json.gz", &gzip(jax.as_bytes()))],
    ];
    for pair in pairs {
        let capture = import(tar(&pair));
        assert_eq!(capture.rows("SELECT count(*) FROM slice"), ["1"]);
        assert_eq!(capture.rows(ISSUES), ["duplicate_file|1"]);

        let both_read = import(tar(&[pair[0], ("other.json", JSON)]));
        assert_eq!(both_read.rows("SELECT count(*) FROM slice"), ["2"]);
        assert_eq!(keys(&capture)[0], keys(&both_read)[0]);
    }
}

#[test]
fn a_link_to_another_member_is_not_read_again_and_one_to_nothing_is_missed() {
    let links = [
        ("latest.json", "./ranks/0.json"),
        ("ranks/newest.json", "../latest.json"),
        ("ranks/1.json", "gone"),
    ];
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("ranks")).unwrap();
    std::fs::write(folder.path().join("ranks/0.json"), JSON).unwrap();
    let options = zip::write::SimpleFileOptions::default();
    let mut zipped = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zipped.start_file("ranks/0.json", options).unwrap();
    zipped.write_all(JSON).unwrap();
    for (name, target) in links {
        std::os::unix::fs::symlink(target, folder.path().join(name)).unwrap();
        zipped.add_symlink(name, target, options).unwrap();
    }
    let mut packed = ::tar::Builder::new(Vec::new());
    packed.follow_symlinks(false);
    packed.append_dir_all(".", folder.path()).unwrap();

    for capture in [
        Imported::from(indexed_path(folder.path()).unwrap()),
        import(packed.into_inner().unwrap()),
        import(zipped.finish().unwrap().into_inner()),
    ] {
        assert_eq!(capture.rows("SELECT path FROM source WHERE format IS NOT NULL"), ["ranks/0.json"]);
        assert_eq!(capture.rows(ISSUES), ["duplicate_file|2", "unreadable_file|1"]);
    }
}

#[test]
fn a_folders_files_that_are_unpacked_early_read_as_they_do_from_an_archive() {
    let trace = |steps| {
        let mut text = Vec::new();
        write_large_json(steps, &mut text).unwrap();
        gzip(&text)
    };
    // More than is unpacked before a file's turn.
    let (long, short) = (trace(9), trace(1));
    let files: [(_, &[u8]); 6] = [
        ("a.json.gz", &long),
        ("b.json.gz", &trace(2)[..short.len()]),
        ("c.json.gz", &[&short[..], b"garbage at the end"].concat()),
        ("d.json.gz", JSON),
        ("e.json.gz", b""),
        ("f.json.gz", &gzip(&adreno(true))),
    ];
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        std::fs::write(folder.path().join(name), bytes).unwrap();
    }

    let (from_folder, from_archive) =
        (Imported::from(indexed_path(folder.path()).unwrap()), import(tar(&files)));

    let issues = "SELECT source_id, code, count, message FROM import_issue ORDER BY 1, 2";
    assert!(from_folder.rows(issues).iter().any(|issue| issue.starts_with("1|truncated")));
    for sql in [EVERYTHING, issues, "SELECT path, format, size FROM source"] {
        assert_eq!(from_folder.rows(sql), from_archive.rows(sql));
    }
}
