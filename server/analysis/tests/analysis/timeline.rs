//! The tracks that only the viewer sees, and what it is told about a slice.

use tracedock_analysis::timeline::{event_near, outline, slice_details};
use tracedock_capture::{Capture, Content, Lane};
use tracedock_shared::{EventRef, Timestamp};
use tracedock_testkit::{Recorder, indexed, rocpd};

#[test]
fn a_marker_is_repeated_in_the_ranges_group_and_projected_onto_its_kernels() {
    let mut recorder = Recorder::default();
    recorder.repeats_markers = false;
    recorder.range("step", |recorder| {
        recorder.launch("gemm", 2.0);
        recorder.launch("gemm", 10.0);
    });
    let capture = indexed(recorder.to_json()).unwrap();

    let outline = outline(&capture).unwrap();
    let shown = |group: usize, track: usize, us: i64| {
        let at = EventRef {
            track: outline.groups[group].tracks[track].key.clone(),
            lane: 0,
            ts: Timestamp(1000 * us),
        };
        let details = event_near(&capture, &at, 0).unwrap().unwrap();
        format!(
            "{}: {} from {} to {}",
            details.track,
            details.label.text,
            details.at.ts.0 / 1000,
            details.span.unwrap().end.0 / 1000
        )
    };
    assert_eq!(shown(0, 0, 1002), "Thread 10: step from 1000 to 1010");
    assert_eq!(shown(1, 0, 1008), "GPU 0 · GPU idle: Gap under 10 µs from 1007 to 1010");
    assert_eq!(shown(1, 2, 1008), "GPU 0 · Stream 7 ranges: step from 1005 to 1020");
}

#[test]
fn a_marker_around_more_work_than_is_cached_is_projected_whole_and_outside_the_others() {
    const STEPS: usize = 5000;
    let mut recorder = Recorder::default();
    recorder.range("run", |recorder| {
        for _ in 0..STEPS {
            recorder.range("step", |recorder| recorder.launch("gemm", 4.0));
        }
    });
    let capture = indexed(recorder.to_json()).unwrap();

    let manifest = capture.manifest();
    let projection =
        manifest.tracks.iter().find(|track| matches!(track.content, Content::Projection(_))).unwrap();
    let rows: Vec<_> = manifest.lanes[projection.lanes.clone()].iter().map(Lane::rows).collect();
    assert_eq!(rows, [1, STEPS as u64]);
    let run = capture.slices().at(projection.lanes.start, 0).unwrap();
    assert_eq!((capture.name(run.name).unwrap(), run.ts, run.end()), ("run", 1_005_000, 26_004_000));
}

fn facts_of(capture: &Capture, name: &str) -> Vec<String> {
    let mut slices = (0..capture.slice_count()).map(|id| capture.slice(id).unwrap().unwrap());
    let slice = slices.find(|slice| capture.name(slice.name).unwrap() == name).unwrap();
    let facts = slice_details(capture, slice).unwrap().span.unwrap().facts;
    facts.into_iter().map(|(title, value)| format!("{title}: {value}")).collect()
}

#[test]
fn attributes_are_typed_alike_in_every_format() {
    let mut recorder = Recorder::default();
    recorder.host("aten::mul", 10.0);
    recorder.launch("gemm", 10.0);
    let pytorch = indexed(recorder.to_json()).unwrap();
    assert_eq!(
        facts_of(&pytorch, "gemm"),
        ["Grid: 128 × 2 × 1", "Block: 256 × 1 × 1", "Category: Matrix products"]
    );
    assert_eq!(facts_of(&pytorch, "aten::mul"), ["Shapes: [[8, 512], []]", "Type: float"]);

    let table = "Kind,Agent_Id,Queue_Id,Kernel_Name,Start_Timestamp,End_Timestamp,Workgroup_Size_X,Workgroup_Size_Y,Grid_Size_X,Grid_Size_Y\n\
                 KERNEL_DISPATCH,1,1,gemm,1001,2001,64,2,1024,8\n";
    assert_eq!(
        facts_of(&indexed(table).unwrap(), "gemm"),
        ["Grid: 1024 × 8 work-items", "Block: 64 × 2", "Category: Matrix products"]
    );

    let database = rocpd(|database| {
        database.kernel("gemm", 10..20, 1)?;
        database.execute("UPDATE rocpd_kernel_dispatch# SET grid_size_x = 512", []).map(drop)
    });
    assert!(facts_of(&indexed(database.unwrap()).unwrap(), "gemm")[0].starts_with("Grid: 512"));
}
