//! Replies to the requests of the viewer's panels. Each reply is exact. Its memory grows with the number of
//! names, shapes and collectives in the capture, not with the number of events.

mod collectives;
mod counters;
mod critical_path;
mod distributions;
mod draws;
mod frame;
mod frames;
mod idle;
mod kernels;
mod log;
mod measured;
mod memory;
mod names;
mod operators;
mod overview;
mod path_reader;
mod path_weights;
mod quantile;
mod ranges;
mod ranks;
mod scoped;
mod search;
mod series;
mod shards;
mod slice_stats;
mod stack_samples;
mod stacks;
mod steps;
mod tree;

pub use counters::counters;
pub use critical_path::{critical_path, path_marks, path_parts};
pub use draws::draw_costs;
pub use frame::frame_details;
pub use frames::frames;
pub use idle::idleness;
pub use kernels::kernels;
pub use log::log_page;
pub use measured::{draws, scatter};
pub use memory::memory;
pub use names::name_table;
pub use operators::operators;
pub use overview::overview;
pub use ranges::ranges;
pub use ranks::rank_report;
pub use search::{find_match, matches};
pub use series::{derived_tracks, extents};
pub use slice_stats::slice_stats;
pub use stack_samples::stack_samples;
pub use stacks::stacks;
pub(crate) use steps::number_of as step_number;
pub use steps::ranks;

use crate::timeline::{Pattern, PatternError};
use tracedock_capture::{Capture, IndexError};
use tracedock_shared::request::{AnyRequest, Request};

#[derive(Debug, thiserror::Error)]
pub enum InsightError {
    #[error(transparent)]
    Pattern(#[from] PatternError),
    #[error(transparent)]
    Index(#[from] IndexError),
    #[error("the reply cannot be encoded: {0}")]
    Json(#[from] serde_json::Error),
}

/// Returns the reply as JSON.
pub fn reply(capture: &Capture, request: &AnyRequest) -> Result<String, InsightError> {
    match request {
        AnyRequest::Overview(request) => encode(request, overview(capture, request.range)?),
        AnyRequest::Idle(request) => encode(request, idleness(capture, request.range)?),
        AnyRequest::Steps(request) => encode(request, ranks(capture)?),
        AnyRequest::Ranges(request) => encode(request, ranges(capture, &request.scope)?),
        AnyRequest::Stacks(request) => encode(request, stacks(capture, &request.scope)?),
        AnyRequest::StackSamples(request) => {
            encode(request, stack_samples(capture, &request.scope, request.is_bottom_up)?)
        }
        AnyRequest::Names(request) => {
            let pattern = Pattern::new(&request.pattern)?;
            let kind = request.kind.as_deref();
            encode(request, name_table(capture, &request.scope, kind, &pattern, request.limit)?)
        }
        AnyRequest::SliceStats(request) => encode(request, slice_stats(capture, &request.slice)?),
        AnyRequest::Search(request) => encode(request, matches(capture, &Pattern::new(&request.pattern)?)?),
        AnyRequest::NextMatch(request) => {
            let pattern = Pattern::new(&request.pattern)?;
            let event = request.event.as_ref();
            encode(request, find_match(capture, &pattern, event, request.ts.0, request.is_forwards)?)
        }
        AnyRequest::Counters(request) => {
            encode(request, counters(capture, &request.scope, &request.formulas)?)
        }
        AnyRequest::DerivedCounters(request) => encode(request, derived_tracks(capture, &request.counters)?),
        AnyRequest::Formula(request) => {
            encode(request, extents(capture, &request.source, &request.span, request.columns)?)
        }
        AnyRequest::Kernels(request) => encode(request, kernels(capture, request.limit, request.has_points)?),
        AnyRequest::DrawCosts(request) => encode(request, draw_costs(capture, request.limit)?),
        AnyRequest::Frames(request) => {
            encode(request, frames(capture, request.range, &request.app, request.limit)?)
        }
        AnyRequest::Frame(request) => {
            encode(request, frame_details(capture, [request.event.as_ref(), request.otherwise.as_ref()])?)
        }
        AnyRequest::Draws(request) => {
            encode(request, draws(capture, &request.counters, request.sort, request.descends, request.limit)?)
        }
        AnyRequest::Scatter(request) => encode(request, scatter(capture, &request.x, &request.y)?),
        AnyRequest::Operators(request) => {
            encode(request, operators(capture, request.range, request.is_by_name)?)
        }
        AnyRequest::Ranks(request) => encode(request, rank_report(capture, request.range)?),
        AnyRequest::Memory(request) => encode(request, memory(capture, request.range, &request.device)?),
        AnyRequest::CriticalPath(request) => encode(request, critical_path(capture, request.range)?),
        AnyRequest::PathParts(request) => encode(request, path_parts(capture, request.range)?),
        AnyRequest::PathMarks(request) => {
            encode(request, path_marks(capture, request.range, request.resolution)?)
        }
        AnyRequest::Log(request) => {
            let pattern = Pattern::new(&request.pattern)?;
            encode(request, log_page(capture, &pattern, request.target.as_ref(), request.page)?)
        }
    }
}

/// Takes the request only for its type, so that a reply of the wrong type does not compile.
fn encode<R: Request>(_request: &R, reply: R::Reply) -> Result<String, InsightError> {
    Ok(serde_json::to_string(&reply)?)
}
