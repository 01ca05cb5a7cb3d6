//! Takes a capture as the request's body, or as a multipart form. Neither is held in memory.

use super::access::{Target, note, upload_project};
use super::body::detached;
use super::captures::respond_with;
use super::problem::{ApiError, Result, bad_request};
use super::rate_limit::RateLimit;
use super::site::header_of;
use actix_multipart::Multipart;
use actix_web::http::StatusCode;
use actix_web::web::{Bytes, Data, Payload, ReqData};
use actix_web::{HttpMessage, HttpRequest};
use futures_util::{Stream, StreamExt};
use sha2::{Digest, Sha256};
use std::fmt::Display;
use tracedock_import::demo::{self, DEMO_NAME};
use tracedock_library::accounts::Caller;
use tracedock_library::{Library, NewCapture, Upload};
use tracedock_shared::api::parse_label;

const MAX_FIELD_BYTES: usize = 4096;

#[derive(Default)]
pub struct Options {
    capture: NewCapture,
    pub idempotency_key: Option<String>,
    wait: bool,
}

fn broken_off(error: impl Display) -> ApiError {
    bad_request(format!("The upload broke off, and nothing was stored: {error}"))
}

impl Options {
    pub fn of(request: &HttpRequest) -> Result<Self> {
        let mut options = Self {
            idempotency_key: header_of(request, "idempotency-key").map(str::to_owned),
            ..Self::default()
        };
        form_urlencoded::parse(request.query_string().as_bytes())
            .try_for_each(|(key, value)| options.set(&key, value.into_owned()))?;
        Ok(options)
    }

    /// The capture that they ask for, if the caller may add it.
    pub async fn admitted(&self, library: &Library, caller: &Caller) -> Result<NewCapture> {
        let project = upload_project(caller, self.capture.project.as_deref())?;
        // A mistyped name in a pipeline must not make a project that nobody is in.
        if !matches!(caller, Caller::Local) {
            library.project(&project).await?;
        }
        // Each caller's keys are its own, so none can learn of or take over another's upload.
        let idempotency_key = self
            .idempotency_key
            .as_ref()
            .map(|key| hex::encode(Sha256::digest(format!("{}\n{project}\n{key}", caller.id()))));
        let capture = NewCapture {
            project: Some(project),
            uploader: caller.id().to_owned(),
            idempotency_key,
            ..self.capture.clone()
        };
        library.check_new_capture(&capture).await?;
        Ok(capture)
    }

    pub fn set(&mut self, key: &str, value: String) -> Result<()> {
        match key {
            "name" => self.capture.name = value,
            "project" => self.capture.project = Some(value),
            "rules" => {
                self.capture.rules.extend(value.split(',').filter(|name| !name.is_empty()).map(str::to_owned))
            }
            "label" => self.capture.labels.extend([parse_label(&value).map_err(bad_request)?]),
            "wait" => self.wait = !matches!(value.as_str(), "false" | "0"),
            // A misspelt `rules` must not pass for a check that passed.
            _ => {
                return Err(bad_request(format!(
                    "{key:?} is not a parameter of an upload. Those are name, project, label, rules and wait."
                )));
            }
        }
        Ok(())
    }
}

async fn receive<E: Display>(
    library: &Library,
    rate_limit: &RateLimit,
    mut body: impl Stream<Item = std::result::Result<Bytes, E>> + Unpin,
) -> Result<Upload> {
    let mut upload = library.begin_upload()?;
    while let Some(chunk) = body.next().await {
        upload.write(&chunk.map_err(broken_off)?).await?;
        rate_limit.check_upload_size(upload.size)?;
    }
    Ok(upload)
}

async fn receive_form(
    library: &Library,
    rate_limit: &RateLimit,
    mut form: Multipart,
    options: &mut Options,
) -> Result<Upload> {
    let mut upload = None;
    while let Some(field) = form.next().await {
        let mut field = field.map_err(broken_off)?;
        let key = field.name().unwrap_or_default().to_owned();
        let file_name =
            field.content_disposition().and_then(|disposition| disposition.get_filename()).map(str::to_owned);
        if file_name.is_none() && key != "file" {
            let value = field
                .bytes(MAX_FIELD_BYTES)
                .await
                .map_err(|_| bad_request(format!("The field {key:?} is too long.")))?;
            options.set(&key, String::from_utf8_lossy(&value.map_err(broken_off)?).into_owned())?;
        } else if upload.is_some() {
            return Err(bad_request(
                "The form has several files. Send each by itself, or all in one zip or tar archive.",
            ));
        } else {
            if options.capture.name.is_empty() {
                options.capture.name = file_name.unwrap_or_default();
            }
            upload = Some(receive(library, rate_limit, field).await?);
        }
    }
    upload.ok_or_else(|| bad_request("The form has no file."))
}

pub fn note_upload(request: &HttpRequest, project: &str, id: &str) {
    note(request, |entry| {
        (entry.action, entry.project, entry.target) =
            ("capture.upload".to_owned(), Some(project.to_owned()), Some(id.to_owned()))
    });
}

async fn add(
    library: Data<Library>,
    request: HttpRequest,
    caller: ReqData<Caller>,
    upload: Upload,
    new: NewCapture,
    wait: bool,
) -> Result {
    let adding = library.clone();
    let project = new.project().to_owned();
    let id = detached(async move { Ok(adding.add_capture(upload, new).await?) }).await?;
    note_upload(&request, &project, &id);
    respond_with(&library, &request, &Target::of(&caller, &id, &project), wait, StatusCode::CREATED).await
}

pub async fn upload(
    library: Data<Library>,
    request: HttpRequest,
    caller: ReqData<Caller>,
    body: Payload,
) -> Result {
    let mut options = Options::of(&request)?;
    let is_form = request.content_type().eq_ignore_ascii_case("multipart/form-data");
    // A refusal comes before the bytes, unless a form may yet name another project.
    let may_name_another = is_form && options.capture.project.is_none() && caller.may_upload_somewhere();
    if !may_name_another {
        options.admitted(&library, &caller).await?;
    }
    let rate_limit = RateLimit::of(&request);
    let length = header_of(&request, "content-length");
    rate_limit.check_upload_size(length.and_then(|length| length.parse().ok()).unwrap_or(0))?;
    rate_limit.check_imports(&library, &caller).await?;
    let upload = if is_form {
        receive_form(&library, rate_limit, Multipart::new(request.headers(), body), &mut options).await?
    } else {
        receive(&library, rate_limit, body).await?
    };
    let new = options.admitted(&library, &caller).await?;
    add(library, request, caller, upload, new, options.wait).await
}

pub async fn demo(library: Data<Library>, request: HttpRequest, caller: ReqData<Caller>) -> Result {
    let new = Options::of(&request)?.admitted(&library, &caller).await?;
    let mut upload = library.begin_upload()?;
    upload.write(&demo::demo()).await?;
    add(
        library,
        request,
        caller,
        upload,
        NewCapture { name: DEMO_NAME.to_owned(), reuses_duplicate: true, ..new },
        true,
    )
    .await
}
