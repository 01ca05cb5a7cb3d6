//! Takes a capture as the request's body, or as a multipart form. Neither is held in memory.

use super::access::{Target, note, upload_project};
use super::body::detached;
use super::captures::respond_with;
use super::problem::{ApiError, Result, bad_request};
use super::query::{self, Argument};
use super::rate_limit::RateLimit;
use super::site::header_of;
use actix_multipart::Multipart;
use actix_web::http::StatusCode;
use actix_web::web::{Bytes, Data, Payload, ReqData};
use actix_web::{FromRequest, HttpMessage, HttpRequest, dev};
use futures_util::{Stream, StreamExt};
use schemars::{JsonSchema, Schema};
use serde::{Deserialize, Deserializer};
use sha2::{Digest, Sha256};
use std::fmt::Display;
use std::future::{Ready, ready};
use tracedock_import::demo::{self, DEMO_NAME};
use tracedock_library::accounts::Caller;
use tracedock_library::{Library, NewCapture, Upload};
use tracedock_shared::api::parse_label;

const MAX_FIELD_BYTES: usize = 4096;

/// From the query string, and then from a form's fields or the metadata of tus. A misspelt `rules` must not pass for a
/// check that passed, so nothing else is allowed.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct UploadOptions {
    name: Option<String>,
    project: Option<String>,
    /// Runs just these packs
    rules: Vec<String>,
    /// KEY=VALUE
    label: Vec<String>,
    /// Holds the answer until the capture is ready or failed
    #[serde(deserialize_with = "unless_false")]
    wait: bool,
    #[serde(skip)]
    pub idempotency_key: Option<String>,
}

/// `?wait` and `?wait=1` wait too.
fn unless_false<'de, D: Deserializer<'de>>(value: D) -> Result<bool, D::Error> {
    Ok(!matches!(String::deserialize(value)?.as_str(), "false" | "0"))
}

impl FromRequest for UploadOptions {
    type Error = ApiError;
    type Future = Ready<Result<Self>>;

    fn from_request(request: &HttpRequest, _: &mut dev::Payload) -> Self::Future {
        let idempotency_key = header_of(request, "idempotency-key").map(str::to_owned);
        ready(query::parse(request.query_string()).map(|options| Self { idempotency_key, ..options }))
    }
}

impl Argument for UploadOptions {
    fn query_schema() -> Option<Schema> {
        Some(query::schema_of::<Self>())
    }
}

fn broken_off(error: impl Display) -> ApiError {
    bad_request(format!("The upload broke off, and nothing was stored: {error}"))
}

impl UploadOptions {
    /// The capture that they ask for, if the caller may add it.
    pub async fn admitted(&self, library: &Library, caller: &Caller) -> Result<NewCapture> {
        let project = upload_project(caller, self.project.as_deref())?;
        // A mistyped name in a pipeline must not make a project that nobody is in.
        if !matches!(caller, Caller::Local) {
            library.project(&project).await?;
        }
        // Each caller's keys are its own, so none can learn of or take over another's upload.
        let scoped = |key| hex::encode(Sha256::digest(format!("{}\n{project}\n{key}", caller.id())));
        let capture = NewCapture {
            name: self.name.clone().unwrap_or_default(),
            rules: query::split_lists(&self.rules),
            labels: self
                .label
                .iter()
                .map(|label| parse_label(label))
                .collect::<Result<_, _>>()
                .map_err(bad_request)?,
            uploader: caller.id().to_owned(),
            idempotency_key: self.idempotency_key.as_ref().map(scoped),
            reuses_duplicate: false,
            project: Some(project),
        };
        library.check_new_capture(&capture).await?;
        Ok(capture)
    }

    /// As if the query string ended with this pair.
    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let more: Self =
            query::parse(&form_urlencoded::Serializer::new(String::new()).append_pair(key, value).finish())?;
        self.name = more.name.or(self.name.take());
        self.project = more.project.or(self.project.take());
        self.rules.extend(more.rules);
        self.label.extend(more.label);
        self.wait |= more.wait;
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
    options: &mut UploadOptions,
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
            options.set(&key, &String::from_utf8_lossy(&value.map_err(broken_off)?))?;
        } else if upload.is_some() {
            return Err(bad_request(
                "The form has several files. Send each by itself, or all in one zip or tar archive.",
            ));
        } else {
            if options.name.as_deref().is_none_or(str::is_empty) {
                options.name = file_name;
            }
            upload = Some(receive(library, rate_limit, field).await?);
        }
    }
    upload.ok_or_else(|| bad_request("The form has no file."))
}

pub fn note_upload(request: &HttpRequest, new: &NewCapture, id: &str) {
    note(request, |entry| {
        entry.action = "capture.upload".to_owned();
        entry.project = Some(new.project().to_owned());
        entry.target = Some(id.to_owned());
        entry.capture_name = Some(new.name.clone());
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
    let added = new.clone();
    let id = detached(async move { Ok(adding.add_capture(upload.finish().await?, added).await?) }).await?;
    note_upload(&request, &new, &id);
    respond_with(&library, &request, &Target::of(&caller, &id, new.project()), wait, StatusCode::CREATED)
        .await
}

pub async fn upload(
    library: Data<Library>,
    request: HttpRequest,
    caller: ReqData<Caller>,
    mut options: UploadOptions,
    body: Payload,
) -> Result {
    let is_form = request.content_type().eq_ignore_ascii_case("multipart/form-data");
    // A refusal comes before the bytes, unless a form may yet name another project.
    let may_name_another = is_form && options.project.is_none() && caller.may_upload_somewhere();
    let project = if may_name_another { None } else { options.admitted(&library, &caller).await?.project };
    let rate_limit = RateLimit::of(&request);
    let length = header_of(&request, "content-length").and_then(|length| length.parse().ok()).unwrap_or(0);
    rate_limit.check_upload_size(length)?;
    // A retry adds no bytes.
    let added = if options.idempotency_key.is_some() { 0 } else { length };
    library.check_room(caller.id(), project.as_deref(), added).await?;
    let upload = if is_form {
        receive_form(&library, rate_limit, Multipart::new(request.headers(), body), &mut options).await?
    } else {
        receive(&library, rate_limit, body).await?
    };
    let new = options.admitted(&library, &caller).await?;
    add(library, request, caller, upload, new, options.wait).await
}

pub async fn demo(
    library: Data<Library>,
    request: HttpRequest,
    caller: ReqData<Caller>,
    options: UploadOptions,
) -> Result {
    let new = options.admitted(&library, &caller).await?;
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
