use crate::containers::{xz, zip};
use crate::perfetto::trace;
use crate::{ISSUES, Imported, gzip, import, refusal, tar};
use proptest::prelude::*;
use tracedock_testkit::{adreno, indexed, nsys_run, proto, rocpd};

const EVENTS: u64 = 40;
const STARTS: &str = "SELECT ts FROM slice ORDER BY ts";

/// A format's opening, its records, each of one event at a whole microsecond, and its end.
fn parts(format: usize) -> (Vec<u8>, Vec<Vec<u8>>, Vec<u8>) {
    let records = |record: fn(u64) -> Vec<u8>| (1..=EVENTS).map(record).collect();
    match format {
        0 => (
            vec![],
            records(|us| trace(|trace| trace.event(1, us * 1000, proto::INSTANT, Default::default()))),
            vec![],
        ),
        1 => (
            br#"{"traceEvents": ["#.into(),
            records(|us| format!(r#"{{"ph": "i", "name": "e", "ts": {us}}}"#).into()),
            b"]}".into(),
        ),
        _ => (
            b"Domain,Function,Start_Timestamp,End_Timestamp\n".into(),
            records(|us| format!("HIP_API,f,{us}000,{us}500\n").into()),
            vec![],
        ),
    }
}

fn whole(format: usize) -> Vec<u8> {
    let (opening, records, end) = parts(format);
    [opening, records.concat(), end].concat()
}

fn first_starts(count: usize) -> Vec<String> {
    (1..=count).map(|us| format!("{us}000")).collect()
}

#[test]
fn a_file_cut_anywhere_gives_every_whole_record_before_the_cut_and_says_so() {
    for format in 0..3 {
        let ((opening, records, _), bytes) = (parts(format), whole(format));
        let ends: Vec<_> =
            (1..=records.len()).map(|count| opening.len() + records[..count].concat().len()).collect();
        for length in ends[0]..ends[4] {
            let (capture, count) = (import(&bytes[..length]), ends.partition_point(|end| *end <= length));
            // A table's row that only lacks its line end is kept, with a note.
            let is_open_row = format == 2 && ends.contains(&(length + 1));
            assert_eq!(
                capture.rows(STARTS),
                first_starts(count + usize::from(is_open_row)),
                "format {format} cut at {length}"
            );
            let expected: &[&str] = match () {
                () if is_open_row => &["no_final_line_end|1"],
                () if format != 1 && ends.contains(&length) => &[],
                () => &["truncated|1"],
            };
            assert_eq!(capture.rows(ISSUES), expected, "format {format} cut at {length}");
        }
    }
}

#[test]
fn a_cut_zip_archive_is_refused() {
    let archive = zip(&[("trace.json", &whole(1))]);
    assert!(refusal(&archive[..archive.len() - 30]).starts_with("upload is cut short: the zip archive"));
}

#[test]
fn perfetto_goes_on_after_damage_in_the_middle() {
    let (_, records, _) = parts(0);
    let capture = import([records[..20].concat(), vec![0xff; 50], records[20..].concat()].concat());
    assert_eq!(
        (capture.rows(STARTS), capture.rows(ISSUES)),
        (first_starts(40), vec!["damaged|1".to_owned()])
    );
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(300))]

    #[test]
    fn a_cut_container_gives_a_prefix_of_the_events_and_says_so(format in 0..3_usize, container in 0..4, cut: prop::sample::Index) {
        let bytes = whole(format);
        let packed = match container {
            0 => gzip(&bytes),
            1 => xz(&bytes),
            // Frames of its own for each part, since zstd gives nothing of a block that is not whole.
            2 => bytes.chunks(90).flat_map(|part| zstd::encode_all(part, 1).unwrap()).collect(),
            _ => tar(&[("trace", &bytes)])[..512 + bytes.len()].to_vec(),
        };
        let length = cut.index(packed.len());
        let is_between_frames = container == 2 && packed[length..].starts_with(&[0x28, 0xb5, 0x2f, 0xfd]);
        match indexed(&packed[..length]).map(Imported::from) {
            Ok(capture) => {
                let starts = capture.rows(STARTS);
                prop_assert_eq!(&starts, &first_starts(starts.len()));
                prop_assert!(is_between_frames || capture.rows(ISSUES).iter().any(|issue| issue.starts_with("truncated")));
            }
            Err(error) => prop_assert!(length < 600 && (length < packed.len() * 3 / 4 || container == 3), "{error}"),
        }
    }

    #[test]
    fn changed_bytes_give_a_capture_that_can_be_read_or_a_message(
        format in 0..6_usize,
        changes in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..6),
    ) {
        let mut bytes = match format {
            3 => adreno(true)[..6000].to_vec(),
            4 => rocpd(|database| database.steps(9).map(drop)).unwrap(),
            5 => nsys_run(),
            _ => whole(format),
        };
        changes.into_iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = byte);
        match indexed(bytes) {
            Ok(capture) => {
                let count = tracedock_analysis::timeline::outline(&capture).unwrap().slice_count.to_string();
                prop_assert_eq!(Imported::from(capture).rows("SELECT count(ts + dur) FROM slice"), [count]);
            }
            Err(error) => prop_assert!(error.to_string().starts_with("upload "), "{error}"),
        }
    }
}
