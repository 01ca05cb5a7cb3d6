//! The colours of canvases. All but the slices' come from the style sheet.

use leptos::prelude::*;
use tracedock_shared::color::PALETTE_SIZE;
use wasm_bindgen::prelude::*;

pub type Rgb = [u8; 3];

#[derive(Clone, PartialEq)]
pub struct Theme {
    pub ground: Rgb,
    pub band: Rgb,
    pub line: Rgb,
    pub grid: Rgb,
    pub text: Rgb,
    pub faint_text: Rgb,
    pub accent: Rgb,
    pub counter: Rgb,
    pub fail: Rgb,
    pub warn: Rgb,
    pub slices: Vec<Rgb>,
    /// On any of `slices`.
    pub slice_text: Rgb,
}

pub fn css([r, g, b]: Rgb, opacity: f64) -> String {
    format!("rgb({r} {g} {b} / {opacity})")
}

fn rgb_from_hsl(hue: f64, saturation: f64, lightness: f64) -> Rgb {
    [0.0, 8.0, 4.0].map(|phase| {
        let sector = (phase + hue / 30.0) % 12.0;
        let swing =
            saturation * lightness.min(1.0 - lightness) * (sector - 3.0).min(9.0 - sector).clamp(-1.0, 1.0);
        (255.0 * (lightness - swing)).round() as u8
    })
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
        let is_dark = color("--ground")[0] < 128;
        let slice = |index: u8| {
            let (hue, shade) = (f64::from(index) * 360.0 / f64::from(PALETTE_SIZE), f64::from(index % 2));
            // Blues look darker than other hues of one lightness.
            let lift = 0.07 * shade + 0.09 * (hue - 250.0).to_radians().cos().max(0.0);
            if is_dark { rgb_from_hsl(hue, 0.42, 0.54 + lift) } else { rgb_from_hsl(hue, 0.56, 0.63 + lift) }
        };
        Self {
            ground: color("--ground"),
            band: color("--band"),
            line: color("--line"),
            grid: color("--grid"),
            text: color("--text"),
            faint_text: color("--faint-text"),
            accent: color("--accent"),
            counter: color("--counter"),
            fail: color("--fail"),
            warn: color("--warn"),
            slices: (0..PALETTE_SIZE).map(slice).collect(),
            slice_text: [0x0b, 0x0e, 0x13],
        }
    }
}
