//! Draws the program, the name scopes and the instruction that a queue's work comes from, as spans over that work.

use super::events::{Decoded, Origin};
use std::ops::Range;
use tracedock_capture::{CaptureBuilder, Event, Role, SliceKind, StringId, TrackId};

const MAX_DEPTH: usize = 64;

/// Tells one piece of a program's work from the others: its name, its instruction and its node in a graph.
type WorkId = (Option<StringId>, Option<StringId>, Option<i64>);

pub struct Scopes {
    track: TrackId,
    /// The outermost first.
    open: Vec<StringId>,
    /// The work with which the outermost began. When it comes again, the program is running again.
    first_work: WorkId,
    last_span: Range<i64>,
}

fn path_of(origin: &Origin, builder: &mut CaptureBuilder) -> Vec<StringId> {
    let text_of = |id: Option<StringId>| id.map_or("", |id| builder.string(id));
    // An operator's node comes before the colon. Compiled programs all have the node `XlaModule`.
    let node = text_of(origin.framework_operator).split(':').next().filter(|node| *node != "XlaModule");
    let scope = if origin.scope.is_some() { text_of(origin.scope) } else { node.unwrap_or("") }.to_owned();
    let scopes = scope.split('/').filter(|name| !name.is_empty()).take(MAX_DEPTH);
    origin
        .module
        .into_iter()
        .chain(scopes.map(|name| builder.intern(name)))
        .chain(origin.instruction)
        .collect()
}

impl Scopes {
    pub fn new(track: TrackId) -> Self {
        Self { track, open: Vec::new(), first_work: WorkId::default(), last_span: 0..0 }
    }

    pub fn add(&mut self, work: &Decoded, builder: &mut CaptureBuilder) {
        let path = path_of(&work.origin, builder);
        let id = (work.name, work.origin.instruction, work.origin.graph_node);
        let shared = if id == self.first_work || work.span.start < self.last_span.start {
            0
        } else {
            self.open.iter().zip(&path).take_while(|(open, name)| open == name).count()
        };
        self.close_from(shared, builder);
        if shared == 0 {
            self.first_work = id;
        }
        // Kernels of one stream may overlap a little, and their scopes must not.
        let follows = work.span.start >= self.last_span.start;
        let start = if follows { work.span.start.max(self.last_span.end) } else { work.span.start };
        for name in &path[shared..] {
            builder.begin(self.track, start, annotation(*name));
            self.open.push(*name);
        }
        self.last_span = work.span.start..work.span.end.max(start);
    }

    pub fn finish(mut self, builder: &mut CaptureBuilder) {
        self.close_from(0, builder);
    }

    fn close_from(&mut self, depth: usize, builder: &mut CaptureBuilder) {
        for name in self.open.drain(depth..).rev() {
            builder.end(self.track, self.last_span.end, annotation(name));
        }
    }
}

fn annotation(name: StringId) -> Event {
    Event { role: Role::Annotation, ..Event::new(name, SliceKind::Other) }
}
