//! Takes a capture as the request's body, or as a multipart form. Neither is held in memory.

use super::captures::respond_with;
use super::{ApiError, Result};
use crate::library::{Library, NewCapture, Upload};
use actix_multipart::Multipart;
use actix_web::http::StatusCode;
use actix_web::web::{Bytes, Data, Payload};
use actix_web::{HttpMessage, HttpRequest};
use futures_util::{Stream, StreamExt};
use std::fmt::Display;
use tracedock_import::synthetic;

const MAX_FIELD_BYTES: usize = 4096;

#[derive(Default)]
struct Options {
    capture: NewCapture,
    wait: bool,
}

fn bad_request(detail: impl Into<String>) -> ApiError {
    ApiError::new(StatusCode::BAD_REQUEST, detail)
}

fn broken_off(error: impl Display) -> ApiError {
    bad_request(format!("The upload broke off, and nothing was stored: {error}"))
}

impl Options {
    fn set(&mut self, key: &str, value: String) -> Result<()> {
        match key {
            "name" => self.capture.name = value,
            "project" => self.capture.project = Some(value),
            "rules" => {
                self.capture.rules.extend(value.split(',').filter(|name| !name.is_empty()).map(str::to_owned))
            }
            "wait" => self.wait = !matches!(value.as_str(), "false" | "0"),
            // A misspelt `rules` must not pass for a check that passed.
            _ => {
                return Err(bad_request(format!(
                    "{key:?} is not a parameter of an upload. Those are name, project, rules and wait."
                )));
            }
        }
        Ok(())
    }
}

async fn receive<E: Display>(
    library: &Library,
    mut body: impl Stream<Item = std::result::Result<Bytes, E>> + Unpin,
) -> Result<Upload> {
    let mut upload = library.begin_upload();
    while let Some(chunk) = body.next().await {
        upload.write(chunk.map_err(broken_off)?).await?;
    }
    Ok(upload)
}

async fn receive_form(library: &Library, mut form: Multipart, options: &mut Options) -> Result<Upload> {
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
            upload = Some(receive(library, field).await?);
        }
    }
    upload.ok_or_else(|| bad_request("The form has no file."))
}

pub async fn upload(library: Data<Library>, request: HttpRequest, body: Payload) -> Result {
    let mut options = Options::default();
    form_urlencoded::parse(request.query_string().as_bytes())
        .try_for_each(|(key, value)| options.set(&key, value.into_owned()))?;
    library.check_new_capture(&options.capture).await?;
    let upload = if request.content_type().eq_ignore_ascii_case("multipart/form-data") {
        receive_form(&library, Multipart::new(request.headers(), body), &mut options).await?
    } else {
        receive(&library, body).await?
    };
    // In a task of its own, so that a caller who hangs up now cannot leave an original without its row.
    let adding = library.clone();
    let added = actix_web::rt::spawn(async move { adding.add_capture(upload, options.capture).await }).await;
    let id = added.map_err(|error| ApiError::new(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))??;
    respond_with(&library, &request, &id, options.wait, StatusCode::CREATED).await
}

pub async fn demo(library: Data<Library>, request: HttpRequest) -> Result {
    let mut upload = library.begin_upload();
    upload.write(synthetic::demo().into()).await?;
    let new =
        NewCapture { name: synthetic::DEMO_NAME.to_owned(), reuses_twin: true, ..NewCapture::default() };
    respond_with(&library, &request, &library.add_capture(upload, new).await?, true, StatusCode::CREATED)
        .await
}
