//! Android's text markers in the kernel's trace, such as `B|PID|name`.

use super::Parser;
use crate::proto::ZeroEvent;
use crate::track_registry::scope_of;
use foldhash::HashSet;
use tracedock_capture::{CounterSpec, Event, Nesting, Owner, TrackId};

#[derive(Default)]
pub struct Atrace {
    /// Asynchronous slices that have begun, by track and cookie. They do not nest.
    open: HashSet<(TrackId, i64)>,
}

fn number(text: &[u8]) -> Option<i64> {
    let text = str::from_utf8(text).ok()?.trim();
    text.parse().ok().or_else(|| text.parse().ok().map(u64::cast_signed))
}

fn split(text: &[u8]) -> (&[u8], Option<&[u8]>) {
    memchr::memchr(b'|', text).map_or((text, None), |bar| (&text[..bar], Some(&text[bar + 1..])))
}

impl Atrace {
    pub fn line(&mut self, trace: &mut Parser, ts: i64, tid: i64, line: &[u8]) {
        let length = line.iter().rposition(|byte| !matches!(byte, b'\n' | 0)).map_or(0, |last| last + 1);
        if self.parse(trace, ts, tid, &line[..length]).is_none()
            && !line.starts_with(b"trace_event_clock_sync")
        {
            trace.builder.issue_about(
                crate::issues::UNREAD,
                "kernel trace markers that are not atrace lines",
                1,
            );
        }
    }

    pub fn zero(&mut self, trace: &mut Parser, ts: i64, tid: i64, event: &ZeroEvent) {
        match event.flag() {
            flag if flag & 1 != 0 => on_thread(trace, ts, tid, 0, b'B', event.name()),
            flag if flag & 2 != 0 => on_thread(trace, ts, tid, 0, b'E', b""),
            flag if flag & 4 != 0 => counter(trace, ts, event.pid().into(), event.name(), event.value()),
            _ => {}
        }
    }

    fn parse(&mut self, trace: &mut Parser, ts: i64, tid: i64, line: &[u8]) -> Option<()> {
        let (&[phase], rest) = split(line) else { return None };
        let (pid, rest) = split(rest.unwrap_or_default());
        if phase == b'E' {
            on_thread(trace, ts, tid, number(pid).unwrap_or(0), phase, b"");
            return Some(());
        }
        let (pid, rest) = (number(pid)?, rest?);
        if matches!(phase, b'B' | b'I') {
            on_thread(trace, ts, tid, pid, phase, if rest.is_empty() { b"[empty slice name]" } else { rest });
            return Some(());
        }
        let (first, rest) = split(rest);
        let (second, third) = split(rest?);
        let third = third.map(|rest| split(rest).0);
        let (name, cookie) = match phase {
            b'C' => {
                counter(trace, ts, pid, first, number(second)?);
                return Some(());
            }
            b'S' | b'F' => (first, number(second)?),
            b'G' => (second, number(third?)?),
            b'H' => (second, third.and_then(number).or_else(|| number(second))?),
            b'N' => (rest?, ts),
            _ => return None,
        };
        let owner = Owner::Process(trace.threads.process(trace.builder, pid));
        let track = trace.registry.slices(trace.builder, owner, first, Nesting::InOrder);
        let event = Event { scope: scope_of((cookie, phase == b'N')), ..Event::default() };
        let named = Event { name: Some(trace.builder.intern(name)), ..event };
        match phase {
            b'N' => trace.builder.instant(track, ts, named),
            b'S' if !self.open.insert((track, cookie)) => {}
            b'S' | b'G' => trace.builder.begin(track, ts, named),
            _ => {
                self.open.remove(&(track, cookie));
                trace.builder.end(track, ts, event);
            }
        }
        Some(())
    }
}

fn on_thread(trace: &mut Parser, ts: i64, tid: i64, pid: i64, phase: u8, name: &[u8]) {
    let (threads, builder) = (&mut trace.threads, &mut *trace.builder);
    let thread = match phase {
        _ if phase == b'E' || pid == 0 => threads.thread(builder, tid),
        _ => threads.in_process(builder, tid, pid),
    };
    let track = builder.thread_track(thread, Nesting::InOrder);
    let event = Event { name: (phase != b'E').then(|| builder.intern(name)), ..Event::default() };
    match phase {
        b'B' => builder.begin(track, ts, event),
        b'E' => builder.end(track, ts, event),
        _ => builder.instant(track, ts, event),
    }
}

fn counter(trace: &mut Parser, ts: i64, pid: i64, name: &[u8], value: i64) {
    let is_global = name == b"ScreenState" || name.starts_with(b"battery_stats.");
    let owner =
        if is_global { Owner::Global } else { Owner::Process(trace.threads.process(trace.builder, pid)) };
    let track = trace.registry.counter(trace.builder, owner, name, CounterSpec::default);
    trace.builder.counter(track, ts, value as f64);
}
