//! Replays the ranks one after another, and joins their results.

use super::events::{Event, Events, Outline};
use super::gains::Gains;
use super::host::Context;
use super::nodes::NodeWriter;
use super::path::Graph;
use super::rank::RankReplay;
use crate::collectives::Collective;
use crate::gaps::Explainer;
use crate::knowledge::Category;
use crate::operators::Group;
use crate::rows::{Row, Rows, visit_sorted};
use crate::steps::{Rank, Steps};
use crate::straggler;
use foldhash::HashMap;
use std::ops::Range;
use std::path::Path;
use tracedock_capture::{Capture, Extension, Result};
use tracedock_store::TableRef;

#[derive(Default)]
pub(crate) struct ReplayTables {
    pub path: TableRef,
    pub path_stretches: TableRef,
    pub path_totals: TableRef,
    pub gains: TableRef,
}

/// `None` for a rank that takes no part in the run: it has no GPU work, or no steps where others have.
fn times_of(steps: &Steps, rank: &Rank, outline: &Outline) -> Option<Range<i64>> {
    let work_times = outline.work_times.clone()?;
    if steps.name.is_none() {
        return Some(work_times);
    }
    Some(rank.steps.first()?.ts..rank.steps.iter().map(|step| step.end).max()?)
}

/// Also marks the stragglers, which show best in the replay.
pub(crate) fn run(
    capture: &Capture,
    steps: &mut Steps,
    events: &Events,
    groups: &mut [Group],
    collectives: &mut Rows<Collective>,
    extension: &mut Extension,
    scratch: &Path,
) -> Result<ReplayTables> {
    let mut context = Context { explainer: Explainer::new(capture), nodes: NodeWriter::new(scratch)? };
    let mut gains = Gains::default();
    let mut last_kernels = HashMap::default();
    let mut run_times = Vec::new();
    for (index, (rank, outline)) in steps.ranks.iter().zip(&events.outlines).enumerate() {
        let Some(times) = times_of(steps, rank, outline) else { continue };
        let mut replay = RankReplay::new(rank, outline, groups, times.clone());
        visit_sorted(&events.sorted, index, |event: Event| {
            let is_collective = event.category == Category::Communication;
            let collective = if is_collective { collectives.by_id(event.slice_id)? } else { None };
            let node =
                replay.add(&event, collective.and_then(|own| own.wait_dur).unwrap_or(0), &mut context)?;
            if let Some(node) = node
                && collective.is_some_and(|own| own.last_slice_id == Some(own.slice_id))
            {
                last_kernels.insert(event.slice_id, (index, node));
            }
            Ok(())
        })?;
        let (replayed, last_node) = replay.finish(&mut context)?;
        gains.add(steps, index, &replayed);
        run_times.extend(last_node.map(|node| (times, (index, node))));
    }

    let are_coupled = !last_kernels.is_empty();
    let span = events
        .outlines
        .iter()
        .filter_map(|outline| outline.work_times.as_ref())
        .map(|own| own.end - own.start)
        .max();
    straggler::mark(steps, span.unwrap_or(0), if are_coupled { Some(gains.own_times()) } else { None });
    let gains = extension.add_table(gains.finish(steps, are_coupled).iter().map(Row::to_cells));
    // Ranks that share no collective may be runs at different times, of which the longest is the one that matters.
    let decisive = |times: &Range<i64>| if are_coupled { times.end } else { times.end - times.start };
    let Some((mut times, last)) = run_times.iter().max_by_key(|(times, _)| decisive(times)).cloned() else {
        return Ok(ReplayTables { gains, ..ReplayTables::default() });
    };
    if are_coupled {
        let overlapping = run_times.iter().filter(|(own, _)| own.end > times.start);
        times.start = overlapping.map(|(own, _)| own.start).min().unwrap_or(times.start);
    }
    let graph = Graph { capture, steps, nodes: context.nodes.finish()?, collectives, last_kernels };
    let (path, path_stretches, path_totals) = graph.write_path(last, times, extension, scratch)?;
    Ok(ReplayTables { path, path_stretches, path_totals, gains })
}
