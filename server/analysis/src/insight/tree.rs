//! Adds slices up by their path of names.

use super::scoped::overlap;
use crate::timeline::Labels;
use foldhash::HashMap;
use std::cmp::Reverse;
use std::ops::Range;
use tracedock_capture::{Capture, Result, Slice, SliceKind, StringId, TrackId};
use tracedock_derive::{Derived, family};
use tracedock_shared::color::color_of_name;
use tracedock_shared::insight::{Label, Node, Tree};

const MAX_NODES: usize = 5000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Name {
    Of(Option<StringId>, SliceKind),
    /// All of `ProfilerStep#N`, or whatever the program repeats.
    Step,
    /// A slice that never ended. Its duration is unknown, so it has only the time of the ended slices inside it.
    NeverEnded(Option<StringId>, SliceKind),
    /// Holds the GPU work that was launched under no marker.
    Unattributed,
    /// Holds the slices of GPU tracks, so that they are not added to host slices of the same name.
    OnGpu,
}

pub struct Branch {
    pub name: Name,
    pub node: Node,
    longest: Option<(Slice, Option<i64>)>,
}

impl Branch {
    fn is_empty(&self) -> bool {
        let Node { count, host, gpu, backward, .. } = self.node;
        count == 0 && host == 0 && gpu == 0 && backward == 0
    }

    /// A row leads to the slice that launched the longest work or, with no work, is the longest itself.
    pub fn keep_longest(&mut self, slice: &Slice, work_dur: Option<i64>) {
        if self.longest.is_none_or(|(longest, known)| (work_dur, slice.dur) > (known, longest.dur)) {
            self.longest = Some((*slice, work_dur));
        }
    }
}

/// Visits the slices that a track has in `times`, each with what `visit` returned for the one around it. Instants have no time.
pub fn walk<T: Copy>(
    capture: &Capture,
    track: TrackId,
    times: &Range<i64>,
    outermost: T,
    mut visit: impl FnMut(T, &Slice) -> Result<T>,
) -> Result<()> {
    let manifest = capture.manifest();
    let mut slices = capture.slices();
    let lanes = manifest.track(track).lanes.clone();
    let mut rows =
        lanes.clone().map(|lane| slices.rows_touching(lane, times.clone())).collect::<Result<Vec<_>>>()?;
    for root in (0..lanes.len()).filter(|lane| manifest.lanes_of(track)[*lane].depth == 0) {
        // With the end of each slice around the next one.
        let mut open: Vec<(T, i64)> = Vec::new();
        loop {
            let lane = root + open.len();
            let is_in_stack =
                manifest.lanes_of(track).get(lane).is_some_and(|own| own.depth as usize == open.len());
            let next = rows.get(lane).filter(|rows| is_in_stack && !rows.is_empty());
            let next = next.map(|rows| slices.at(lanes.start + lane, rows.start)).transpose()?;
            match next.filter(|slice| open.last().is_none_or(|(_, end)| slice.ts < *end)) {
                Some(slice) => {
                    rows[lane].start += 1;
                    if overlap(&slice, times) > 0 {
                        let outer = open.last().map_or(outermost, |(outer, _)| *outer);
                        open.push((visit(outer, &slice)?, slice.end()));
                    }
                }
                None if open.pop().is_some() => {}
                None => break,
            }
        }
    }
    Ok(())
}

pub struct TreeBuilder<'a> {
    capture: &'a Capture,
    pub branches: Vec<Branch>,
    by_path: HashMap<(Option<usize>, Name), usize>,
    step_family: Option<String>,
}

impl<'a> TreeBuilder<'a> {
    pub fn new(capture: &'a Capture) -> Result<Self> {
        Ok(Self {
            capture,
            branches: Vec::new(),
            by_path: HashMap::default(),
            step_family: Derived::of(capture)?.step_name().map(str::to_owned),
        })
    }

    pub fn branch(&mut self, parent: Option<usize>, name: Name) -> usize {
        *self.by_path.entry((parent, name)).or_insert_with(|| {
            self.branches.push(Branch { name, node: Node { parent, ..Node::default() }, longest: None });
            self.branches.len() - 1
        })
    }

    pub fn name_of(&self, slice: &Slice) -> Result<Name> {
        if slice.unended {
            return Ok(Name::NeverEnded(slice.name, slice.kind));
        }
        let is_step = slice.kind == SliceKind::Marker
            && self.step_family.as_deref() == Some(family(self.capture.name(slice.name)?, slice.role));
        Ok(if is_step { Name::Step } else { Name::Of(slice.name, slice.kind) })
    }

    pub fn branch_for(&mut self, parent: Option<usize>, slice: &Slice) -> Result<usize> {
        Ok(self.branch(parent, self.name_of(slice)?))
    }

    pub fn has_branch(&self, parent: Option<usize>, name: Name) -> bool {
        self.by_path.contains_key(&(parent, name))
    }

    /// Adds the part of a slice that lies in `times`, as host time. Returns its branch.
    pub fn add_slice(&mut self, parent: Option<usize>, slice: &Slice, times: &Range<i64>) -> Result<usize> {
        let index = self.branch_for(parent, slice)?;
        let branch = &mut self.branches[index];
        if !slice.unended {
            branch.node.count += 1;
            branch.node.host = branch.node.host.saturating_add(overlap(slice, times));
        }
        branch.keep_longest(slice, None);
        Ok(index)
    }

    pub fn add_track(&mut self, parent: Option<usize>, track: TrackId, times: &Range<i64>) -> Result<()> {
        walk(self.capture, track, times, parent, |outer, slice| {
            Ok(Some(self.add_slice(outer, slice, times)?))
        })
    }

    fn label(&self, name: Name) -> Result<Label> {
        let text = match name {
            Name::Of(name, kind) => return self.capture.label(name, kind),
            Name::NeverEnded(name, kind) => {
                let label = self.capture.label(name, kind)?;
                return Ok(Label { text: format!("{} (never ended)", label.text), ..label });
            }
            Name::OnGpu => "(on the GPU)",
            Name::Step => self.step_family.as_deref().unwrap_or(""),
            Name::Unattributed => "(unattributed)",
        };
        Ok(Label { text: text.to_owned(), whole: None, color: color_of_name(text) })
    }

    /// Adds each node's GPU time to its parents', and its host time to those that have none of their own.
    fn add_up(&mut self) {
        for index in (0..self.branches.len()).rev() {
            let Node { parent, host, gpu, backward, .. } = self.branches[index].node;
            let Some(parent) = parent else { continue };
            let Branch { name, node, .. } = &mut self.branches[parent];
            node.gpu = node.gpu.saturating_add(gpu);
            node.backward = node.backward.saturating_add(backward);
            if matches!(name, Name::NeverEnded(..) | Name::OnGpu) {
                node.host = node.host.saturating_add(host);
            }
        }
    }

    /// Keeps the largest nodes.
    pub fn finish(mut self) -> Result<Tree> {
        self.add_up();
        let mut kept: Vec<_> =
            (0..self.branches.len()).filter(|index| !self.branches[*index].is_empty()).collect();
        let node_count = kept.len();
        kept.sort_by_key(|index| {
            let node = &self.branches[*index].node;
            Reverse(node.host.saturating_add(node.gpu).saturating_add(node.backward))
        });
        kept.truncate(MAX_NODES);
        kept.sort_unstable();
        let mut tree = Tree::default();
        let mut places = HashMap::default();
        let mut labels = HashMap::default();
        let mut slices = self.capture.slices();
        for index in kept {
            let Branch { name, node, longest } = &self.branches[index];
            let parent = node.parent.and_then(|parent| places.get(&parent).copied());
            if parent.is_none() && node.parent.is_some() {
                continue;
            }
            let label = *labels.entry(*name).or_insert(tree.labels.len());
            if label == tree.labels.len() {
                tree.labels.push(self.label(*name)?);
            }
            places.insert(index, tree.nodes.len());
            let place = longest.map(|(slice, _)| slices.place(slice)).transpose()?;
            tree.nodes.push(Node { parent, label, place, ..node.clone() });
        }
        Ok(Tree { omitted: node_count - tree.nodes.len(), ..tree })
    }
}
