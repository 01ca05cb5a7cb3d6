//! Rule packs. A pack is sent as its text, TOML or JSON.

use super::access::{note, require_role};
use super::body::{attachment, json_body};
use super::problem::Result;
use actix_web::web::{Bytes, Data, Path, Query, ReqData};
use actix_web::{HttpRequest, HttpResponse};
use serde::Deserialize;
use tracedock_library::accounts::Caller;
use tracedock_library::{Error, Library};
use tracedock_shared::api::{DEFAULT_PROJECT, List, PackSwitch, Rerun};
use tracedock_shared::team::Role;

#[derive(Deserialize)]
pub struct Parameters {
    project: Option<String>,
    version: Option<i64>,
    /// Of a JSON pack.
    name: Option<String>,
    /// A pack that exists gets a new version.
    #[serde(default)]
    replace: bool,
}

impl Parameters {
    /// Outside a project, its packs look as they do where none is switched.
    fn project(&self, caller: &Caller) -> &str {
        Some(self.project.as_deref().unwrap_or(DEFAULT_PROJECT))
            .filter(|project| caller.role_in(project).is_some())
            .unwrap_or("")
    }
}

pub async fn list(library: Data<Library>, caller: ReqData<Caller>, given: Query<Parameters>) -> Result {
    Ok(HttpResponse::Ok().json(List { items: library.packs(given.project(&caller)).await? }))
}

pub async fn get(
    library: Data<Library>,
    name: Path<String>,
    caller: ReqData<Caller>,
    given: Query<Parameters>,
) -> Result {
    Ok(HttpResponse::Ok().json(library.pack(&name, given.version, given.project(&caller)).await?))
}

pub async fn text(
    library: Data<Library>,
    name: Path<String>,
    caller: ReqData<Caller>,
    given: Query<Parameters>,
) -> Result {
    let pack = library.pack(&name, given.version, given.project(&caller)).await?;
    let extension = if pack.text.trim_start().starts_with('{') { "json" } else { "toml" };
    let download = attachment(&format!("{name}.{extension}"));
    Ok(HttpResponse::Ok().content_type("text/plain; charset=utf-8").insert_header(download).body(pack.text))
}

pub async fn create(
    library: Data<Library>,
    request: HttpRequest,
    caller: ReqData<Caller>,
    given: Query<Parameters>,
    text: String,
) -> Result {
    let name = library.save_pack(given.name.as_deref().unwrap_or(""), &text, given.replace).await?;
    note(&request, |entry| entry.target = Some(name.clone()));
    Ok(HttpResponse::Created().json(library.pack(&name, None, given.project(&caller)).await?))
}

pub async fn save(
    library: Data<Library>,
    name: Path<String>,
    caller: ReqData<Caller>,
    given: Query<Parameters>,
    text: String,
) -> Result {
    library.save_pack(&name, &text, true).await?;
    Ok(HttpResponse::Ok().json(library.pack(&name, None, given.project(&caller)).await?))
}

pub async fn delete(library: Data<Library>, name: Path<String>) -> Result {
    library.delete_pack(&name).await?;
    Ok(HttpResponse::NoContent().finish())
}

pub async fn rerun(
    library: Data<Library>,
    request: HttpRequest,
    name: Path<String>,
    caller: ReqData<Caller>,
    given: Query<Parameters>,
) -> Result {
    match &given.project {
        Some(project) => require_role(&caller, project, Role::Member)?,
        None if caller.is_admin() => {}
        None => {
            return Err(Error::Forbidden(
                "Only an admin reruns a pack in all projects. Name one with ?project=.".to_owned(),
            )
            .into());
        }
    }
    note(&request, |entry| entry.project.clone_from(&given.project));
    Ok(HttpResponse::Ok()
        .json(Rerun { captures: library.rerun_pack(&name, given.project.as_deref()).await? }))
}

pub async fn enable(library: Data<Library>, path: Path<(String, String)>, body: Bytes) -> Result {
    let switch: PackSwitch = json_body(&body)?;
    library.enable_pack(&path.0, &path.1, switch.enabled).await?;
    Ok(HttpResponse::Ok().json(switch))
}
