//! Has a counter run's kernels read once, and not once for each of its passes.

use crate::importer::{Context, Hindsight, Repeat};
use foldhash::{HashMap, HashSet};
use tracedock_capture::{Capture, Result, SourceId};
use tracedock_derive::find_passes;

/// What only the importers know of an upload's tables.
pub struct TableRuns {
    run_of_table: HashMap<SourceId, String>,
    /// The tables of runs that have no counters.
    timed_only: Vec<SourceId>,
}

impl TableRuns {
    pub fn of(context: &Context) -> Self {
        let sources = &context.builder.manifest().sources;
        let run_of_table = context.run_of_table.clone();
        let with_counters = run_of_table.iter().filter(|(id, _)| !sources[id.index()].samples.is_empty());
        let counted: HashSet<_> = with_counters.map(|(_, run)| run).collect();
        let mut timed_only: Vec<_> =
            run_of_table.iter().filter(|(_, run)| !counted.contains(run)).map(|(id, _)| *id).collect();
        timed_only.sort();
        Self { run_of_table, timed_only }
    }

    /// Returns whether the capture has any passes.
    pub fn note_passes(&self, capture: &Capture, known: &mut Hindsight) -> Result<bool> {
        let sources = &capture.manifest().sources;
        let mut repeated_runs = HashMap::default();
        let mut repeat = |id: SourceId, main: SourceId| {
            let adds_counters = !sources[id.index()].samples.is_empty();
            known.repeats.insert(id, Repeat { original: sources[main.index()].path.clone(), adds_counters });
        };
        let passes = find_passes(capture, &self.timed_only)?;
        for pass in passes.iter().filter(|pass| pass.repeats_times) {
            repeat(pass.source, pass.main);
            repeated_runs.extend(self.run_of_table.get(&pass.source).map(|run| (run, pass.main)));
        }
        // The calls and copies that were traced in a pass are repeats too.
        for (id, run) in &self.run_of_table {
            repeated_runs.get(run).into_iter().for_each(|main| repeat(*id, *main));
        }
        known.passes = passes.iter().map(|pass| (pass.source, pass.main)).collect();
        Ok(!passes.is_empty())
    }
}
