//! Decoding ahead on all cores gives what the plain loop gives, for sound and for damaged files.

use crate::Imported;
use proptest::prelude::*;
use std::sync::LazyLock;
use tracedock_testkit::{LargeTrace, adreno, indexed_in_pieces, scheduling, training, write_large_json};

const EVERYTHING: [&str; 5] = [
    "SELECT * FROM slice",
    "SELECT * FROM args WHERE arg_set_id < 200",
    "SELECT * FROM flow",
    "SELECT * FROM counter_sample",
    "SELECT * FROM import_issue",
];

fn written(write: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let mut bytes = Vec::new();
    write(&mut bytes);
    bytes
}

fn tables(bytes: &[u8], block: usize, piece: Option<usize>) -> Result<[Vec<String>; 5], String> {
    let capture = Imported::from(indexed_in_pieces(bytes, block, piece).map_err(|error| error.to_string())?);
    Ok(EVERYTHING.map(|sql| capture.rows(sql)))
}

static CAPTURES: LazyLock<[Vec<u8>; 5]> = LazyLock::new(|| {
    let trace = LargeTrace { threads: 2, flow_interval: Some(9), ..LargeTrace::of(2000) };
    let nested = r#"{"ph": "i", "name": "},{", "ts": 5, "args": {"list": [{"ph": "i", "ts": 6}, {"ph": "i", "ts": 7}]}},"#;
    [
        written(|out| _ = trace.write(out).unwrap()),
        adreno(true),
        scheduling(),
        training(),
        format!("[{}", nested.repeat(80)).into(),
    ]
});

proptest! {
    #![proptest_config(ProptestConfig::with_cases(100))]
    #[test]
    fn any_size_of_piece_gives_the_same_tables(
        capture in 0..5_usize,
        piece in 20..900_usize,
        damage in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 0..4),
    ) {
        let mut bytes = CAPTURES[capture].clone();
        damage.into_iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = byte);
        prop_assert_eq!(tables(&bytes, 1 << 20, Some(piece)), tables(&bytes, 1 << 20, None));
    }
}

#[test]
fn what_is_read_ahead_joins_up_whatever_the_size_of_a_block() {
    let (mut json, mut perfetto) = (Vec::new(), Vec::new());
    let totals =
        [write_large_json(7, &mut json).unwrap(), LargeTrace::of(130_000).write(&mut perfetto).unwrap()];
    // This event is longer than the room in front of a block.
    let long = format!(r#"{{"ph": "M", "name": "x", "args": {{"y": "{}"}}}},"#, "z".repeat(300_000));
    let end = json.len() - "{}\n]}\n".len();
    json.splice(end..end, long.into_bytes());
    for (bytes, totals) in [json, perfetto].iter().zip(totals) {
        assert!(bytes.len() > 5 << 20);
        for block in [5_000, 100_000] {
            let capture = Imported::from(indexed_in_pieces(bytes, block, Some(1000)).unwrap());
            let found =
                capture.rows("SELECT count(*), sum(dur), (SELECT count(*) FROM import_issue) FROM slice");
            assert_eq!(found, [format!("{}|{}|0", totals.slices, totals.total_dur)]);
        }
    }
}
