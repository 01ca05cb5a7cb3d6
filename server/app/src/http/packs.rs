//! Rule packs. A pack is sent as its text, TOML or JSON.

use super::access::{note, require_role};
use super::body::{attachment, json_body};
use super::problem::Result;
use super::query::Query;
use actix_web::web::{Bytes, Data, Path, ReqData};
use actix_web::{HttpRequest, HttpResponse};
use schemars::JsonSchema;
use serde::Deserialize;
use tracedock_library::accounts::Caller;
use tracedock_library::{Error, Library};
use tracedock_shared::api::{DEFAULT_PROJECT, List, PackSwitch, Rerun};
use tracedock_shared::team::{Move, Role};

#[derive(Deserialize, JsonSchema)]
pub struct InProject {
    /// The project whose own packs count too, and for which `enabled` is given
    project: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct PackQuery {
    version: Option<i64>,
    /// The project whose own packs count too, and for which `enabled` is given
    project: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct NewPackQuery {
    /// For rule JSON, which has no name of its own
    name: Option<String>,
    /// A pack that exists gets a new version
    #[serde(default)]
    replace: bool,
    /// The project whose own packs count too, and for which `enabled` is given
    project: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct OwnPackQuery {
    /// For rule JSON, which has no name of its own
    name: Option<String>,
    /// A pack that exists gets a new version
    #[serde(default)]
    replace: bool,
}

#[derive(Deserialize, JsonSchema)]
pub struct RerunQuery {
    /// By default all projects
    project: Option<String>,
}

/// Someone outside a project sees only the installation's packs, as they are where none is switched.
fn visible_project<'a>(caller: &Caller, project: Option<&'a str>) -> &'a str {
    let project = project.unwrap_or(DEFAULT_PROJECT);
    if caller.role_in(project).is_some() { project } else { "" }
}

pub async fn list(library: Data<Library>, caller: ReqData<Caller>, Query(query): Query<InProject>) -> Result {
    Ok(HttpResponse::Ok()
        .json(List { items: library.packs(visible_project(&caller, query.project.as_deref())).await? }))
}

pub async fn get(
    library: Data<Library>,
    name: Path<String>,
    caller: ReqData<Caller>,
    Query(query): Query<PackQuery>,
) -> Result {
    Ok(HttpResponse::Ok()
        .json(library.pack(&name, query.version, visible_project(&caller, query.project.as_deref())).await?))
}

pub async fn text(
    library: Data<Library>,
    name: Path<String>,
    caller: ReqData<Caller>,
    Query(query): Query<PackQuery>,
) -> Result {
    let pack = library.pack(&name, query.version, visible_project(&caller, query.project.as_deref())).await?;
    let extension = if pack.text.trim_start().starts_with('{') { "json" } else { "toml" };
    let download = attachment(&format!("{name}.{extension}"));
    Ok(HttpResponse::Ok().content_type("text/plain; charset=utf-8").insert_header(download).body(pack.text))
}

pub async fn create(
    library: Data<Library>,
    request: HttpRequest,
    caller: ReqData<Caller>,
    Query(query): Query<NewPackQuery>,
    text: String,
) -> Result {
    let name = library
        .save_pack(&caller.requester(None), None, query.name.as_deref().unwrap_or(""), &text, query.replace)
        .await?;
    note(&request, |entry| entry.target = Some(name.clone()));
    Ok(HttpResponse::Created()
        .json(library.pack(&name, None, visible_project(&caller, query.project.as_deref())).await?))
}

pub async fn save(
    library: Data<Library>,
    name: Path<String>,
    caller: ReqData<Caller>,
    Query(query): Query<InProject>,
    text: String,
) -> Result {
    library.save_pack(&caller.requester(None), None, &name, &text, true).await?;
    Ok(HttpResponse::Ok()
        .json(library.pack(&name, None, visible_project(&caller, query.project.as_deref())).await?))
}

pub async fn delete(library: Data<Library>, name: Path<String>) -> Result {
    library.delete_pack(None, &name).await?;
    Ok(HttpResponse::NoContent().finish())
}

pub async fn rerun(
    library: Data<Library>,
    request: HttpRequest,
    name: Path<String>,
    caller: ReqData<Caller>,
    Query(query): Query<RerunQuery>,
) -> Result {
    match &query.project {
        Some(project) => require_role(&caller, project, Role::Member)?,
        None if caller.is_admin() => {}
        None => {
            return Err(Error::Forbidden(
                "Only an admin reruns a pack in all projects. Name one with ?project=.".to_owned(),
            )
            .into());
        }
    }
    note(&request, |entry| entry.project.clone_from(&query.project));
    Ok(HttpResponse::Ok()
        .json(Rerun { captures: library.rerun_pack(&name, query.project.as_deref()).await? }))
}

pub async fn enable(library: Data<Library>, path: Path<(String, String)>, body: Bytes) -> Result {
    let switch: PackSwitch = json_body(&body)?;
    library.enable_pack(&path.0, &path.1, switch.enabled).await?;
    Ok(HttpResponse::Ok().json(switch))
}

pub async fn move_to(
    library: Data<Library>,
    request: HttpRequest,
    name: Path<String>,
    body: Bytes,
) -> Result {
    let Move { project } = json_body(&body)?;
    library.move_pack(&name, &project).await?;
    note(&request, |entry| entry.project = Some(project.clone()));
    Ok(HttpResponse::Ok().json(library.pack(&name, None, &project).await?))
}

pub async fn create_own(
    library: Data<Library>,
    caller: ReqData<Caller>,
    request: HttpRequest,
    project: Path<String>,
    Query(query): Query<OwnPackQuery>,
    text: String,
) -> Result {
    let name = library
        .save_pack(
            &caller.requester(Some(&project)),
            Some(&project),
            query.name.as_deref().unwrap_or(""),
            &text,
            query.replace,
        )
        .await?;
    note(&request, |entry| entry.target = Some(name.clone()));
    Ok(HttpResponse::Created().json(library.pack(&name, None, &project).await?))
}

pub async fn save_own(
    library: Data<Library>,
    caller: ReqData<Caller>,
    path: Path<(String, String)>,
    text: String,
) -> Result {
    let (project, name) = path.into_inner();
    library.save_pack(&caller.requester(Some(&project)), Some(&project), &name, &text, true).await?;
    Ok(HttpResponse::Ok().json(library.pack(&name, None, &project).await?))
}

pub async fn delete_own(library: Data<Library>, path: Path<(String, String)>) -> Result {
    library.delete_pack(Some(&path.0), &path.1).await?;
    Ok(HttpResponse::NoContent().finish())
}
