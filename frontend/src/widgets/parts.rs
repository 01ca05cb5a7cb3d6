//! A bar that shows the parts of a whole.

use leptos::prelude::*;
use std::borrow::Cow;
use tracedock_shared::units;

#[derive(Clone)]
pub struct Part {
    pub title: Cow<'static, str>,
    /// A variable of the style sheet.
    pub color: &'static str,
    pub amount: i64,
}

pub fn swatch(color: &'static str) -> AnyView {
    view! { <span class="swatch" style:background=format!("var({color})")/> }.into_any()
}

fn whole(parts: &[Part]) -> i64 {
    parts.iter().fold(0, |sum, part| sum.saturating_add(part.amount))
}

fn with_share(part: &Part, whole: i64) -> String {
    format!("{} {}", part.title, units::share(part.amount, whole))
}

/// Such as `Kernels 80.0%, Copies 20.0%`.
pub fn describe(parts: &[Part]) -> String {
    let whole = whole(parts);
    let present = parts.iter().filter(|part| part.amount > 0);
    present.map(|part| with_share(part, whole)).collect::<Vec<_>>().join(", ")
}

pub fn bar(parts: &[Part]) -> AnyView {
    let whole = whole(parts);
    if whole <= 0 {
        return ().into_any();
    }
    let piece = |part: &Part| {
        let width = format!("{:.2}%", 100.0 * part.amount as f64 / whole as f64);
        view! { <span style:width=width style:background=format!("var({})", part.color) title=with_share(part, whole)/> }
    };
    let pieces = parts.iter().filter(|part| part.amount > 0).map(piece).collect_view();
    view! { <span class="parts" role="img" aria-label=describe(parts)>{pieces}</span> }.into_any()
}

/// Names the parts that are large enough to be seen in the bar, the largest first.
pub fn legend(parts: &[Part]) -> AnyView {
    let whole = whole(parts);
    let mut visible: Vec<_> = parts.iter().filter(|part| part.amount > whole / 200).collect();
    visible.sort_by_key(|part| std::cmp::Reverse(part.amount));
    let entry = |part: &Part| view! { <span>{swatch(part.color)}{with_share(part, whole)}</span> };
    view! { <p class="legend">{visible.into_iter().map(entry).collect_view()}</p> }.into_any()
}
