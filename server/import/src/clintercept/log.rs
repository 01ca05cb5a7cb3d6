//! `clintercept_log.txt`: the controls, the device, and the calls.

use crate::json::CallTimes;
use crate::lines::{self, Lines, number_after};
use crate::track_registry::TrackRegistry;
use tracedock_capture::{CaptureBuilder, Event, IssueKind, Nesting, Position, SliceKind};

/// Beyond this many, the oldest are taken for calls whose return is not logged.
const MAX_OPEN_CALLS: usize = 1024;

const NEVER_RETURNED: IssueKind = IssueKind::info("call_never_returned", "A call never returned");

/// `>>>> Time: 12 TID = 7 clEnqueueNDRangeKernel( saxpy ): queue = …`, or its `<<<<`.
struct CallLine<'a> {
    is_return: bool,
    ts: Option<i64>,
    thread: i64,
    function: &'a str,
    /// With its kernel.
    name: &'a str,
    rest: &'a str,
}

impl<'a> CallLine<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (prefix, call) =
            line.split_at(line.strip_prefix(">>>>").or(line.strip_prefix("<<<<"))?.find(" cl")? + 5);
        let function = call.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()?;
        let has_kernel = call[function.len()..].starts_with('(');
        let (name, rest) =
            call.split_at(call.find(" )").filter(|_| has_kernel).map_or(function.len(), |at| at + 2));
        Some(Self {
            is_return: line.starts_with('<'),
            ts: number_after(prefix, "Time:").map(|micros| micros.saturating_mul(1000)),
            thread: number_after(prefix, "TID =").or(number_after(prefix, "TNum =")).unwrap_or(-1),
            function,
            name,
            rest: rest.trim_start_matches([':', ';', ' ']),
        })
    }
}

pub fn is_log(head: &[u8]) -> bool {
    let is_greeting = |line: &str| line.starts_with("CLIntercept (") && line.ends_with("is loading...");
    lines::of_head(head).any(|line| is_greeting(line) || CallLine::parse(line).is_some())
}

/// Where the lines get their times.
#[derive(Clone, Copy, PartialEq)]
enum Timing {
    /// The trace has the calls, so the log adds none.
    Trace,
    Own,
    LineNumbers,
    /// Beside real times, line numbers would mislead.
    Absent,
}

struct OpenCall {
    line: u64,
    thread: i64,
    function: String,
    name: String,
    parameters: String,
    start: Option<i64>,
    traced_end: Option<i64>,
}

struct Reader {
    timing: Timing,
    traced: CallTimes,
    registry: TrackRegistry,
    open: Vec<OpenCall>,
    now: Option<i64>,
    is_about_device: bool,
    has_shut_down: bool,
}

pub fn import(lines: Lines, mut traced: CallTimes, has_other_times: bool, builder: &mut CaptureBuilder) {
    let timing = match lines::of_head(lines.window.peek(4 << 20)).find_map(CallLine::parse) {
        None => Timing::Absent,
        Some(_) if !traced.is_empty() => Timing::Trace,
        Some(call) if call.ts.is_some() => Timing::Own,
        Some(_) if has_other_times => Timing::Absent,
        Some(_) => Timing::LineNumbers,
    };
    traced.rewind();
    let (registry, open, now, is_about_device, has_shut_down) = Default::default();
    let mut reader = Reader { timing, traced, registry, open, now, is_about_device, has_shut_down };
    lines.for_each(builder, |number, text, builder| reader.line(number, unindented(text), builder));
    reader.end_run(builder);
    if timing == Timing::LineNumbers {
        lines::lay_out_by_line(builder);
    }
}

/// A log may be indented as a whole, as in Markdown. The layer's own lines are not.
fn unindented(line: &str) -> &str {
    let openings = [">>>> ", "<<<< ", "ERROR! ", "Control ", "CLIntercept ", "AubCapture "];
    Some(line.trim_start())
        .filter(|line| openings.iter().any(|opening| line.starts_with(opening)))
        .unwrap_or(line)
}

impl Reader {
    fn end_run(&mut self, builder: &mut CaptureBuilder) {
        for call in std::mem::take(&mut self.open) {
            // The trace has only calls that returned, and may go further than the log.
            let has_returned = self.has_shut_down || call.traced_end.is_some();
            if !has_returned {
                builder.position = Position::Line(call.line);
                builder.issue_about(NEVER_RETURNED, &call.name, 1);
            }
            self.write(&call, call.start.filter(|_| has_returned), "", builder);
        }
    }

    fn line(&mut self, number: u64, text: &str, builder: &mut CaptureBuilder) {
        if self.timing == Timing::LineNumbers {
            self.now = Some(lines::ts_from_line(number));
            builder.cover(lines::ts_from_line(number));
        }
        match CallLine::parse(text) {
            Some(call) => self.call(number, &call, builder),
            None => self.remark(text, builder),
        }
        builder.add_log_line(number, self.now, text);
    }

    fn call(&mut self, line: u64, call: &CallLine, builder: &mut CaptureBuilder) {
        if self.timing == Timing::Own {
            self.now = call.ts.or(self.now);
        }
        if call.is_return {
            let is_it = |open: &OpenCall| open.thread == call.thread && open.function == call.function;
            let Some(open) = self.open.iter().rposition(is_it).map(|index| self.open.remove(index)) else {
                return;
            };
            self.now = open.traced_end.or(self.now);
            return self.write(
                &open,
                self.now,
                call.rest.rsplit_once("-> ").map_or("", |(_, code)| code),
                builder,
            );
        }
        let (traced_start, traced_end) = self.traced.next_call(call.function).unzip();
        if self.timing == Timing::Trace {
            self.now = traced_start;
        }
        if self.open.len() == MAX_OPEN_CALLS {
            let oldest = self.open.remove(0);
            self.write(&oldest, oldest.start, "", builder);
        }
        let [function, name, parameters] = [call.function, call.name, call.rest].map(str::to_owned);
        self.open.push(OpenCall {
            line,
            thread: call.thread,
            function,
            name,
            parameters,
            start: self.now,
            traced_end,
        });
    }

    fn write(&mut self, call: &OpenCall, end: Option<i64>, result: &str, builder: &mut CaptureBuilder) {
        let Some(start) = call.start.filter(|_| self.timing != Timing::Trace) else { return };
        let (process, thread) =
            (self.registry.process(builder, -1), self.registry.thread(builder, -1, call.thread));
        builder.process_mut(process).name.get_or_insert_with(|| "OpenCL calls in the log".to_owned());
        let title = if self.timing == Timing::Own { "Host Thread" } else { "Calls (1 ms = 1 line)" };
        builder.thread_mut(thread).name.get_or_insert_with(|| title.to_owned());
        builder.int_arg("line", call.line as i64);
        let texts = [("parameters", call.parameters.as_str()), ("result", result)];
        texts
            .into_iter()
            .filter(|(_, text)| !text.is_empty())
            .for_each(|(key, text)| builder.text_arg(key, text));
        let event =
            Event { args: builder.args.finish(), ..Event::new(builder.intern(&call.name), SliceKind::Api) };
        let track = builder.thread_track(thread, Nesting::ByTime);
        match end {
            Some(end) => builder.slice(track, start, end, event),
            None => builder.begin(track, start, event),
        }
    }

    fn remark(&mut self, text: &str, builder: &mut CaptureBuilder) {
        let control =
            text.strip_prefix("Control ").and_then(|rest| rest.split_once(" is set to non-default value:"));
        if let Some((name, value)) = control {
            builder.add_metadata(name, value.trim());
        } else if let Some(state) = text.strip_prefix("CLIntercept ") {
            if state.ends_with("is loading...") {
                self.end_run(builder);
            }
            self.has_shut_down = state.starts_with("is shutting down");
        } else if !text.starts_with(char::is_whitespace) {
            self.is_about_device = text.starts_with("Device ");
        } else if self.is_about_device {
            match text.trim_start().split_once(':') {
                Some(("Name", name)) => builder.add_metadata("device_name", name.trim()),
                Some(("Driver Version", version)) => builder.add_metadata("driver_version", version.trim()),
                _ => {}
            }
        }
    }
}
