//! Resumable uploads by the tus protocol, 1.0.0, with its extensions for creation, termination and expiration.

use super::access::upload_project;
use super::body::detached;
use super::problem::{ApiError, Result, bad_request};
use super::rate_limit::RateLimit;
use super::site::{Site, header_of};
use super::upload::{UploadOptions, note_upload};
use actix_web::body::MessageBody;
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::http::StatusCode;
use actix_web::http::header::{HeaderName, HeaderValue, HttpDate};
use actix_web::middleware::Next;
use actix_web::web::{Data, Path, Payload, ReqData};
use actix_web::{HttpMessage, HttpRequest, HttpResponse, HttpResponseBuilder};
use base64::prelude::*;
use futures_util::StreamExt;
use std::time::{Duration, SystemTime};
use tracedock_library::accounts::Caller;
use tracedock_library::{Error, Library, Resumable};

const VERSION: &str = "1.0.0";
/// What a server that dies loses of an upload, and what an upload takes on the disk beyond its size, at most.
const PART_BYTES: u64 = 16 << 20;
/// Names the capture once the upload is whole.
const CAPTURE_HEADER: &str = "Tracedock-Capture";

/// What the protocol asks of every request and answer under `/uploads`, refusals too. It must run before the routing.
pub async fn follow_protocol(
    mut request: ServiceRequest,
    next: Next<impl MessageBody>,
) -> Result<ServiceResponse<impl MessageBody>, actix_web::Error> {
    let is_tus = request
        .path()
        .strip_prefix("/api/v1/uploads")
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
    if is_tus
        && let Some(method) =
            header_of(request.request(), "x-http-method-override").and_then(|name| name.parse().ok())
    {
        request.head_mut().method = method;
    }
    let mut response = next.call(request).await?;
    if is_tus {
        response
            .headers_mut()
            .insert(HeaderName::from_static("tus-resumable"), HeaderValue::from_static(VERSION));
    }
    Ok(response)
}

fn check_version(request: &HttpRequest) -> Result<()> {
    if header_of(request, "tus-resumable") == Some(VERSION) {
        return Ok(());
    }
    let detail = format!("Send the header Tus-Resumable: {VERSION}.");
    Err(ApiError::new(StatusCode::PRECONDITION_FAILED, detail).with_header("tus-version", VERSION))
}

fn number(request: &HttpRequest, name: &str) -> Result<u64> {
    let number = header_of(request, name).and_then(|value| value.parse::<i64>().ok()?.try_into().ok());
    number.ok_or_else(|| bad_request(format!("The header {name} must be a number of bytes.")))
}

/// The right to upload may have been taken away since it began.
async fn find(library: &Library, request: &HttpRequest, caller: &Caller, id: &str) -> Result<Resumable> {
    check_version(request)?;
    let upload = library.resumable(id, caller.id()).await?;
    upload_project(caller, Some(upload.capture.project()))?;
    Ok(upload)
}

/// Whichever request finds an upload whole makes its capture, so a server that died on the way loses nothing.
async fn progress(library: Data<Library>, upload: Resumable, mut response: HttpResponseBuilder) -> Result {
    let expiry = HttpDate::from(SystemTime::UNIX_EPOCH + Duration::from_millis(upload.expires_at as u64));
    response.insert_header(("Upload-Offset", upload.received)).insert_header(("Upload-Length", upload.size));
    response.insert_header(("Upload-Expires", expiry.to_string()));
    if upload.received == upload.size {
        response.insert_header((
            CAPTURE_HEADER,
            detached(async move { Ok(library.complete(&upload).await?) }).await?,
        ));
    }
    Ok(response.finish())
}

pub async fn capabilities(request: HttpRequest) -> HttpResponse {
    HttpResponse::build(StatusCode::NO_CONTENT)
        .insert_header(("Tus-Version", VERSION))
        .insert_header(("Tus-Max-Size", RateLimit::of(&request).upload_bytes()))
        .insert_header(("Tus-Extension", "creation,termination,expiration"))
        .finish()
}

pub async fn create(
    library: Data<Library>,
    request: HttpRequest,
    caller: ReqData<Caller>,
    mut options: UploadOptions,
) -> Result {
    check_version(&request)?;

    let metadata = header_of(&request, "upload-metadata").filter(|metadata| !metadata.is_empty());
    for pair in metadata.unwrap_or("").split(',').filter(|pair| !pair.trim().is_empty()) {
        let (key, value) = pair.trim().split_once(' ').unwrap_or((pair.trim(), ""));
        let value = BASE64_STANDARD
            .decode(value)
            .map_err(|_| bad_request(format!("The metadata {key:?} is not in base64.")))?;
        let value = String::from_utf8_lossy(&value);
        match (key, key.strip_prefix("label.")) {
            (_, Some(label)) => options.set("label", &format!("{label}={value}"))?,
            ("filename", _) => options.set("name", &value)?,
            ("key", _) => options.idempotency_key = Some(value.into_owned()),
            // What the usual clients send unasked.
            ("filetype" | "type" | "relativePath", _) => {}
            _ => options.set(key, &value)?,
        }
    }
    let new = options.admitted(&library, &caller).await?;
    let size = number(&request, "upload-length")?;
    RateLimit::of(&request).check_upload_size(size)?;

    let upload = library.begin_resumable(new, size, metadata).await?;
    let mut response = HttpResponse::build(StatusCode::CREATED);
    // Relative, so that a client which came by an inner address stays on it.
    response
        .insert_header(("Location", format!("{}/api/v1/uploads/{}", Site::of(&request).prefix(), upload.id)));
    progress(library, upload, response).await
}

pub async fn offset(
    library: Data<Library>,
    request: HttpRequest,
    caller: ReqData<Caller>,
    id: Path<String>,
) -> Result {
    let upload = find(&library, &request, &caller, &id).await?;
    let mut response = HttpResponse::Ok();
    if let Some(metadata) = &upload.metadata {
        response.insert_header(("Upload-Metadata", metadata.as_str()));
    }
    progress(library, upload, response).await
}

/// Keeps what has arrived even if the connection breaks. Returns false at the first byte past the upload's length.
async fn receive_parts(library: &Library, upload: &mut Resumable, mut body: Payload) -> Result<bool, Error> {
    let mut part = library.begin_upload()?;
    while let Some(Ok(chunk)) = body.next().await {
        if upload.received + part.size + chunk.len() as u64 > upload.size {
            return Ok(false);
        }
        part.write(&chunk).await?;
        if part.size >= PART_BYTES {
            library.add_part(upload, std::mem::replace(&mut part, library.begin_upload()?)).await?;
        }
    }
    library.add_part(upload, part).await?;
    Ok(true)
}

async fn receive(library: Data<Library>, mut upload: Resumable, body: Payload) -> Result<Resumable> {
    match receive_parts(&library, &mut upload, body).await {
        Ok(true) => Ok(upload),
        Ok(false) => {
            Err(ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, "This is more than the upload's Upload-Length."))
        }
        Err(error) => {
            // Its parts would keep the disk full for a day.
            if error.is_disk_full() {
                library.abandon_resumable(&upload.id).await?;
            }
            Err(error.into())
        }
    }
}

pub async fn append(
    library: Data<Library>,
    request: HttpRequest,
    caller: ReqData<Caller>,
    id: Path<String>,
    body: Payload,
) -> Result {
    let upload = find(&library, &request, &caller, &id).await?;
    if request.content_type() != "application/offset+octet-stream" {
        return Err(ApiError::new(
            StatusCode::UNSUPPORTED_MEDIA_TYPE,
            "Send the Content-Type application/offset+octet-stream.",
        ));
    } else if number(&request, "upload-offset")? != upload.received {
        return Err(ApiError::new(
            StatusCode::CONFLICT,
            format!("The upload goes on at byte {}.", upload.received),
        ));
    }
    let upload = detached(receive(library.clone(), upload, body)).await?;
    let response = progress(library, upload.clone(), HttpResponse::build(StatusCode::NO_CONTENT)).await?;
    if let Some(id) = response.headers().get(CAPTURE_HEADER).and_then(|id| id.to_str().ok()) {
        note_upload(&request, &upload.capture, id);
    }
    Ok(response)
}

pub async fn abandon(
    library: Data<Library>,
    request: HttpRequest,
    caller: ReqData<Caller>,
    id: Path<String>,
) -> Result {
    library.abandon_resumable(&find(&library, &request, &caller, &id).await?.id).await?;
    Ok(HttpResponse::build(StatusCode::NO_CONTENT).finish())
}
