//! Comments, share links, saved layouts and short links.

use super::access::Target;
use super::body::json_body;
use super::captures::add_link;
use super::problem::{ApiError, Result};
use super::query::Query;
use super::site::base_url;
use actix_web::http::StatusCode;
use actix_web::web::{Bytes, Data, Path, ReqData};
use actix_web::{HttpRequest, HttpResponse};
use tracedock_library::accounts::Caller;
use tracedock_library::{Error, Library, Precondition};
use tracedock_shared::api::{Comment, CommentChange, Link, List, NewComment, SavedLayout};
use tracedock_shared::team::{NewShare, Role};
use tracedock_shared::view::{Panel, ViewState};

pub async fn comments(
    library: Data<Library>,
    request: HttpRequest,
    caller: ReqData<Caller>,
    id: Target,
) -> Result {
    let mut items = library.comments(&id, &caller).await?;
    items.iter_mut().for_each(|comment| link_comment(comment, &request, &id));
    Ok(HttpResponse::Ok().json(List { items }))
}

fn link_comment(comment: &mut Comment, request: &HttpRequest, id: &Target) {
    add_link(&mut comment.place, Panel::Comments, request, id);
}

pub async fn add_comment(
    library: Data<Library>,
    request: HttpRequest,
    caller: ReqData<Caller>,
    id: Target,
    body: Bytes,
) -> Result {
    let new: NewComment = json_body(&body)?;
    let mut comment = library.add_comment(&id, new, &caller).await?;
    link_comment(&mut comment, &request, &id);
    Ok(HttpResponse::Created().json(comment))
}

fn require_author(comment: &Comment) -> Result<(), Error> {
    if comment.is_own { Ok(()) } else { Err(Error::Forbidden("This comment is someone else's.".to_owned())) }
}

pub async fn change_comment(
    library: Data<Library>,
    request: HttpRequest,
    caller: ReqData<Caller>,
    id: Target,
    path: Path<(String, String)>,
    body: Bytes,
) -> Result {
    let change: CommentChange = json_body(&body)?;
    let comment = library.comment(&id, &path.1, &caller).await?;
    require_author(&comment)?;
    let mut comment = library.change_comment(comment, &change).await?;
    link_comment(&mut comment, &request, &id);
    Ok(HttpResponse::Ok().json(comment))
}

pub async fn delete_comment(
    library: Data<Library>,
    caller: ReqData<Caller>,
    id: Target,
    path: Path<(String, String)>,
) -> Result {
    let comment = library.comment(&id, &path.1, &caller).await?;
    if id.role != Some(Role::Admin) {
        require_author(&comment)?;
    }
    library.delete_comment(comment).await?;
    Ok(HttpResponse::NoContent().finish())
}

pub async fn shares(library: Data<Library>, id: Target) -> Result {
    Ok(HttpResponse::Ok().json(List { items: library.accounts.shares(&id).await? }))
}

pub async fn add_share(
    library: Data<Library>,
    request: HttpRequest,
    caller: ReqData<Caller>,
    id: Target,
    body: Bytes,
) -> Result {
    let new: NewShare = if body.is_empty() { NewShare::default() } else { json_body(&body)? };

    let mut share = library.accounts.add_share(&library.capture(&id).await?.id, &caller, &new).await?;
    share.url = share.url.map(|path| base_url(&request) + &path);
    Ok(HttpResponse::Created().json(share))
}

pub async fn revoke_share(library: Data<Library>, id: Target, path: Path<(String, String)>) -> Result {
    library.accounts.revoke_share(&id, &path.1).await?;
    Ok(HttpResponse::NoContent().finish())
}

pub async fn layouts(library: Data<Library>, project: Path<String>) -> Result {
    Ok(HttpResponse::Ok().json(List { items: library.layouts(&project).await? }))
}

pub async fn save_layout(
    library: Data<Library>,
    path: Path<(String, String)>,
    Query(precondition): Query<Precondition>,
    body: Bytes,
) -> Result {
    let layout = SavedLayout { name: path.1.clone(), ..json_body(&body)? };
    let version = library.save_layout(&path.0, &layout, precondition).await?;
    Ok(HttpResponse::Ok().json(SavedLayout { version, ..layout }))
}

pub async fn delete_layout(library: Data<Library>, path: Path<(String, String)>) -> Result {
    library.delete_layout(&path.0, &path.1).await?;
    Ok(HttpResponse::NoContent().finish())
}

pub async fn shorten(library: Data<Library>, id: Target, body: Bytes) -> Result {
    let view = ViewState::from_query(&json_body::<Link>(&body)?.query)
        .map_err(|error| ApiError::new(StatusCode::BAD_REQUEST, error.to_string()))?;
    Ok(HttpResponse::Created().json(Link { query: format!("s={}", library.shorten(&id, &view).await?) }))
}

pub async fn expand_link(library: Data<Library>, id: Target, path: Path<(String, String)>) -> Result {
    Ok(HttpResponse::Ok().json(Link { query: library.expand_link(&id, &path.1).await? }))
}
