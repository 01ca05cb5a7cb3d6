//! What a line of the Radeon Developer Panel's log says, in the words of version 2 or 3.

use crate::lines::{self, number_after};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum News<'a> {
    Connected {
        program: Option<&'a str>,
    },
    /// Version 2 names the client that it has just connected.
    Named {
        program: &'a str,
        driver: &'a str,
    },
    /// Version 2 will profile this program.
    Bound {
        program: &'a str,
    },
    Stage(&'a str),
    Disconnected,
    CaptureBegan,
    /// Version 2 writes this on success and on failure.
    CaptureEnded,
    Transferred(i64),
    CaptureFailed,
    CaptureSucceeded,
}

#[derive(Default)]
pub struct Line<'a> {
    pub ns_of_day: Option<i64>,
    /// Without time, level, source and client.
    pub text: &'a str,
    pub client: Option<i64>,
    pub api: Option<&'a str>,
    pub pid: Option<i64>,
    source: &'a str,
}

/// `[19:06:27.180] rest` or `(19:06:27.180) rest`
fn split_time(line: &str) -> Option<(i64, &str)> {
    let (time, rest) = line.strip_prefix(['[', '('])?.split_once([']', ')'])?;
    let numbers: Option<Vec<u16>> = time.split([':', '.']).map(|part| part.parse().ok()).collect();
    let [hours, minutes, seconds, millis] = <[u16; 4]>::try_from(numbers?).ok()?.map(i64::from);
    Some(((((hours * 60 + minutes) * 60 + seconds) * 1000 + millis) * 1_000_000, rest.trim_start()))
}

/// `text [bracketed]`
fn split_brackets(text: &str) -> Option<(&str, &str)> {
    text.strip_suffix(']')?.rsplit_once(" [")
}

impl<'a> Line<'a> {
    pub fn parse(line: &'a str) -> Self {
        let (ns_of_day, rest) = split_time(line.trim_start()).unzip();
        let text = rest.unwrap_or(line.trim_start());
        let is_level = |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_uppercase());
        let sourced = text.split_once(" [").filter(|(level, _)| is_level(level.trim_end()));
        let Some((source, text)) = sourced.and_then(|(_, rest)| rest.split_once("] ")) else {
            let client = number_after(text, "lient with id ");
            return Self { ns_of_day, text, client, ..Self::default() };
        };
        let with_client = split_brackets(text).and_then(|(text, client)| {
            let (id, api) = client.split_once(' ')?;
            Some((text, id.parse().ok()?, api))
        });
        let (text, client, api) =
            with_client.map_or((text, None, None), |(text, id, api)| (text, Some(id), Some(api)));
        Self { ns_of_day, text, client, api, pid: number_after(source, "PID:"), source }
    }

    pub fn news(&self) -> Option<News<'a>> {
        let text = self.text.strip_prefix("[RGP] ").unwrap_or(self.text);
        let (starts, after) = (|words| text.starts_with(words), |words| Some(text.split_once(words)?.1));
        if let Some((program, driver)) = after("EVENT_CLIENT_CONNECT: ").and_then(split_brackets) {
            return Some(News::Named { program, driver });
        }
        if let Some((program, _)) = after("bound profile instance with client: ").and_then(split_brackets) {
            return Some(News::Bound { program });
        }
        let failures = [
            "Failed to capture profile",
            "Failed to finish executing profile",
            "Failed to capture trace",
            "Failed to take RGP capture",
        ];
        Some(match () {
            () if failures.into_iter().any(starts) => News::CaptureFailed,
            () if starts("Successfully captured trace") => News::CaptureSucceeded,
            () if starts("Successfully began trace") => News::CaptureBegan,
            () if starts("End capture profile") => News::CaptureEnded,
            () if starts("TRANSFER END") => News::Transferred(number_after(text, "TRANSFER END")?),
            () if self.client.is_none() => return None,
            () if starts("Received initial halted message") => {
                News::Connected { program: after("! (").and_then(|rest| rest.strip_suffix(')')) }
            }
            () if starts("Successfully connected to client") || starts("Client connected") => {
                News::Connected { program: None }
            }
            () if starts("Client") && text.contains(" disconnected") => News::Disconnected,
            () if starts("Ignoring client") => News::Stage("Ignored"),
            () if starts("Initializing client") => News::Stage("Platform Init"),
            () if starts("Advanced driver state") => News::Stage(after("-> ")?.split(')').next()?),
            () if starts("Client reached init state") => News::Stage("Driver Init"),
            () if starts("Successfully resumed driver") || starts("Initialized new client") => {
                News::Stage("Running")
            }
            () => return None,
        })
    }

    fn is_the_panels(&self) -> bool {
        let is_own_source =
            ["RDP", "DDToolConn"].contains(&self.source) || self.source.starts_with("RGP Trace Source");
        let openings = ["[RGP] ", "ddEventCallback: ", "Received initial halted message", "Initializing RDP"];
        is_own_source
            || openings.iter().any(|words| self.text.starts_with(words))
            || self.text.ends_with("via driver control")
    }
}

pub fn is_log(head: &[u8]) -> bool {
    lines::of_head(head).any(|line| Line::parse(line).is_the_panels())
}
