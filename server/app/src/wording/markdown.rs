//! Markdown in which users' text stays text.

pub use tracedock_shared::markdown::{escaped, linked, with_commands};
use tracedock_shared::report::Verdict;

pub fn verdict(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Pass => "✅ Pass",
        Verdict::Warn => "⚠️ Warning",
        Verdict::Fail => "❌ Fail",
    }
}
