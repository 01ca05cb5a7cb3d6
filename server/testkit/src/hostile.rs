//! A capture whose every name would do harm wherever it was taken for more than text.

use crate::archive::tar;
use crate::opencl;
use serde_json::json;

/// A formula, markup, a link, quotes, an escape code and other controls.
pub const HOSTILE_TEXT: &str = "=1+1|<img src=x class=owned>]]>&\"'`[a](b)\\\u{1b}[2J\r\n\t\0\u{202e}";
/// Becomes bytes that are not UTF-8.
const BROKEN: char = '¤';

fn broken(text: &str) -> Vec<u8> {
    text.split(BROKEN).map(str::as_bytes).collect::<Vec<_>>().join(&b"\xff\xc0"[..])
}

/// A trace of eight steps that each launch a kernel of this length, a counter table and a log.
pub fn hostile(kernel_us: u64) -> Vec<u8> {
    let text = |role: &str| format!("{HOSTILE_TEXT}{BROKEN} {role}");
    let mut events = vec![
        json!({"ph": "M", "name": "process_name", "pid": 1, "args": {"name": text("process")}}),
        json!({"ph": "M", "name": "thread_name", "pid": 1, "tid": 1, "args": {"name": text("thread")}}),
    ];
    for step in 0..8 {
        let (ts, args) = (
            1000 * step,
            json!({text("key"): text("value"), "correlation": step + 1, "device": 0, "stream": 7}),
        );
        let slice = |role, category: &str, [pid, tid, start, dur]: [u64; 4]| json!({"ph": "X", "name": text(role), "cat": category, "pid": pid, "tid": tid, "ts": ts + start, "dur": dur, "args": args});
        events.extend([
            slice("step", "user_annotation", [1, 1, 0, 900]),
            slice("work", &text("category"), [1, 1, 10, 500]),
            slice("launch", "cuda_runtime", [1, 1, 20, 30]),
            slice("kernel", "kernel", [0, 7, 60, kernel_us + step]),
            json!({"ph": "C", "name": text("counter"), "pid": 1, "ts": ts, "args": {text("series"): step}}),
        ]);
    }
    let trace = json!({text("setting"): text("metadata"), "traceEvents": events}).to_string();
    let cell = |role| text(role).replace('"', "\"\"").replace(['\0', '\r', '\n'], "");
    let table = format!("Frame,GPUTime,\"{}\"\n0,5,0\n1,6,0\n", cell("column"));
    let log = opencl::log("CallLogging", &[&text("line"), "\n", opencl::SHUTDOWN]);
    let name = |file| HOSTILE_TEXT.replace('\0', "") + file;
    tar(&[
        (&name(".json"), &broken(&trace)),
        (&name(".csv"), &broken(&table)),
        (&name(".txt"), &broken(&log)),
    ])
}
