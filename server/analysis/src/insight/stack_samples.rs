//! Stack samples by their path of functions, for a flame graph.

use super::scoped::times_of;
use crate::timeline::{Labels, Titles, tracks_named};
use foldhash::{HashMap, HashSet};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;
use tracedock_capture::{Capture, Content, Result, Slice, StackId, StringId, TrackId, Unwinding};
use tracedock_shared::color::color_of_name;
use tracedock_shared::insight::{Label, Node, Scope, Tree};

const MAX_NODES: usize = 5000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Step {
    Thread(TrackId),
    /// Stands for the callers of a sample that has only its innermost frame, which would otherwise pass for a root.
    NotUnwound,
    NoStack,
    Function {
        name: Option<StringId>,
        module: Option<StringId>,
        has_symbol: bool,
    },
}

/// The samples of one thread that have one stack.
struct Path {
    steps: Vec<Step>,
    count: u64,
    first: Slice,
}

/// The samples of the threads that the scope's tracks belong to. If those have none, as with a GPU's tracks, all.
fn tracks_in(capture: &Capture, scope: &Scope) -> Vec<TrackId> {
    let manifest = capture.manifest();
    let named = tracks_named(capture, &scope.tracks).into_iter().map(|id| manifest.track(id));
    // Ranges lie above the GPUs, so a drag over a GPU's work often begins on them.
    let owners: HashSet<_> =
        named.filter(|track| !matches!(track.content, Content::Ranges(_))).map(|track| track.owner).collect();
    let own: Vec<_> =
        capture.stack_tracks().filter(|id| owners.contains(&manifest.track(*id).owner)).collect();
    if own.is_empty() { capture.stack_tracks().collect() } else { own }
}

/// Each path runs from the thread inwards.
fn paths(capture: &Capture, scope: &Scope) -> Result<Vec<Path>> {
    let mut slices = capture.slices();
    let mut stacks = capture.stacks();
    let mut paths = Vec::new();
    for track in tracks_in(capture, scope) {
        let mut counts = HashMap::<Option<StackId>, (u64, Slice)>::default();
        for lane in capture.manifest().track(track).lanes.clone() {
            let rows = slices.rows_starting(lane, times_of(scope.range))?;
            slices.for_each(lane, rows, |sample| {
                counts.entry(sample.sampled_stack()).or_insert((0, sample)).0 += 1;
                Ok(())
            })?;
        }
        for (stack, (count, first)) in counts {
            let mut steps = vec![Step::Thread(track)];
            match stack.map(|id| stacks.read(id)).transpose()? {
                None => steps.push(Step::NoStack),
                Some(stack) => {
                    if stack.unwinding == Unwinding::InnermostOnly {
                        steps.push(Step::NotUnwound);
                    }
                    steps.extend(stack.frames.iter().map(|own| Step::Function {
                        name: own.name,
                        module: own.frame.module,
                        has_symbol: own.frame.has_symbol(),
                    }));
                }
            }
            // A run of addresses in one module says no more than one of them.
            steps.dedup_by(|a, b| a == b && matches!(a, Step::Function { has_symbol: false, .. }));
            paths.push(Path { steps, count, first });
        }
    }
    Ok(paths)
}

fn label(capture: &Capture, step: Step) -> Result<Label> {
    let text = match step {
        Step::Function { name, module, has_symbol } => {
            let label = capture.function_label(name, has_symbol)?;
            let whole = match module {
                Some(module) if has_symbol => format!("{} in {}", label.whole(), capture.string(module)?),
                Some(module) => format!("Code with no symbols in {}", capture.string(module)?),
                None => return Ok(label),
            };
            return Ok(Label { whole: Some(whole), ..label });
        }
        Step::Thread(track) => capture.manifest().owner_title(capture.manifest().track(track).owner),
        Step::NotUnwound => "(callers not recorded)".to_owned(),
        Step::NoStack => "(no stack)".to_owned(),
    };
    Ok(Label { color: color_of_name(&text), text, whole: None })
}

/// A node that may yet be added: the paths that agree up to its level.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    count: u64,
    /// Of equal counts, the nodes nearer to the root come first.
    level: Reverse<usize>,
    paths: (usize, usize),
    parent: Option<usize>,
}

/// The nodes at `level` among sorted paths that agree above it.
fn children(
    paths: &[Path],
    within: Range<usize>,
    level: usize,
    parent: Option<usize>,
) -> impl Iterator<Item = Candidate> {
    let mut start = within.start;
    let groups = paths[within].chunk_by(move |a, b| a.steps.get(level) == b.steps.get(level));
    groups.filter_map(move |group| {
        let paths = (start, start + group.len());
        start = paths.1;
        group[0].steps.get(level)?;
        Some(Candidate {
            count: group.iter().map(|path| path.count).sum(),
            level: Reverse(level),
            paths,
            parent,
        })
    })
}

/// Only `count` is set in the nodes. Bottom-up, the roots are the functions that ran, and the children their callers.
pub fn stack_samples(capture: &Capture, scope: &Scope, is_bottom_up: bool) -> Result<Tree> {
    let mut paths = paths(capture, scope)?;
    if is_bottom_up {
        for path in &mut paths {
            path.steps.reverse();
        }
    }
    paths.sort_unstable_by(|a, b| a.steps.cmp(&b.steps));
    let mut tree = Tree::default();
    let mut labels = HashMap::default();
    let mut slices = capture.slices();
    let mut candidates: BinaryHeap<_> = children(&paths, 0..paths.len(), 0, None).collect();
    // Every root is kept, so that the roots add up to all samples.
    let limit = candidates.len() + MAX_NODES;
    while let Some(Candidate { count, level: Reverse(level), paths: (start, end), parent }) = candidates.pop()
    {
        if parent.is_some() && tree.nodes.len() >= limit {
            tree.omitted += 1;
            continue;
        }
        let step = paths[start].steps[level];
        let label_index = *labels.entry(step).or_insert(tree.labels.len());
        if label_index == tree.labels.len() {
            tree.labels.push(label(capture, step)?);
        }
        let first = paths[start..end].iter().map(|path| path.first).min_by_key(|sample| sample.ts);
        let place = first.map(|sample| slices.place(sample)).transpose()?;
        candidates.extend(children(&paths, start..end, level + 1, Some(tree.nodes.len())));
        tree.nodes.push(Node { parent, label: label_index, count, place, ..Node::default() });
    }
    Ok(tree)
}
