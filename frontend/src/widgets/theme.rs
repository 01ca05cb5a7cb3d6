//! The colours of canvases. All but the slices' come from the style sheet.

use leptos::prelude::*;
use tracedock_shared::color::{Rgb, SLICE_TEXT, palette};
use tracedock_shared::diagnosis::PathKind;
use wasm_bindgen::prelude::*;

#[derive(Clone, PartialEq)]
pub struct Theme {
    pub background: Rgb,
    pub band: Rgb,
    pub line: Rgb,
    pub grid: Rgb,
    pub text: Rgb,
    pub faint_text: Rgb,
    pub accent: Rgb,
    pub counter: Rgb,
    pub fail: Rgb,
    pub warn: Rgb,
    pub found: Rgb,
    pub gap: Rgb,
    /// For counters that are charted together.
    pub series: Vec<Rgb>,
    /// In the order of `PathKind`.
    pub path: Vec<Rgb>,
    pub slices: Vec<Rgb>,
    /// On any of `slices`.
    pub slice_text: Rgb,
}

pub fn css([r, g, b]: Rgb, opacity: f64) -> String {
    format!("rgb({r} {g} {b} / {opacity})")
}

/// A variable of the style sheet. The GPU's kinds have cool colours, and the host's have warm ones.
pub fn path_color(kind: PathKind) -> &'static str {
    match kind {
        PathKind::Compute => "--counter",
        PathKind::Communication => "--series-5",
        PathKind::Copy => "--series-3",
        PathKind::Queued => "--line",
        PathKind::Launching => "--series-2",
        PathKind::DataLoading => "--series-4",
        PathKind::Compiling => "--fail",
        PathKind::HostCode => "--found",
        PathKind::Profiler => "--series-6",
    }
}

thread_local! {
    static CURRENT: ArcRwSignal<Theme> = {
        let current = ArcRwSignal::new(Theme::read());
        let follower = current.clone();
        if let Ok(Some(scheme)) = window().match_media("(prefers-color-scheme: dark)") {
            let on_change = Closure::<dyn Fn()>::new(move || follower.set(Theme::read())).into_js_value();
            scheme.set_onchange(Some(on_change.unchecked_ref()));
            // The listener only fires while the query object lives.
            std::mem::forget(scheme);
        }
        current
    };
}

impl Theme {
    /// Follows the system between light and dark.
    pub fn current() -> Signal<Self> {
        CURRENT.with(Clone::clone).into()
    }

    pub fn slice(&self, color: u8) -> Rgb {
        self.slices[usize::from(color) % self.slices.len()]
    }

    fn read() -> Self {
        let style = document().document_element().and_then(|root| window().get_computed_style(&root).ok()?);
        let color = |name: &str| {
            let hex =
                style.as_ref().and_then(|style| style.get_property_value(name).ok()).unwrap_or_default();
            let [_, r, g, b] = u32::from_str_radix(hex.trim().trim_start_matches('#'), 16)
                .unwrap_or(0x80_8080)
                .to_be_bytes();
            [r, g, b]
        };
        let is_dark = color("--background")[0] < 128;
        Self {
            background: color("--background"),
            band: color("--band"),
            line: color("--line"),
            grid: color("--grid"),
            text: color("--text"),
            faint_text: color("--faint-text"),
            accent: color("--accent"),
            counter: color("--counter"),
            fail: color("--fail"),
            warn: color("--warn"),
            found: color("--found"),
            gap: color("--gap"),
            series: ["--counter", "--series-2", "--series-3", "--series-4", "--series-5", "--series-6"]
                .map(color)
                .into(),
            path: PathKind::ALL.map(path_color).map(color).into(),
            slices: palette(is_dark),
            slice_text: SLICE_TEXT,
        }
    }
}
