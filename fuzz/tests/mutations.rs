//! The fuzz targets on stable Rust: each input that ever found a fault, and each seed with a few changes.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::TestRunner;
use tracedock_fuzz::{TARGETS, Target};

/// What sums overflow at, as digits, as a varint and as a word.
const EXTREMES: [&[u8]; 4] =
    [b"9223372036854775807", b"-4611686018427387904", b"\xff\xff\xff\xff\xff\xff\xff\xff\x7f", &[0xff; 8]];

fn mutate(bytes: &mut Vec<u8>, (at, kind, byte): (Index, u8, u8)) {
    let start = at.index(bytes.len() + 1);
    let (span, extreme) =
        (start..bytes.len().min(start + usize::from(byte % 16)), EXTREMES[usize::from(byte % 4)]);
    let (replaced, new) = match kind % 5 {
        0 => (start..bytes.len().min(start + 1), vec![byte]),
        1 => (span, Vec::new()),
        2 => (start..start, bytes[span].to_vec()),
        3 => (start..start, extreme.to_vec()),
        _ => (start..bytes.len().min(start + extreme.len()), extreme.to_vec()),
    };
    bytes.splice(replaced, new);
}

/// A finding is named `TARGET-what-it-found`. The folder comes with the first.
fn run_findings() -> std::io::Result<()> {
    let findings = match std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/findings")) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(()),
        findings => findings?,
    };
    for finding in findings.collect::<Result<Vec<_>, _>>()? {
        let name = finding.file_name().to_string_lossy().into_owned();
        println!("{name}");
        (Target::named(name.split('-').next().unwrap_or_default()).run)(&std::fs::read(finding.path())?);
    }
    Ok(())
}

fn run_changed_seeds(target: &Target) {
    let seeds = (target.seeds)();
    let inputs = (any::<Index>(), prop::collection::vec(any::<(Index, u8, u8)>(), 0..5));
    let outcome = TestRunner::new(ProptestConfig::with_cases(300)).run(&inputs, |(seed, changes)| {
        let mut bytes = seed.get(&seeds).clone();
        changes.into_iter().for_each(|change| mutate(&mut bytes, change));
        (target.run)(&bytes);
        Ok(())
    });
    assert!(outcome.is_ok(), "{}: {outcome:?}", target.name);
}

#[test]
fn no_target_fails_on_its_findings_or_on_its_seeds_with_a_few_changes() {
    run_findings().unwrap();
    std::thread::scope(|scope| {
        for target in &TARGETS {
            scope.spawn(|| run_changed_seeds(target));
        }
    });
}
