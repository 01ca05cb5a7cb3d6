//! Sends files straight from the disk. `fetch` tells nothing of its progress, so this uses `XMLHttpRequest`.

use crate::api::{self, Answer};
use crate::router::Router;
use crate::widgets::{Remote, alert};
use leptos::{prelude::*, task::spawn_local};
use tracedock_shared::api::{Capture, CaptureList};
use tracedock_shared::units;
use wasm_bindgen::prelude::*;
use web_sys::{File, ProgressEvent, XmlHttpRequest};

#[derive(Clone)]
struct Transfer {
    file: File,
    sent: ArcRwSignal<f64>,
    failure: ArcRwSignal<Option<String>>,
}

#[derive(Clone, Copy)]
pub struct Uploads {
    transfers: RwSignal<Vec<Transfer>, LocalStorage>,
    router: Router,
    list: Remote<CaptureList>,
}

async fn send(transfer: &Transfer) -> Result<Answer<Capture>, JsValue> {
    let (request, sent) = (XmlHttpRequest::new()?, transfer.sent.clone());
    request.open("POST", &format!("{}/captures?name={}", api::BASE, api::encoded(&transfer.file.name())))?;
    request.set_request_header("Content-Type", "application/octet-stream")?;
    let on_progress =
        Closure::<dyn Fn(ProgressEvent)>::new(move |progress: ProgressEvent| sent.set(progress.loaded()));
    request.upload()?.set_onprogress(Some(on_progress.as_ref().unchecked_ref()));
    let ended = js_sys::Promise::new(&mut |resolve, _| request.set_onloadend(Some(&resolve)));
    request.send_with_opt_blob(Some(&transfer.file))?;
    ended.await?;
    let answer = request.response_text()?.unwrap_or_default();
    let unsent = || {
        api::problem(
            "It could not be sent. Check that the server is running; pack a folder as zip or tar first.",
        )
    };
    Ok(serde_json::from_str(&answer).map_err(|_| serde_json::from_str(&answer).unwrap_or_else(|_| unsent())))
}

impl Uploads {
    pub fn new(router: Router, list: Remote<CaptureList>) -> Self {
        Self { transfers: RwSignal::new_local(Vec::new()), router, list }
    }

    /// A file that is sent alone is opened as soon as it has arrived.
    pub fn send(self, files: Vec<File>) {
        let is_alone = files.len() == 1 && self.transfers.with_untracked(Vec::is_empty);
        for file in files {
            let transfer = Transfer { file, sent: ArcRwSignal::new(0.0), failure: ArcRwSignal::new(None) };
            self.transfers.update(|transfers| transfers.push(transfer.clone()));
            spawn_local(async move {
                match send(&transfer).await.unwrap_or_else(|_| Err(api::unreachable())) {
                    // The user may have left the library meanwhile.
                    Ok(_) if self.transfers.is_disposed() => {}
                    Ok(capture) if is_alone && self.transfers.with_untracked(Vec::len) == 1 => {
                        self.router.navigate(&format!("/c/{}", capture.id))
                    }
                    Ok(_) => self.forget(&transfer.file),
                    Err(problem) => transfer.failure.set(Some(problem.detail)),
                }
            });
        }
    }

    fn forget(self, file: &File) {
        self.transfers.update(|transfers| transfers.retain(|transfer| transfer.file != *file));
        self.list.reload();
    }

    fn row(self, Transfer { file, sent, failure }: Transfer) -> AnyView {
        let (name, size) = (file.name(), file.size());
        if let Some(reason) = failure.get() {
            return alert(format!("{name}: {reason}"), move || {
                self.forget(&file);
                self.send(vec![file.clone()]);
            });
        }
        let sent = Signal::<f64>::from(sent);
        view! {
            <label class="transfer">
                <span class="name">{name}</span>
                <progress max=size.max(1.0) value=move || sent.get()/>
                <span>{move || format!("{} of {}", units::size(sent.get()), units::size(size))}</span>
            </label>
        }
        .into_any()
    }

    pub fn view(self) -> impl IntoView {
        move || self.transfers.get().into_iter().map(|transfer| self.row(transfer)).collect_view()
    }
}
