//! Finds a run that a profiler wrote in several formats. The files agree to the nanosecond on when each GPU's work, or
//! without any each process's, starts and ends. Two runs never do, and neither do two ranks.

use crate::duplicates::is_named_like_export_of;
use crate::importer::{Context, Repeat};
use foldhash::HashMap;
use std::collections::BTreeMap;
use tracedock_capture::{GpuId, Owner, ProcessId, SourceId};

/// The formats that one profiler may write side by side, the one that holds the most first.
const PREFERENCE: [&[&str]; 6] =
    [&["rocpd"], &["rpd"], &["xplane"], &["chrome-json"], &["perfetto"], &["kernel-csv", "counter-csv"]];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Actor {
    Gpu(GpuId),
    Process(Option<ProcessId>),
}

impl Actor {
    fn is_gpu(self) -> bool {
        matches!(self, Self::Gpu(_))
    }
}

/// One file, or the tables of one run.
#[derive(Default)]
struct Recording {
    sources: Vec<SourceId>,
    unix_offset: Option<i64>,
    /// The first and last time of each track.
    tracks: Vec<(Actor, i64, i64)>,
}

impl Recording {
    /// A time as recorded, and as Unix time: two formats may count from different origins.
    fn readings(&self, ts: i64) -> impl Iterator<Item = i64> {
        [Some(ts), self.unix_offset.and_then(|offset| ts.checked_add(offset))].into_iter().flatten()
    }

    fn has_host_events(&self) -> bool {
        self.tracks.iter().any(|(actor, ..)| !actor.is_gpu())
    }
}

/// The recordings that are read, by the first and last times of their tracks, and whether those are a GPU's.
#[derive(Default)]
struct Kept<'a> {
    by_start: HashMap<(bool, i64), &'a Recording>,
    by_end: HashMap<(bool, i64), &'a Recording>,
}

impl<'a> Kept<'a> {
    fn add(&mut self, recording: &'a Recording) {
        for &(actor, start, end) in &recording.tracks {
            self.by_start.extend(recording.readings(start).map(|ts| ((actor.is_gpu(), ts), recording)));
            self.by_end.extend(recording.readings(end).map(|ts| ((actor.is_gpu(), ts), recording)));
        }
    }

    /// XLA's JSON stops at a million events, so its name and a start must do in place of its ends.
    fn xplane_of(&self, recording: &Recording, context: &Context) -> Option<&'a Recording> {
        let path_of = |recording: &Recording| context.path_of(recording.sources[0]);
        let starts = recording.tracks.iter().map(|(actor, start, _)| (actor.is_gpu(), *start));
        let mut originals = starts.filter_map(|start| self.by_start.get(&start).copied());
        originals.find(|original| is_named_like_export_of(path_of(recording), path_of(original)))
    }

    /// Formats divide a GPU's work into tracks differently, by queue or by stream, so only its whole span is compared.
    fn original_of(&self, recording: &Recording) -> Option<&'a Recording> {
        let has_gpu = recording.tracks.iter().any(|(actor, ..)| actor.is_gpu());
        let mut spans = HashMap::default();
        for &(actor, start, end) in recording.tracks.iter().filter(|(actor, ..)| actor.is_gpu() == has_gpu) {
            let span = spans.entry(actor).or_insert((start, end));
            *span = (span.0.min(start), span.1.max(end));
        }
        let mut originals = Vec::new();
        for (start, end) in spans.into_values() {
            recording.readings(end).find(|ts| self.by_end.contains_key(&(has_gpu, *ts)))?;
            originals
                .push(recording.readings(start).find_map(|ts| self.by_start.get(&(has_gpu, ts)).copied())?);
        }
        let original = originals.into_iter().min_by_key(|original| original.sources[0])?;
        if recording.has_host_events() && !original.has_host_events() { None } else { Some(original) }
    }
}

/// By the place of their format in `PREFERENCE`.
fn recordings(context: &Context) -> [BTreeMap<String, Recording>; PREFERENCE.len()] {
    let mut recordings: [BTreeMap<_, Recording>; PREFERENCE.len()] = Default::default();
    let mut places = HashMap::default();
    for (source, trace) in &context.traces {
        let Some(place) = PREFERENCE.iter().position(|formats| formats.contains(&trace.format)) else {
            continue;
        };
        let name = context.run_of_table.get(source).map_or(context.path_of(*source), String::as_str);
        let recording = recordings[place].entry(name.to_owned()).or_default();
        recording.sources.push(*source);
        recording.unix_offset = trace.clock.unix_offset;
        places.insert(*source, (place, name));
    }
    for (track, start, end) in context.builder.slice_spans() {
        let actor = match track.owner {
            Owner::Gpu(gpu) => Actor::Gpu(gpu),
            Owner::Thread(thread) => {
                Actor::Process(context.builder.manifest().threads[thread.index()].process)
            }
            _ => continue,
        };
        if let Some((place, name)) = places.get(&track.source)
            && let Some(recording) = recordings[*place].get_mut(*name)
        {
            recording.tracks.push((actor, start, end));
        }
    }
    recordings
}

pub fn find(context: &Context) -> HashMap<SourceId, Repeat> {
    let mut repeats = HashMap::default();
    if context.traces.windows(2).all(|pair| pair[0].1.format == pair[1].1.format) {
        return repeats;
    }
    let has_counters =
        |source: &SourceId| !context.builder.manifest().sources[source.index()].samples.is_empty();
    let recordings = recordings(context);
    let mut kept = Kept::default();
    for of_format in &recordings {
        let judged: Vec<_> = of_format
            .values()
            .map(|recording| {
                (recording, kept.original_of(recording).or_else(|| kept.xplane_of(recording, context)))
            })
            .collect();
        for (recording, original) in judged {
            let Some(original) = original else {
                kept.add(recording);
                continue;
            };
            for source in &recording.sources {
                let adds_counters = has_counters(source) && !original.sources.iter().any(has_counters);
                // Only a table can be read without its times.
                if !adds_counters || context.run_of_table.contains_key(source) {
                    let original = context.path_of(original.sources[0]).to_owned();
                    repeats.insert(*source, Repeat { original, adds_counters });
                }
            }
        }
    }
    repeats
}
