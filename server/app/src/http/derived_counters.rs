//! The counters that a project computes from others.

use super::body::json_body;
use super::problem::Result;
use actix_web::HttpResponse;
use actix_web::web::{Bytes, Data, Path};
use tracedock_library::Library;
use tracedock_shared::api::{DerivedCounter, List};

pub async fn list(library: Data<Library>, project: Path<String>) -> Result {
    Ok(HttpResponse::Ok().json(List { items: library.derived_counters(&project).await? }))
}

pub async fn add(library: Data<Library>, project: Path<String>, body: Bytes) -> Result {
    let counter: DerivedCounter = json_body(&body)?;
    library.add_derived_counter(&project, &counter).await?;
    Ok(HttpResponse::Created().json(counter))
}

pub async fn delete(library: Data<Library>, path: Path<(String, String)>) -> Result {
    library.delete_derived_counter(&path.0, &path.1).await?;
    Ok(HttpResponse::NoContent().finish())
}
