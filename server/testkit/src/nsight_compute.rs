//! Synthetic tables in the layouts of Nsight Compute, of the launches `scale` and `reduce`.

const LAUNCH_HEADINGS: &str = r#""ID","Process ID","Process Name","Host Name","Kernel Name","Context","Stream","Block Size","Grid Size","Device","CC""#;

fn launch(id: u32) -> String {
    let kernel = if id == 0 { "scale(float *, int)" } else { "reduce" };
    format!(r#""{id}","55","bench","127.0.0.1","{kernel}","1","7","(256, 1, 1)","(64, 1, 1)","0","9.0""#)
}

/// `--page raw` of a report, so with scaled units.
pub fn raw_page() -> String {
    let metrics = r#""device__attribute_display_name","dram__bytes.sum","gpu__time_duration.sum","lts__t_sector_hit_rate.pct""#;
    let no_units = r#""","#.repeat(12);
    format!(
        r#"{LAUNCH_HEADINGS},{metrics}
{no_units}"Mbyte","us","%"
{},"Synthetic GPU","1,024.5","230.528000","130.25"
{},"Synthetic GPU","no data","8.25","99"
"#,
        launch(0),
        launch(1)
    )
}

/// The default page. Rows of metrics end before the columns of advice.
pub fn details_page() -> String {
    let headings = r#""Section Name","Metric Name","Metric Unit","Metric Value","Rule Name","Rule Type","Rule Description","Estimated Speedup Type","Estimated Speedup""#;
    let first = launch(0);
    let second = launch(1);
    format!(
        r#"{LAUNCH_HEADINGS},{headings}
{first},"GPU Speed Of Light Throughput","Memory Throughput","%","70.92",
{first},"GPU Speed Of Light Throughput","Duration","us","1,200.5",
{first},"SpeedOfLight","","","","SOLBottleneck","INF","Memory is the limit.","",""
{first},"Memory Workload Analysis","Memory Throughput","Tbyte/s","3.41",
{first},"Occupancy","","","","AchievedOccupancy","OPT","Use <b>larger</b>, ""fuller"" blocks.","global","12.5"
{second},"GPU Speed Of Light Throughput","Memory Throughput","%","0.14",
{second},"GPU Speed Of Light Throughput","Duration","ms","2.25",
{second},"Memory Workload Analysis","Memory Throughput","Gbyte/s","5.65",
"#
    )
}

/// What `ncu --csv` prints, with the program's own output.
pub fn stdout() -> String {
    format!("loss, accuracy\n0.5, 0.9\n==PROF== Connected to process 55 (/bin/bench)\n{}", details_page())
}
