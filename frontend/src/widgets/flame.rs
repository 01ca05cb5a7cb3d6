//! A flame graph, whose blocks are buttons.

use super::flame_layout::{Block, ROW_PX};
use leptos::prelude::*;
use tracedock_shared::text::shortened;

/// A narrower block has no room for a letter.
const MIN_LABELLED_SHARE: f64 = 0.015;

/// What one block says and how it looks.
pub struct Face {
    pub text: String,
    /// For the tooltip and for screen readers.
    pub description: String,
    /// A CSS colour.
    pub background: String,
}

/// `face` and `choose` are given the index of a block's node.
pub fn flame_graph(
    name: &'static str,
    class: &'static str,
    blocks: &[Block],
    face: impl Fn(usize) -> Face,
    choose: Callback<usize>,
) -> AnyView {
    let button = |&(index, row, left, width): &Block| {
        let Face { text, description, background } = face(index);
        view! {
            <button
                title=description.clone()
                aria-label=description
                style:top=format!("{}px", row * ROW_PX)
                style:left=format!("{}%", 100.0 * left)
                style:width=format!("{}%", 100.0 * width)
                style:background=background
                on:click=move |_| choose.run(index)
            >
                {(width > MIN_LABELLED_SHARE).then(|| shortened(&text, 200).into_owned())}
            </button>
        }
    };
    let height = format!("{}px", ROW_PX * blocks.iter().map(|block| block.1 + 1).max().unwrap_or(0));
    view! { <div class=class role="group" aria-label=name style:height=height>{blocks.iter().map(button).collect_view()}</div> }
        .into_any()
}
