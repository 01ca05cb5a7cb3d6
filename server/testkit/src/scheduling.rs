use tracedock_import::export::TraceWriter;
use tracedock_import::proto::*;

/// One CPU, on which two threads take five turns each, with idle time between all of them.
pub fn scheduling() -> Vec<u8> {
    let threads: Vec<i64> = [0].into_iter().chain([1, 0, 2, 0].repeat(5)).collect();
    let compact = CompactSched {
        switch_timestamps: vec![1_000_000; threads.len()],
        prev_states: vec![1; threads.len()],
        next_pids: threads.clone(),
        next_comm_indexes: threads.iter().map(|thread| *thread as u64).collect(),
        comms: ["swapper", "render", "audio"].map(Into::into).into(),
        ..Default::default()
    };
    let mut trace = TraceWriter::default();
    let bundle = FtraceBundle { cpu: Some(0), compact_sched: Some(compact), ..Default::default() };
    trace.untimed(TracePacket { ftrace_events: Some(bundle), ..Default::default() });
    trace.into_bytes()
}
