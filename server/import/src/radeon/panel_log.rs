//! The Radeon Developer Panel's log: each client's life as ranges, with the captures that were tried.

use super::panel_line::{Line, News};
use crate::lines::{self, Lines};
use foldhash::HashMap;
use tracedock_capture::{CaptureBuilder, Content, Event, Nesting, Owner};

const DAY_NS: i64 = 86_400_000_000_000;
/// Threads write a little out of order. A longer step back is the next day.
const DISORDER_NS: i64 = 60_000_000_000;

#[derive(Clone, Copy, Default)]
struct Moment {
    ts: i64,
    line: u64,
}

#[derive(Default, PartialEq)]
enum Outcome {
    #[default]
    Unfinished,
    Ended,
    Succeeded,
    Failed,
}

#[derive(Default)]
struct Attempt {
    start: Moment,
    /// The line that tells its outcome.
    told_at: u64,
    end_ts: i64,
    outcome: Outcome,
    reached: String,
    failure: Option<String>,
    transferred: Option<i64>,
    client_left_first: bool,
}

#[derive(Default)]
struct Client {
    id: Option<i64>,
    pid: Option<i64>,
    program: Option<String>,
    api: Option<String>,
    driver: Option<String>,
    stages: Vec<(Moment, String)>,
    left_at: Option<i64>,
    attempts: Vec<Attempt>,
}

#[derive(Default)]
struct Log {
    clients: Vec<Client>,
    by_id: HashMap<i64, usize>,
    /// Version 2 does not say whose capture a line is about.
    bound: Option<usize>,
}

pub fn import(lines: Lines, builder: &mut CaptureBuilder) -> &'static str {
    let first_time = lines::of_head(lines.window.peek(1 << 20)).find_map(|line| Line::parse(line).ns_of_day);
    let (mut log, mut now, mut midnight) = (Log::default(), first_time.unwrap_or(0), 0_i64);
    lines.for_each(builder, |number, text, builder| {
        let line = Line::parse(text);
        match line.ns_of_day {
            _ if first_time.is_none() => now = lines::ts_from_line(number),
            Some(time) => {
                let is_next_day = midnight.saturating_add(time + DISORDER_NS) < now;
                midnight = midnight.saturating_add(if is_next_day { DAY_NS } else { 0 });
                now = now.max(midnight.saturating_add(time));
            }
            None => {}
        }
        builder.add_log_line(number, Some(now), text);
        builder.cover(now);
        for (label, name) in [("Initializing RDP ", "panel_version"), ("Driver Version:", "driver_version")] {
            line.text.strip_prefix(label).inspect(|value| builder.add_metadata(name, value.trim()));
        }
        line.news().inspect(|news| log.hear(*news, &line, Moment { ts: now, line: number }));
    });
    if first_time.is_none() {
        lines::lay_out_by_line(builder);
    }
    log.clients.iter().for_each(|client| {
        client.write(now, if first_time.is_some() { "" } else { " (1 ms = 1 line)" }, builder)
    });
    "rdp-log"
}

impl Log {
    fn connect(&mut self, id: Option<i64>, at: Moment) -> usize {
        self.by_id.extend(id.map(|id| (id, self.clients.len())));
        self.clients.push(Client { id, stages: vec![(at, "Connected".to_owned())], ..Client::default() });
        self.clients.len() - 1
    }

    fn subject(&self, news: News, id: Option<i64>) -> Option<usize> {
        let latest = |fits: &dyn Fn(&Client) -> bool| self.clients.iter().rposition(fits);
        match (news, id) {
            (News::Connected { .. }, Some(id)) => {
                self.by_id.get(&id).copied().filter(|known| self.clients[*known].left_at.is_none())
            }
            (_, Some(id)) => self.by_id.get(&id).copied(),
            (News::Named { .. }, _) => {
                self.clients.len().checked_sub(1).filter(|last| self.clients[*last].driver.is_none())
            }
            (News::Bound { program }, _) => latest(&|client| client.program.as_deref() == Some(program)),
            _ => self.bound.or_else(|| latest(&|client| client.stage() != "Ignored")),
        }
    }

    fn hear(&mut self, news: News, line: &Line, at: Moment) {
        let index = self.subject(news, line.client).unwrap_or_else(|| self.connect(line.client, at));
        let client = &mut self.clients[index];
        client.pid = line.pid.or(client.pid);
        client.api = line.api.map(str::to_owned).or(client.api.take());
        match news {
            News::Connected { program } => {
                client.program = program.map(str::to_owned).or(client.program.take())
            }
            News::Named { program, driver } => {
                client.api = Some(driver.trim_start_matches("AMD ").trim_end_matches(" Driver").to_owned());
                (client.program, client.driver) = (Some(program.to_owned()), Some(driver.to_owned()));
            }
            News::Bound { program } => (self.bound, client.program) = (Some(index), Some(program.to_owned())),
            News::Stage(stage) if stage != client.stage() && client.left_at.is_none() => {
                client.stages.push((at, stage.to_owned()))
            }
            News::Stage(_) => {}
            News::Disconnected => client.left_at = client.left_at.or(Some(at.ts)),
            _ => client.advance_capture(news, line.text, at),
        }
    }
}

impl Client {
    fn stage(&self) -> &str {
        self.stages.last().map_or("", |(_, stage)| stage)
    }

    /// A failure takes several lines, which make one attempt. One that repeats a line is the next.
    fn advance_capture(&mut self, news: News, text: &str, at: Moment) {
        let is_same = self.attempts.last().is_some_and(|last| match news {
            News::CaptureBegan => false,
            News::CaptureEnded | News::CaptureSucceeded => last.outcome == Outcome::Unfinished,
            News::Transferred(_) => last.transferred.is_none(),
            _ => last.outcome != Outcome::Succeeded && last.failure.as_deref() != Some(text),
        });
        if !is_same {
            let reached = match news {
                News::CaptureBegan => "after its trace began".to_owned(),
                _ => format!("with the client at the stage {}", self.stage()),
            };
            self.attempts.push(Attempt { start: at, reached, ..Attempt::default() });
        }
        let Some(attempt) = self.attempts.last_mut() else { return };
        attempt.end_ts = at.ts;
        if attempt.failure.is_some() {
            return;
        }
        (attempt.told_at, attempt.client_left_first) = (at.line, self.left_at.is_some());
        match news {
            News::CaptureEnded => {
                (attempt.outcome, attempt.reached) = (Outcome::Ended, "at its end".to_owned())
            }
            News::CaptureSucceeded => attempt.outcome = Outcome::Succeeded,
            News::CaptureFailed => {
                (attempt.outcome, attempt.failure) = (Outcome::Failed, Some(text.to_owned()))
            }
            News::Transferred(bytes) => {
                attempt.transferred = Some(bytes);
                attempt.outcome = if bytes == 0 { Outcome::Failed } else { Outcome::Ended };
            }
            _ => {}
        }
    }

    fn title(&self) -> String {
        let numbered = |word, number: Option<i64>| number.map(|number| format!("{word} {number}"));
        let named = self.program.clone().or(numbered("process", self.pid)).or(numbered("client", self.id));
        named.unwrap_or_else(|| "an unnamed program".to_owned())
    }

    fn event(&self, name: &str, category: &str, line: u64, builder: &mut CaptureBuilder) -> Event {
        builder.int_arg("line", line as i64);
        for (key, value) in [("program", &Some(self.title())), ("api", &self.api), ("driver", &self.driver)] {
            value.iter().for_each(|value| builder.text_arg(key, value));
        }
        let (name, category) = (Some(builder.intern(name)), Some(builder.intern(category)));
        Event { name, category, args: builder.args.finish(), ..Event::default() }
    }

    fn write(&self, log_end: i64, remark: &str, builder: &mut CaptureBuilder) {
        let process = builder.add_process(self.pid.or(self.id).unwrap_or(-1));
        builder.process_mut(process).name =
            self.program.clone().or(self.api.as_ref().map(|api| format!("{api} client")));
        let mut track = |name| {
            builder.add_track(
                Some(&format!("{name}{remark}")),
                Owner::Process(process),
                Content::Slices(Nesting::ByTime),
            )
        };
        let (life, captures, end) = (track("Client"), track("Captures"), self.left_at.unwrap_or(log_end));
        let title = self.api.iter().fold(self.title(), |title, api| format!("{title} ({api})"));
        let whole = self.stages.first().map(|(start, _)| (*start, end, title.as_str(), "client"));
        let ends = self.stages.iter().skip(1).map(|(next, _)| next.ts).chain([end]);
        let stages =
            self.stages.iter().zip(ends).map(|((start, stage), end)| (*start, end, stage.as_str(), "stage"));
        for (start, end, name, category) in whole.into_iter().chain(stages) {
            let event = self.event(name, category, start.line, builder);
            builder.slice(life, start.ts, end, event);
        }
        for attempt in &self.attempts {
            builder.text_arg("reached", &attempt.reached);
            attempt.failure.iter().for_each(|failure| builder.text_arg("failure", failure));
            attempt.transferred.iter().for_each(|bytes| builder.int_arg("transferred", *bytes));
            builder.int_arg("client_left_first", attempt.client_left_first.into());
            let (name, end) = match attempt.outcome {
                Outcome::Unfinished => ("Capture never finished", end.max(attempt.end_ts)),
                Outcome::Ended => ("Capture ended", attempt.end_ts),
                Outcome::Succeeded => ("Capture succeeded", attempt.end_ts),
                Outcome::Failed => ("Capture failed", attempt.end_ts),
            };
            let event = self.event(name, "capture", attempt.told_at, builder);
            builder.slice(captures, attempt.start.ts, end, event);
        }
    }
}
