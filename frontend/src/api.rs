//! Calls to the server. A failure is always a `Problem` that can be shown.

use crate::router;
use gloo_net::http::{Method, RequestBuilder, Response};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tracedock_shared::api::Problem;
use tracedock_shared::tile::TileBatch;
use tracedock_shared::timeline::LaneId;
use web_sys::{AbortController, AbortSignal};

const UNAUTHORIZED: u16 = 401;

pub fn url(path: &str) -> String {
    router::href(&format!("/api/v1{path}"))
}

pub type Result<T> = std::result::Result<T, Problem>;

pub fn problem(detail: impl ToString) -> Problem {
    Problem { title: "Failed".to_owned(), status: 0, detail: detail.to_string(), line: None, code: None }
}

pub fn unreachable() -> Problem {
    problem("The server cannot be reached. Check that it is running.")
}

pub fn encoded(value: &str) -> String {
    js_sys::encode_uri_component(value).into()
}

/// The path of a save that is refused as stale, unless `base_version` is still the current one.
pub fn made_from(path: &str, base_version: Option<i64>) -> String {
    base_version.map_or(path.to_owned(), |version| format!("{path}?base_version={version}"))
}

async fn send(
    method: Method,
    path: &str,
    body: Option<String>,
    signal: Option<&AbortSignal>,
) -> Result<Response> {
    let request = RequestBuilder::new(&url(path)).method(method).abort_signal(signal);
    let request = if let Some(body) = body { request.body(body) } else { request.build() };
    let response = request.map_err(problem)?.send().await.map_err(|_| unreachable())?;
    if response.ok() {
        return Ok(response);
    } else if response.status() == UNAUTHORIZED && path != "/session" {
        router::redirect_to_sign_in();
    }
    Err(response
        .json()
        .await
        .unwrap_or_else(|_| problem(format!("The server answered with status {}.", response.status()))))
}

/// Aborts the request when its future is dropped, which stops the server's work on it.
struct AbortOnDrop(AbortController);

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        self.0.abort();
    }
}

async fn text(method: Method, path: &str, body: Option<String>) -> Result<String> {
    let guard = AbortController::new().ok().map(AbortOnDrop);
    let signal = guard.as_ref().map(|guard| guard.0.signal());
    send(method, path, body, signal.as_ref()).await?.text().await.map_err(|_| unreachable())
}

async fn call<T: DeserializeOwned>(method: Method, path: &str, body: Option<String>) -> Result<T> {
    serde_json::from_str(&text(method, path, body).await?).map_err(problem)
}

/// Returns an `ArrayBuffer`, so that the bytes stay outside WASM memory.
pub async fn buffer(path: &str) -> Result<wasm_bindgen::JsValue> {
    let response = web_sys::Response::from(send(Method::GET, path, None, None).await?);
    response.array_buffer().map_err(|_| unreachable())?.await.map_err(|_| unreachable())
}

pub async fn get<T: DeserializeOwned>(path: &str) -> Result<T> {
    call(Method::GET, path, None).await
}

pub async fn post<T: DeserializeOwned>(path: &str, body: String) -> Result<T> {
    call(Method::POST, path, Some(body)).await
}

pub async fn put<T: DeserializeOwned>(path: &str, body: String) -> Result<T> {
    call(Method::PUT, path, Some(body)).await
}

pub async fn patch<T: DeserializeOwned>(path: &str, body: String) -> Result<T> {
    call(Method::PATCH, path, Some(body)).await
}

/// A POST with no body in the request or the response.
pub async fn trigger(path: &str) -> Result<()> {
    send(Method::POST, path, None, None).await.map(drop)
}

pub async fn delete(path: &str) -> Result<()> {
    send(Method::DELETE, path, None, None).await.map(drop)
}

pub fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

/// Tiles of one level: the same run of indexes for each lane.
#[derive(Debug, Clone, PartialEq)]
pub struct TileRequest {
    pub level: u8,
    pub indexes: std::ops::Range<i64>,
    pub lanes: Vec<LaneId>,
}

/// `source` is the address of one build's tiles, ready for more parameters.
pub async fn tiles(source: &str, request: &TileRequest, signal: Option<&AbortSignal>) -> Result<TileBatch> {
    let TileRequest { level, indexes, lanes } = request;
    let lanes: Vec<_> = lanes.iter().map(|lane| lane.0.to_string()).collect();
    let path = format!(
        "{source}level={level}&first={}&count={}&lanes={}",
        indexes.start,
        indexes.end - indexes.start,
        lanes.join(",")
    );
    let bytes = send(Method::GET, &path, None, signal).await?.binary().await.map_err(|_| unreachable())?;
    TileBatch::decode(&bytes).map_err(problem)
}
