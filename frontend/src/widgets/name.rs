//! A name that, where it lacks room, gives up what it shares with its neighbours.

use leptos::prelude::*;
use tracedock_shared::names::fit;
use tracedock_shared::text::shortened;

/// A shorter name fits nearly everywhere.
const MIN_CHARS: usize = 24;
/// No screen shows more of a name than this.
const MAX_CHARS: usize = 300;
/// A shorter part would save nothing by an ellipsis.
const MIN_SHRINKING_CHARS: usize = 10;

/// `parts` are those of `names::parts`. The style sheet cuts the end off each.
pub fn parted(parts: &[String]) -> AnyView {
    let parts: Vec<_> = parts.iter().map(String::as_str).collect();
    if parts.len() < 2 || parts.concat().chars().count() < MIN_CHARS {
        return view! { <span class="plain">{fit(&parts, MAX_CHARS)}</span> }.into_any();
    }
    let part = |text: &&str| {
        view! { <span class:shrinks={text.chars().count() >= MIN_SHRINKING_CHARS}>{shortened(text, MAX_CHARS).into_owned()}</span> }
    };
    view! { <span class="parted">{parts.iter().map(part).collect_view()}</span> }.into_any()
}

/// `names::parts`, to be kept apart from the names.
pub fn owned_parts(names: &[&str]) -> Vec<Vec<String>> {
    let all = tracedock_shared::names::parts(names);
    all.into_iter().map(|parts| parts.into_iter().map(str::to_owned).collect()).collect()
}
