//! rocpd's `pmc_event` rows: a value over time where a sample shares its event, a measurement where a
//! dispatch does.

use super::rocpd_reader::Reader;
use crate::csv::known_counter;
use crate::error::Result;
use crate::issues::UNREAD;
use foldhash::HashMap;
use tracedock_capture::{Content, CounterSpec, Owner, Position, TrackId};

struct Counter {
    name: String,
    owner: Owner,
    spec: CounterSpec,
    over_time: HashMap<[Option<i64>; 3], TrackId>,
    per_dispatch: Option<TrackId>,
}

/// Early writers label megabytes `GB`, and watts `w`.
fn unit_of(name: &str, stated: Option<String>) -> Option<String> {
    match (name, stated.as_deref()) {
        ("device_memory_usage", Some("GB")) => Some("MB".to_owned()),
        (_, Some("w")) => Some("W".to_owned()),
        _ => stated.or_else(|| known_counter(name)?.unit(true).map(str::to_owned)),
    }
}

impl Reader<'_> {
    pub fn read_counters(&mut self) -> Result<()> {
        let tables = self.tables;
        let mut counters = Vec::new();
        let mut index_of = HashMap::default();
        tables.select("info_pmc", &["id", "name", "agent_id", "units", "description"], "", |row| {
            let name = row.text(1).into_owned();
            let gpu = row.int(2).and_then(|agent| self.gpus.get(&agent));
            let origin = name.starts_with("device_").then(|| "amd-smi".to_owned());
            let spec = CounterSpec {
                unit: unit_of(&name, row.filled(3)),
                description: row.filled(4),
                origin,
                ..CounterSpec::default()
            };
            let owner = gpu.map_or(Owner::Process(self.process), |gpu| Owner::Gpu(*gpu));
            index_of.insert(row.int(0), counters.len());
            counters.push(Counter { name, owner, spec, over_time: HashMap::default(), per_dispatch: None });
        })?;

        // One poll is one event with as many samples as values, all of one time.
        let (samples, time) = (tables.name("sample"), tables.column("sample", "timestamp"));
        let (time, join) = match tables.has("sample") {
            true => (
                format!("=coalesce((SELECT {time} FROM {samples} t WHERE t.id = own.sample_id), polls.ts)"),
                format!(
                    "LEFT JOIN (SELECT t.event_id, min({time}) AS ts FROM {samples} t GROUP BY 1) polls USING (event_id)"
                ),
            ),
            false => ("=NULL".to_owned(), String::new()),
        };
        let (time, join) = match tables.has_column("pmc_event", "sample_id") {
            true => (
                time,
                format!(
                    "{join} JOIN (SELECT id, sample_id FROM {}) own ON own.id = t.id",
                    tables.name("pmc_event")
                ),
            ),
            false => (time.replace("own.sample_id", "NULL"), join),
        };
        let columns = ["pmc_id", "value", "event_id", &time, "sample_id", "xcc", "shader_engine", "instance"];
        self.builder.position = Position::Nowhere;
        tables.select("pmc_event", &columns, &join, |row| {
            let counter = index_of.get(&row.int(0)).map(|index| &mut counters[*index]);
            let is_streamed = row.int(4).is_some();
            let sample =
                row.int(2).and_then(|event| self.samples.get(&event).copied()).filter(|_| !is_streamed);
            match (counter, sample, row.int(3).zip(row.real(1))) {
                (Some(counter), Some(sample), _) => {
                    let Counter { name, spec, per_dispatch, .. } = counter;
                    let track = *per_dispatch.get_or_insert_with(|| {
                        self.measured.measurement(self.builder, name, || spec.clone())
                    });
                    self.builder.measurement(track, sample, row.real(1));
                }
                (Some(counter), None, Some((ts, value))) => {
                    let track =
                        self.series(counter, [5, 6, 7].map(|index| row.int(index).filter(|_| is_streamed)));
                    self.builder.counter(track, ts, value);
                }
                _ => {
                    self.builder.issue_about(UNREAD, "counter values that belong to no sample or dispatch", 1)
                }
            }
        })?;

        // A sensor that was asked for and never answered is worth seeing.
        for counter in counters
            .iter_mut()
            .filter(|counter| counter.spec.origin.is_some() && counter.over_time.is_empty())
        {
            self.series(counter, [None; 3]);
        }
        Ok(())
    }

    /// Streamed counters have one series for each place on the chip.
    fn series(&mut self, counter: &mut Counter, place: [Option<i64>; 3]) -> TrackId {
        *counter.over_time.entry(place).or_insert_with(|| {
            let parts = ["XCC", "shader engine", "instance"].into_iter().zip(place);
            let parts = parts.filter_map(|(part, number)| Some(format!("{part} {}", number?)));
            let description = counter
                .spec
                .description
                .clone()
                .into_iter()
                .chain(parts)
                .reduce(|text, part| format!("{text}, {part}"));
            let content = Content::Counter(CounterSpec { description, ..counter.spec.clone() });
            self.builder.add_track(Some(&counter.name), counter.owner, content)
        })
    }
}
