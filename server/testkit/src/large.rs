//! A Perfetto trace of any size: threads of nested slices with interned names, an argument on a quarter of
//! them, and a counter each. Threads take turns in chunks, as a tracing service writes them.

use std::io::{self, Write};
use tracedock_import::export::TraceWriter;
use tracedock_import::proto::*;

const CHUNK_SLICES: u64 = 1000;
const START: u64 = 1 << 43;
/// Each chunk has a span of time to itself, so that they can be written in any order.
const CHUNK_NS: u64 = 20_000_000;
const MAX_DEPTH: u64 = 7;

#[derive(Debug, Clone, Copy)]
pub struct LargeTrace {
    pub slices: u64,
    pub threads: u64,
    /// Each thread has these names: the same as the others, or with `has_own_names` its own.
    pub names: u64,
    pub has_own_names: bool,
    /// Every so many slices, one takes part in a flow with the next thread.
    pub flow_interval: Option<u64>,
    pub is_shuffled: bool,
}

/// The right answers.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Totals {
    pub slices: u64,
    pub total_dur: u64,
}

/// xorshift, so that the same trace comes out everywhere.
struct Random(u64);

impl Random {
    fn below(&mut self, limit: u64) -> u64 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 >> 11) % limit
    }
}

impl LargeTrace {
    pub fn of(slices: u64) -> Self {
        Self {
            slices,
            threads: 16,
            names: 400,
            has_own_names: false,
            flow_interval: None,
            is_shuffled: false,
        }
    }

    pub fn write(self, out: &mut dyn Write) -> io::Result<Totals> {
        let (mut trace, mut random, mut totals) =
            (TraceWriter::default(), Random(0x9e37_79b9_7f4a_7c15), Totals::default());
        (0..self.threads).for_each(|thread| self.declare(&mut trace, thread));
        let mut chunks: Vec<_> = (0..self.slices / CHUNK_SLICES).collect();
        for index in (1..chunks.len()).filter(|_| self.is_shuffled) {
            chunks.swap(index, random.below(index as u64 + 1) as usize);
        }
        for chunk in chunks {
            totals.total_dur += self.chunk(&mut trace, chunk, &mut random);
            totals.slices += CHUNK_SLICES;
            trace.drain_into(out)?;
        }
        out.write_all(&trace.into_bytes()).map(|()| totals)
    }

    fn declare(self, trace: &mut TraceWriter, thread: u64) {
        let name = |iid: u64, name: String| InternedName { iid: Some(iid), name: Some(name.into()) };
        let first = if self.has_own_names { thread * self.names } else { 0 };
        let event_names = (1..=self.names)
            .map(|iid| name(iid, format!("stage_{}::work_{}", iid % 20, first + iid)))
            .collect();
        let track_event = Some(TrackEventDefaults { track_uuid: Some(2 * thread + 2), ..Default::default() });
        trace.untimed(TracePacket {
            sequence_id: Some(thread as u32 + 2),
            sequence_flags: Some(1),
            interned_data: Some(InternedData {
                event_names,
                annotation_names: vec![name(1, "bytes".into())],
                ..Default::default()
            }),
            defaults: Some(PacketDefaults { track_event, clock_id: None }),
            ..Default::default()
        });
        trace.thread(2 * thread + 2, 1000, 1001 + thread as i64, &format!("worker {thread}"));
        trace.counter_track(2 * thread + 3, None, &format!("queue depth {thread}"), None);
    }

    /// Returns the total duration of its slices.
    fn chunk(self, trace: &mut TraceWriter, chunk: u64, random: &mut Random) -> u64 {
        let (thread, mut ts) = (chunk % self.threads, START + chunk / self.threads * CHUNK_NS);
        let (mut begun, mut open, mut total) = (0, Vec::new(), 0);
        while begun < CHUNK_SLICES || !open.is_empty() {
            ts += 1 + (random.below(CHUNK_NS / CHUNK_SLICES / 3) >> random.below(4));
            let mut event = TrackEvent::default();
            if random.below(20) == 0 {
                (event.event_type, event.track_uuid) = (Some(COUNTER), Some(2 * thread + 3));
                event.counter_value = Some(random.below(5000) as i64);
            } else if begun < CHUNK_SLICES && random.below(MAX_DEPTH) >= open.len() as u64 {
                (event.event_type, event.name_iid) = (Some(SLICE_BEGIN), Some(1 + random.below(self.names)));
                let size = DebugAnnotation {
                    name_iid: Some(1),
                    int_value: Some(random.below(1 << 20) as i64),
                    ..Default::default()
                };
                event.annotations.extend((random.below(4) == 0).then_some(size));
                event.flow_ids.extend(
                    self.flow_interval
                        .filter(|interval| begun % interval == 0)
                        .map(|_| chunk / 2 * CHUNK_SLICES + begun + 1),
                );
                open.push(ts);
                begun += 1;
            } else {
                event.event_type = Some(SLICE_END);
                total += open.pop().map_or(0, |start| ts - start);
            }
            let (sequence_id, sequence_flags) = (Some(thread as u32 + 2), Some(2));
            trace.packet(
                ts,
                TracePacket { sequence_id, sequence_flags, track_event: Some(event), ..Default::default() },
            );
        }
        total
    }
}

/// A trace as PyTorch writes one with shapes recorded: steps of operators, of which every fourth launches a kernel.
pub fn write_large_json(steps: u64, out: &mut dyn Write) -> io::Result<Totals> {
    const OPERATORS: u64 = 2000;
    let (mut random, mut totals) = (Random(7), Totals::default());
    let mut slice = |out: &mut dyn Write,
                     (category, name): (&str, &str),
                     tid: u64,
                     ts: u64,
                     dur: u64,
                     args: &str| {
        (totals.slices, totals.total_dur) = (totals.slices + 1, totals.total_dur + dur);
        let [ts, dur] = [START + ts, dur].map(|ns| format!("{}.{:03}", ns / 1000, ns % 1000));
        let head = format!(
            r#""ph": "X", "cat": "{category}", "name": "{name}", "pid": {}, "tid": {tid}"#,
            tid / 100
        );
        write!(
            out,
            "  {{\n    {head},\n    \"ts\": {ts}, \"dur\": {dur},\n    \"args\": {{\n      {args}\n    }}\n  }},\n"
        )
    };
    out.write_all(b"{\"traceEvents\": [\n")?;
    for number in 0..steps * OPERATORS {
        let (ts, size) = (number * 10_000, 64 << random.below(8));
        if number % OPERATORS == 0 {
            slice(
                out,
                ("user_annotation", &format!("ProfilerStep#{}", number / OPERATORS)),
                600,
                ts,
                OPERATORS * 10_000,
                "",
            )?;
        }
        let shapes = format!(
            r#""Input type": ["float", "Scalar"], "Input Strides": [[{size}, 1], []], "Input Dims": [[16384, {size}], []]"#
        );
        let args = format!(
            r#""External id": {number}, "Record function id": 0, "Concrete Inputs": ["", "1"], {shapes}, "Ev Idx": {number}"#
        );
        slice(
            out,
            ("cpu_op", &format!("aten::operator_{}", random.below(60))),
            600,
            ts + 10,
            7000 + random.below(2000),
            &args,
        )?;
        if number % 4 == 0 {
            let link = format!(r#""External id": {number}, "correlation": {number}"#);
            slice(out, ("cuda_runtime", "cudaLaunchKernel"), 600, ts + 1000, 4000, &link)?;
            let name = format!(
                "void library::elementwise_kernel<{}, library::Functor<float>>(int, float*)",
                random.below(40)
            );
            let args = format!(r#"{link}, "stream": 7, "grid": [{size}, 1, 1], "block": [128, 1, 1]"#);
            slice(out, ("kernel", &name), 7, ts + 20_000, 36_000 + random.below(3000), &args)?;
        }
    }
    out.write_all(b"  {}\n]}\n").map(|()| totals)
}
