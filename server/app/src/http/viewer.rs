//! What the timeline asks for. These routes change with the viewer, and are not part of the public API.

use super::access::Target;
use super::body::json_body;
use super::problem::{ApiError, Result};
use super::query::Query;
use super::rate_limit::RateLimit;
use actix_web::http::{StatusCode, header};
use actix_web::web::{Bytes, Data, Path};
use actix_web::{HttpRequest, HttpResponse};
use schemars::JsonSchema;
use serde::Deserialize;
use tokio_util::io::ReaderStream;
use tracedock_analysis::timeline::{Pattern, event_near};
use tracedock_library::{Error, Library};
use tracedock_shared::query::QueryRequest;
use tracedock_shared::tile::{MAX_BATCH, MAX_LEVEL, TileKey};
use tracedock_shared::timeline::LaneId;
use tracedock_shared::{EventRef, Timestamp};

pub async fn outline(library: Data<Library>, id: Target) -> Result {
    Ok(HttpResponse::Ok().json(library.read_index(&id, |index| Ok(index.outline()?.clone())).await?))
}

/// The tiles `first..first + count` of each lane.
#[derive(Deserialize, JsonSchema)]
pub struct Batch {
    level: u8,
    first: i64,
    count: u16,
    /// Separated by commas.
    lanes: String,
    /// Leaves out the slices that do not match.
    find: Option<String>,
    /// A pinned result, in place of the capture.
    of: Option<String>,
}

impl Batch {
    fn keys(&self) -> Option<Vec<TileKey>> {
        let lanes: Vec<u32> = self.lanes.split(',').map(|lane| lane.parse().ok()).collect::<Option<_>>()?;
        let indexes = self.first..self.first.checked_add(self.count.into())?;
        let is_sound =
            self.level <= MAX_LEVEL && self.first >= 0 && lanes.len() * usize::from(self.count) <= MAX_BATCH;
        let keys_of =
            |lane| indexes.clone().map(move |index| TileKey { lane: LaneId(lane), level: self.level, index });
        if is_sound { Some(lanes.into_iter().flat_map(keys_of).collect()) } else { None }
    }
}

pub async fn tiles(
    library: Data<Library>,
    id: Target,
    path: Path<(String, String)>,
    Query(batch): Query<Batch>,
) -> Result {
    // A result's own id names the build that it was made from.
    let (_, build) = path.into_inner();
    let is_result = batch.of.is_some();
    let keys = batch.keys().ok_or_else(|| {
        ApiError::new(StatusCode::BAD_REQUEST, "These tiles do not exist, or are too many for one request.")
    })?;
    let pattern = batch.find.as_deref().map(Pattern::new).transpose();
    let pattern =
        pattern.map_err(|error| ApiError::new(StatusCode::UNPROCESSABLE_ENTITY, error.to_string()))?;
    let encoded = library.read_part(&id.requester, &id, batch.of.as_deref(), move |index| {
        let tiles = || match &pattern {
            Some(pattern) => index.matching_tiles(keys.iter().copied(), pattern),
            None => index.tiles(keys.iter().copied()),
        };
        if is_result || index.manifest().build == build { Ok(Some(tiles()?.encode())) } else { Ok(None) }
    });
    let encoded = encoded.await?.ok_or(Error::Gone)?;
    let immutable = (header::CACHE_CONTROL, "private, max-age=31536000, immutable");
    Ok(HttpResponse::Ok().content_type("application/octet-stream").insert_header(immutable).body(encoded))
}

#[derive(Deserialize, JsonSchema)]
pub struct Click {
    track: String,
    lane: u32,
    ts: i64,
    #[serde(default)]
    slack: i64,
    of: Option<String>,
}

/// `null` where there is none.
pub async fn event(library: Data<Library>, id: Target, Query(click): Query<Click>) -> Result {
    let Click { track, lane, ts, slack, of } = click;
    let at = EventRef { track, lane, ts: Timestamp(ts) };
    Ok(HttpResponse::Ok().json(
        library
            .read_part(&id.requester, &id, of.as_deref(), move |index| event_near(index, &at, slack))
            .await?,
    ))
}

pub async fn panel(library: Data<Library>, id: Target, body: Bytes) -> Result {
    Ok(HttpResponse::Ok()
        .content_type("application/json")
        .body(library.panel(&id.requester, &id, json_body(&body)?).await?))
}

pub async fn result_track(library: Data<Library>, id: Target, body: Bytes) -> Result {
    Ok(HttpResponse::Ok()
        .json(library.result_track(&id.requester, &id, &json_body::<QueryRequest>(&body)?.sql).await?))
}

pub async fn for_perfetto(library: Data<Library>, request: HttpRequest, id: Target) -> Result {
    let bytes = ReaderStream::with_capacity(
        tokio::fs::File::from_std(library.for_perfetto(&id.requester, &id).await?),
        1 << 20,
    );
    let mut response = HttpResponse::Ok();
    Ok(response
        .content_type("application/octet-stream")
        .insert_header(header::ContentEncoding::Identity)
        .streaming(RateLimit::of(&request).lowest_rate.enforce_on_download(bytes)))
}
