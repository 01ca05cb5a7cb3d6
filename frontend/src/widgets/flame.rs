//! A flame graph, whose blocks are buttons.

use super::flame_layout::{Block, ROW_PX};
use super::markdown::{copy_button, with_link};
use super::name::{owned_parts, parted};
use leptos::prelude::*;
use tracedock_shared::markdown::escaped;

/// A narrower block has no room for a letter.
const MIN_LABELLED_SHARE: f64 = 0.015;

/// A narrower block is left out of the Markdown.
const MIN_LISTED_SHARE: f64 = 0.05;

/// What one block says and how it looks.
pub struct Face {
    pub text: String,
    /// For the tooltip and for screen readers.
    pub description: String,
    /// A CSS colour.
    pub background: String,
}

/// A nested list of the wide blocks.
fn to_markdown(blocks: &[Block], faces: &[Face]) -> String {
    let mut wide: Vec<_> =
        blocks.iter().zip(faces).filter(|(block, _)| block.3 >= MIN_LISTED_SHARE).collect();
    wide.sort_by(|(a, _), (b, _)| a.2.total_cmp(&b.2).then(a.1.cmp(&b.1)));
    let item = |(block, face): (&Block, &Face)| {
        format!("{}- **{:.0}%** {}\n", "  ".repeat(block.1), 100.0 * block.3, escaped(&face.description))
    };
    wide.into_iter().map(item).collect()
}

/// `face` and `choose` are given the index of a block's node.
pub fn flame_graph(
    name: &'static str,
    class: &'static str,
    blocks: &[Block],
    face: impl Fn(usize) -> Face,
    choose: Callback<usize>,
) -> AnyView {
    let faces: Vec<_> = blocks.iter().map(|block| face(block.0)).collect();
    let names = owned_parts(&faces.iter().map(|face| face.text.as_str()).collect::<Vec<_>>());
    let list = to_markdown(blocks, &faces);
    let button = |((&(index, row, left, width), face), name): ((&Block, Face), Vec<String>)| {
        let Face { description, background, .. } = face;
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
                {(width > MIN_LABELLED_SHARE).then(|| parted(&name))}
            </button>
        }
    };
    let height = format!("{}px", ROW_PX * blocks.iter().map(|block| block.1 + 1).max().unwrap_or(0));
    view! {
        <div class=class role="group" aria-label=name style:height=height>{blocks.iter().zip(faces).zip(names).map(button).collect_view()}</div>
        <p class="toolbar table-tools">{copy_button("the graph", Callback::new(move |()| with_link(&list, None)))}</p>
    }
    .into_any()
}
