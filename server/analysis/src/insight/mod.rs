//! Answers the questions of the viewer's panels. Each answer is exact, and takes memory by the capture's
//! names rather than by its events.

mod counters;
mod draws;
mod idle;
mod log;
mod names;
mod overview;
mod part;
mod quantile;
mod ranges;
mod search;
mod stacks;
mod standing;
mod tree;

pub use counters::counters;
pub use draws::{draws, scatter};
pub use idle::idleness;
pub use log::log_page;
pub use names::name_table;
pub use overview::overview;
pub use ranges::ranges;
pub use search::{find_match, matches};
pub use stacks::stacks;
pub use standing::standing;

use serde_json::to_string as json;
use tracedock_capture::{Capture, IndexError, Pattern, PatternError};
use tracedock_shared::insight::Question;

#[derive(Debug, thiserror::Error)]
pub enum InsightError {
    #[error(transparent)]
    Pattern(#[from] PatternError),
    #[error(transparent)]
    Index(#[from] IndexError),
    #[error("the answer cannot be written: {0}")]
    Json(#[from] serde_json::Error),
}

/// As JSON.
pub fn answer(capture: &Capture, question: &Question) -> Result<String, InsightError> {
    Ok(match question {
        Question::Overview(range) => json(&overview(capture, *range)?),
        Question::Idle(range) => json(&idleness(capture, *range)?),
        Question::Ranges(range) => json(&ranges(capture, *range)?),
        Question::Stacks(scope) => json(&stacks(capture, scope)?),
        Question::Names { scope, kind, pattern, limit } => {
            json(&name_table(capture, scope, kind.as_deref(), &Pattern::new(pattern)?, *limit)?)
        }
        Question::Standing(event) => json(&standing(capture, event)?),
        Question::Search(pattern) => json(&matches(capture, &Pattern::new(pattern)?)?),
        Question::Match { pattern, event, ts, is_forwards } => {
            json(&find_match(capture, &Pattern::new(pattern)?, event.as_ref(), ts.0, *is_forwards)?)
        }
        Question::Counters(scope) => json(&counters(capture, scope)?),
        Question::Draws { counters, sort, descends, limit } => {
            json(&draws(capture, counters, *sort, *descends, *limit)?)
        }
        Question::Log { pattern, target, page } => {
            json(&log_page(capture, &Pattern::new(pattern)?, target.as_ref(), *page)?)
        }
        Question::Ranks => json(&crate::compare::ranks(capture)?),
        Question::Scatter { x, y } => json(&scatter(capture, x, y)?),
    }?)
}
