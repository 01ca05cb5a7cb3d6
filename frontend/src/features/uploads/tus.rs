//! Sends a file by the tus protocol, straight from the disk. `fetch` tells nothing of its progress, so this uses
//! `XMLHttpRequest`.

use crate::api;
use base64::prelude::*;
use gloo_timers::future::TimeoutFuture;
use leptos::prelude::*;
use std::hash::{DefaultHasher, Hasher};
use wasm_bindgen::prelude::*;
use web_sys::{Blob, File, ProgressEvent, XmlHttpRequest};

const CHUNK_BYTES: f64 = (16 << 20) as f64;
/// Halved down to this for a proxy that refuses large bodies.
const MIN_CHUNK_BYTES: f64 = (512 << 10) as f64;
const KEYED_BYTES: f64 = (1 << 20) as f64;
const PAUSES_MS: [u32; 7] = [500, 1000, 2000, 4000, 8000, 15_000, 15_000];
const CONFLICT: u16 = 409;
const TOO_LARGE: u16 = 413;
const BUSY: u16 = 429;
const DISK_FULL: u16 = 507;

async fn exchange(
    method: &str,
    path: &str,
    headers: &[(&str, String)],
    body: Option<Blob>,
    on_progress: impl Fn(f64) + 'static,
) -> Result<XmlHttpRequest, JsValue> {
    let request = XmlHttpRequest::new()?;
    request.open(method, &api::url(path))?;
    request.set_request_header("Tus-Resumable", "1.0.0")?;
    headers.iter().try_for_each(|(name, value)| request.set_request_header(name, value))?;
    let on_progress =
        Closure::<dyn Fn(ProgressEvent)>::new(move |progress: ProgressEvent| on_progress(progress.loaded()));
    request.upload()?.set_onprogress(Some(on_progress.as_ref().unchecked_ref()));
    let ended = js_sys::Promise::new(&mut |resolve, _| request.set_onloadend(Some(&resolve)));
    request.send_with_opt_blob(body.as_ref())?;
    ended.await?;
    Ok(request)
}

/// Returns the capture's id. The same file goes on where it stopped, even after the page was closed.
pub async fn send(file: &File, project: &str, sent: ArcRwSignal<f64>) -> api::Result<String> {
    let unreadable =
        |_| api::problem("The file cannot be read. If it has changed since it was chosen, choose it again.");
    // Archives give different files one name, size and time, so their ends are part of the key.
    let mut ends = DefaultHasher::new();
    for start in [0.0, (file.size() - KEYED_BYTES).max(0.0)] {
        let part = file.slice_with_f64_and_f64(start, start + KEYED_BYTES).map_err(unreadable)?;
        ends.write(&js_sys::Uint8Array::new(&part.array_buffer().await.map_err(unreadable)?).to_vec());
    }
    let fields = [
        ("filename", file.name()),
        ("key", format!("{} {:x} {}", file.last_modified(), ends.finish(), file.name())),
        ("project", project.to_owned()),
    ];
    let fields: Vec<_> = fields
        .iter()
        .filter(|(_, value)| !value.is_empty())
        .map(|(key, value)| format!("{key} {}", BASE64_STANDARD.encode(value)))
        .collect();
    let mut upload = None::<(String, f64)>;
    let mut chunk_bytes = CHUNK_BYTES;
    let mut failures = 0;
    let mut furthest = 0.0;
    loop {
        let response = match &upload {
            None => {
                exchange(
                    "POST",
                    "/uploads",
                    &[("Upload-Length", file.size().to_string()), ("Upload-Metadata", fields.join(","))],
                    None,
                    drop,
                )
                .await
            }
            Some((id, offset)) => {
                let offset = *offset;
                let sent = sent.clone();
                let headers = [
                    ("Upload-Offset", offset.to_string()),
                    ("Content-Type", "application/offset+octet-stream".to_owned()),
                ];
                let chunk = file.slice_with_f64_and_f64(offset, offset + chunk_bytes).ok();
                exchange("PATCH", &format!("/uploads/{id}"), &headers, chunk, move |loaded| {
                    sent.set(offset + loaded)
                })
                .await
            }
        };
        let response = response.map_err(|_| api::unreachable())?;
        let header = |name| response.get_response_header(name).ok().flatten();
        let status = response.status().unwrap_or(0);
        let id = upload
            .take()
            .map(|(id, _)| id)
            .or_else(|| Some(header("Location")?.rsplit('/').next()?.to_owned()));
        if let Some(capture) = header("Tracedock-Capture") {
            return Ok(capture);
        } else if let Some((id, offset)) =
            id.zip(header("Upload-Offset").and_then(|offset| offset.parse().ok()))
        {
            failures = if offset > furthest { 0 } else { failures };
            upload = Some((id, offset));
            furthest = offset;
        } else if status == TOO_LARGE && chunk_bytes > MIN_CHUNK_BYTES {
            chunk_bytes /= 2.0;
        } else if let Some(pause) = PAUSES_MS.get(failures)
            && matches!(status, 0 | CONFLICT | BUSY | 500..)
            && status != DISK_FULL
        {
            failures += 1;
            TimeoutFuture::new(*pause).await;
        } else {
            return Err(serde_json::from_str(&response.response_text().ok().flatten().unwrap_or_default())
                .unwrap_or_else(|_| api::unreachable()));
        }
    }
}
