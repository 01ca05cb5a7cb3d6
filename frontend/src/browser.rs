//! Small services of the browser.

use leptos::ev::EventDescriptor;
use leptos::prelude::*;
use wasm_bindgen::prelude::*;
use web_sys::{
    Blob, CanvasRenderingContext2d, Element, Event, File, FileList, HtmlAnchorElement, HtmlCanvasElement,
    ResizeObserver, Url,
};

/// Runs a task that ends, at its next `await`, when the current component is removed.
pub fn spawn(task: impl Future<Output = ()> + 'static) {
    leptos::task::spawn_local_scoped_with_cancellation(task);
}

/// An effect that can leave early with `?`.
pub fn effect<T>(run: impl Fn() -> Option<T> + 'static) {
    Effect::new(move || drop(run()));
}

/// Listens on the window for as long as the current component lives.
pub fn listen<E: EventDescriptor<EventType: JsCast> + 'static>(
    event: E,
    handler: impl Fn(E::EventType) + 'static,
) {
    let listener = window_event_listener(event, handler);
    on_cleanup(move || listener.remove());
}

/// Calls `handler` now, and whenever the element's size changes, for as long as the current effect lives.
pub fn observe_size(element: &Element, handler: impl Fn() + 'static) {
    struct Observing(
        ResizeObserver,
        #[expect(dead_code, reason = "kept alive for the observer")] Closure<dyn Fn()>,
    );

    impl Drop for Observing {
        fn drop(&mut self) {
            self.0.disconnect();
        }
    }

    handler();
    let callback = Closure::<dyn Fn()>::new(handler);
    if let Ok(observer) = ResizeObserver::new(callback.as_ref().unchecked_ref()) {
        observer.observe(element);
        StoredValue::new_local(Observing(observer, callback));
    }
}

pub fn context_of(canvas: &HtmlCanvasElement) -> Option<CanvasRenderingContext2d> {
    canvas.get_context("2d").ok()??.dyn_into().ok()
}

/// Gives the canvas a pixel for each of the screen's, and a context that draws in CSS pixels.
pub fn hidpi_context(
    canvas: &HtmlCanvasElement,
    width: f64,
    height: f64,
) -> Option<CanvasRenderingContext2d> {
    let scale = window().device_pixel_ratio();
    let pixels = ((width * scale).round() as u32, (height * scale).round() as u32);
    if (canvas.width(), canvas.height()) != pixels {
        canvas.set_width(pixels.0);
        canvas.set_height(pixels.1);
    }
    if pixels.0 == 0 {
        return None;
    }
    let context = context_of(canvas)?;
    context.set_transform(scale, 0.0, 0.0, scale, 0.0, 0.0).ok().map(|()| context)
}

pub fn is_within(event: &Event, selector: &str) -> bool {
    let target = event.target().and_then(|target| target.dyn_into::<Element>().ok());
    target.and_then(|target| target.closest(selector).ok()?).is_some()
}

pub fn capture_pointer(event: &web_sys::PointerEvent) {
    let _ = event_target::<Element>(event).set_pointer_capture(event.pointer_id());
}

pub fn has_captured(event: &web_sys::PointerEvent) -> bool {
    event_target::<Element>(event).has_pointer_capture(event.pointer_id())
}

/// Focuses an element, at the next frame if it is not in the page yet.
pub fn focus(selector: &'static str) {
    let focus = move || {
        let element = document().query_selector(selector).ok()??.dyn_into::<web_sys::HtmlElement>().ok()?;
        if let Some(input) = element.dyn_ref::<web_sys::HtmlInputElement>() {
            input.select();
        }
        element.focus().ok()
    };
    if focus().is_none() {
        request_animation_frame(move || _ = focus());
    }
}

pub fn read_local_storage(key: &str) -> Option<String> {
    window().local_storage().ok()??.get_item(key).ok()?
}

pub fn write_local_storage(key: &str, value: &str) -> Option<()> {
    window().local_storage().ok()??.set_item(key, value).ok()
}

/// If the browser denies access to the clipboard, the text is offered for copying by hand.
pub async fn copy(text: &str) -> bool {
    let is_copied =
        window().is_secure_context() && window().navigator().clipboard().write_text(text).await.is_ok();
    if !is_copied {
        let _ = window().prompt_with_message_and_default("Copy this:", text);
    }
    is_copied
}

/// Whether a key press belongs to a field rather than to the page.
pub fn is_typing(event: &Event) -> bool {
    is_within(event, "input:not([type=checkbox]), textarea, select, dialog")
}

/// Takes the focus from the field in which a key was pressed, so that keys act on the page again.
pub fn leave_field(key: &web_sys::KeyboardEvent) {
    key.prevent_default();
    key.stop_propagation();
    let _ = event_target::<web_sys::HtmlInputElement>(key).blur();
}

fn files_of(list: Option<FileList>) -> Vec<File> {
    list.iter().flat_map(|list| (0..list.length()).filter_map(|index| list.get(index))).collect()
}

/// The files chosen in an input, which is then cleared so that the same file can be chosen again.
pub fn take_files(event: &Event) -> Vec<File> {
    let input = event_target::<web_sys::HtmlInputElement>(event);
    let files = files_of(input.files());
    input.set_value("");
    files
}

pub fn download(name: &str, text: &str) -> Result<(), JsValue> {
    let link: HtmlAnchorElement = document().create_element("a")?.unchecked_into();
    let address =
        Url::create_object_url_with_blob(&Blob::new_with_str_sequence(&js_sys::Array::of1(&text.into()))?)?;
    link.set_href(&address);
    link.set_download(name);
    link.click();
    Url::revoke_object_url(&address)
}

pub fn confirm(prompt: &str) -> bool {
    window().confirm_with_message(prompt).unwrap_or(false)
}

pub fn set_title(subject: &str) {
    document().set_title(&format!("{subject} · tracedock"));
}

pub fn now_ms() -> f64 {
    js_sys::Date::now()
}

pub fn local_time(ms: i64) -> String {
    js_sys::Date::new(&(ms as f64).into()).to_locale_string("default", &JsValue::UNDEFINED).into()
}

/// `Dec 31, 2:05 PM`, or however the user's locale has it. Another year is named.
pub fn short_time(ms: i64) -> String {
    let time = js_sys::Date::new(&(ms as f64).into());
    let options = js_sys::Object::new();
    let set = |part: &str, style: &str| _ = js_sys::Reflect::set(&options, &part.into(), &style.into());
    for (part, style) in [("month", "short"), ("day", "numeric"), ("hour", "numeric"), ("minute", "2-digit")]
    {
        set(part, style);
    }
    if time.get_full_year() != js_sys::Date::new_0().get_full_year() {
        set("year", "numeric");
    }
    time.to_locale_string("default", &options).into()
}
