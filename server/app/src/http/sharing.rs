//! Comments, saved layouts and short links.

use super::captures::add_link;
use super::{ApiError, Result, json_body};
use crate::library::Library;
use actix_web::http::StatusCode;
use actix_web::web::{Bytes, Data, Path};
use actix_web::{HttpRequest, HttpResponse};
use tracedock_shared::api::{Comment, CommentChange, Link, List, SavedLayout};
use tracedock_shared::view::{Panel, ViewState};

pub async fn comments(library: Data<Library>, request: HttpRequest, id: Path<String>) -> Result {
    let mut items = library.comments(&id).await?;
    items.iter_mut().for_each(|comment| link_comment(comment, &request, &id));
    Ok(HttpResponse::Ok().json(List { items }))
}

fn link_comment(comment: &mut Comment, request: &HttpRequest, id: &str) {
    add_link(&mut comment.place, Panel::Comments, request, id);
}

pub async fn add_comment(
    library: Data<Library>,
    request: HttpRequest,
    id: Path<String>,
    body: Bytes,
) -> Result {
    let mut comment = library.add_comment(&id, json_body(&body)?).await?;
    link_comment(&mut comment, &request, &id);
    Ok(HttpResponse::Created().json(comment))
}

pub async fn change_comment(
    library: Data<Library>,
    request: HttpRequest,
    path: Path<(String, String)>,
    body: Bytes,
) -> Result {
    let change: CommentChange = json_body(&body)?;
    let mut comment = library.change_comment(&path.0, &path.1, &change.text).await?;
    link_comment(&mut comment, &request, &path.0);
    Ok(HttpResponse::Ok().json(comment))
}

pub async fn delete_comment(library: Data<Library>, path: Path<(String, String)>) -> Result {
    library.delete_comment(&path.0, &path.1).await?;
    Ok(HttpResponse::NoContent().finish())
}

pub async fn layouts(library: Data<Library>, project: Path<String>) -> Result {
    Ok(HttpResponse::Ok().json(List { items: library.layouts(&project).await? }))
}

pub async fn save_layout(library: Data<Library>, path: Path<(String, String)>, body: Bytes) -> Result {
    let layout = SavedLayout { name: path.1.clone(), ..json_body(&body)? };
    library.save_layout(&path.0, &layout).await?;
    Ok(HttpResponse::Ok().json(layout))
}

pub async fn delete_layout(library: Data<Library>, path: Path<(String, String)>) -> Result {
    library.delete_layout(&path.0, &path.1).await?;
    Ok(HttpResponse::NoContent().finish())
}

pub async fn shorten(library: Data<Library>, id: Path<String>, body: Bytes) -> Result {
    let view = ViewState::from_query(&json_body::<Link>(&body)?.query)
        .map_err(|error| ApiError::new(StatusCode::BAD_REQUEST, error.to_string()))?;
    Ok(HttpResponse::Created().json(Link { query: format!("s={}", library.shorten(&id, &view).await?) }))
}

pub async fn lengthen(library: Data<Library>, path: Path<(String, String)>) -> Result {
    Ok(HttpResponse::Ok().json(Link { query: library.lengthen(&path.0, &path.1).await? }))
}
