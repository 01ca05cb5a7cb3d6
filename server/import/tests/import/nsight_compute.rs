use crate::{ISSUES, import, refusal, tar};
use tracedock_analysis::timeline::{event_near, outline};
use tracedock_shared::{EventRef, Timestamp};
use tracedock_testkit::indexed;
use tracedock_testkit::nsight_compute::{details_page, raw_page, stdout};

const VALUES: &str = "SELECT sample, counter, CAST(value * 100 AS INT), unit FROM measurement ORDER BY 1, 2";
const DETAILS: [&str; 6] = [
    "0|Duration|120050000|ns",
    "0|Memory Throughput|7092|%",
    "0|Memory Workload Analysis: Memory Throughput|341000000000000|bytes/s",
    "1|Duration|225000000|ns",
    "1|Memory Throughput|14|%",
    "1|Memory Workload Analysis: Memory Throughput|565000000000|bytes/s",
];

#[test]
fn the_raw_page_is_read_in_base_units() {
    let capture = import(raw_page());
    assert_eq!(capture.format(), "ncu-csv");
    assert_eq!(
        capture.rows(&VALUES.replace("ORDER", "WHERE unit IS NOT NULL ORDER")),
        [
            "0|dram__bytes.sum|102450000000|bytes",
            "0|gpu__time_duration.sum|23052800|ns",
            "0|lts__t_sector_hit_rate.pct|13025|%",
            "1|dram__bytes.sum||bytes",
            "1|gpu__time_duration.sum|825000|ns",
            "1|lts__t_sector_hit_rate.pct|9900|%",
        ]
    );
    assert_eq!(
        capture.rows("SELECT DISTINCT sample_name FROM measurement ORDER BY 1"),
        ["reduce", "scale(float *, int)"]
    );
    assert_eq!(capture.rows("SELECT name, str_value FROM metadata"), ["gpu_name|Synthetic GPU"]);
    assert_eq!(capture.rows(ISSUES), [""; 0]);
}

#[test]
fn the_details_page_reads_the_same_however_it_was_saved() {
    let page = details_page();
    let saved = [
        page.clone(),
        stdout(),
        "step done\n".repeat(5000) + &stdout() + "==PROF== Disconnected from process 55\n",
        page.replace('\n', "\r\n"),
        page.replace("\",\"", "\"\t\"").replace("\",\n", "\"\n"),
        page.replace("\",\"", "\";\"").replace("\",\n", "\";\n").replace("1,200", "1200").replace('.', ","),
    ];
    for text in saved {
        let capture = import(&text);
        assert_eq!(capture.rows(VALUES), DETAILS, "{text}");
        assert_eq!(capture.rows(ISSUES), [""; 0], "{text}");
    }
}

#[test]
fn joined_tables_keep_their_launches_apart() {
    for page in [details_page(), raw_page()] {
        let durations = "SELECT count(*) FROM measurement WHERE unit = 'ns'";
        assert_eq!(import(page.repeat(2)).rows(durations), ["4"]);
    }
    let rescaled = raw_page() + &raw_page().replace("\"us\"", "\"ms\"");
    let longest = "SELECT CAST(max(value) AS INT) FROM measurement WHERE unit = 'ns'";
    assert_eq!(import(rescaled).rows(longest), ["230528000"]);
}

#[test]
fn a_launch_has_its_advice_and_its_duration_comes_first() {
    let capture = indexed(stdout()).unwrap();
    let first = &outline(&capture).unwrap().measured[0];
    let launch = |sample| {
        let at = EventRef { track: first.key.clone(), lane: 0, ts: Timestamp(sample) };
        event_near(&capture, &at, 0).unwrap().unwrap()
    };
    let pair = |title: &str, text: &str| (title.to_owned(), text.to_owned());
    assert_eq!(first.name, "Duration");
    assert_eq!(
        launch(0).advice,
        [
            pair("SOLBottleneck: information", "Memory is the limit."),
            pair("AchievedOccupancy: estimated speedup 12.5%", "Use <b>larger</b>, \"fuller\" blocks.")
        ]
    );
    assert!(launch(0).args.contains(&pair("Grid Size", "(64, 1, 1)")));
    assert_eq!(launch(1).advice, []);
}

#[test]
fn a_value_that_is_cut_is_not_kept() {
    let page = details_page();
    let value = page.find("\"2.25\"").unwrap();
    for length in value - 20..value + "\"2.25".len() {
        let capture = import(&page[..length]);
        assert_eq!(capture.rows(VALUES), [DETAILS[0], DETAILS[1], DETAILS[2], DETAILS[4]], "{length}");
        assert_eq!(capture.rows(ISSUES), ["truncated|1"], "{length}");
    }
}

#[test]
fn output_without_a_table_says_why() {
    let connected = "==PROF== Connected to process 55 (/bin/bench)\n";
    let cases = [
        ("==ERROR== ERR_NVGPUCTRPERM - no permission\n", "may not read the GPU's performance counters"),
        (
            "==WARNING== No kernels were profiled.\n",
            "printed \"==WARNING== No kernels were profiled.\" and no table",
        ),
        ("  Section: GPU Speed Of Light Throughput\n", "Run `ncu` with `--csv`"),
    ];
    for (line, expected) in cases {
        let message = refusal(format!("{connected}{line}"));
        assert!(message.contains(expected), "{message}");
    }
    let failed = format!("==ERROR== LaunchFailed\n==WARNING== Note: Clocks are free.\n{}", details_page());
    assert_eq!(import(failed).rows(ISSUES), ["profiler_error|1", "profiler_note|1"]);
}

#[test]
fn a_table_keeps_the_keys_that_it_had_as_a_counter_table() {
    let keys = |bytes: &[u8]| -> Vec<_> {
        outline(&indexed(bytes).unwrap()).unwrap().measured.into_iter().map(|track| track.key).collect()
    };
    let page = raw_page();
    assert_eq!(keys(&tar(&[("a.csv", page.as_bytes()), ("notes.txt", b"hello")])), keys(page.as_bytes()));
}

#[test]
fn a_raw_page_is_known_without_the_columns_that_name_the_machine() {
    let page = "ID,Kernel Name,Context,Stream,Block Size,Grid Size,lts__t_sector_hit_rate.pct\n,,,,,,%\n\
                0,add,1,7,\"(256, 1, 1)\",\"(8, 1, 1)\",130.25\n";
    let capture = import(page);
    assert_eq!(capture.format(), "ncu-csv");
    assert_eq!(capture.rows(VALUES), ["0|lts__t_sector_hit_rate.pct|13025|%"]);
}
