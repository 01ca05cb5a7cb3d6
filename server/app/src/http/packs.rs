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
use tracedock_library::{Error, Library, Precondition};
use tracedock_shared::api::{DEFAULT_PROJECT, List, PackDetails, PackSwitch, Rerun};
use tracedock_shared::team::{Move, Role};

#[derive(Deserialize, JsonSchema)]
pub struct InProject {
    /// The project whose own packs count too, and for which `enabled` is given
    project: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct SaveQuery {
    /// The project whose own packs count too, and for which `enabled` is given
    project: Option<String>,
    /// The version that this change was made from, or 0 for none. If that is not the current one, the answer is 409
    base_version: Option<i64>,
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

/// The project that owns a pack which was the installation's, if the caller is in it.
async fn new_owner(library: &Library, caller: &Caller, name: &str) -> Result<Option<String>> {
    let packs = library.readable_packs_taken_over(|project| caller.role_in(project).is_some(), true).await?;
    Ok(packs.into_iter().find(|pack| pack.name == name).and_then(|pack| pack.project))
}

async fn find(library: &Library, caller: &Caller, name: &str, query: &PackQuery) -> Result<PackDetails> {
    let found = library.pack(name, query.version, visible_project(caller, query.project.as_deref())).await;
    if query.project.is_none()
        && matches!(found, Err(Error::NotFound(_)))
        && let Some(owner) = new_owner(library, caller, name).await?
    {
        let mut pack = library.pack(name, query.version, &owner).await?;
        // `enabled` is given for the default project, which does not have this pack.
        pack.info.enabled = false;
        return Ok(pack);
    }
    Ok(found?)
}

/// The pack that one of the installation's routes has just stored.
async fn saved(library: &Library, caller: &Caller, name: &str, project: Option<&str>) -> Result<PackDetails> {
    let owner = new_owner(library, caller, name).await?;
    Ok(library.pack(name, None, visible_project(caller, owner.as_deref().or(project))).await?)
}

pub async fn list(library: Data<Library>, caller: ReqData<Caller>, Query(query): Query<InProject>) -> Result {
    let mut items = library.packs(visible_project(&caller, query.project.as_deref())).await?;
    if query.project.is_none() {
        for pack in
            library.readable_packs_taken_over(|project| caller.role_in(project).is_some(), false).await?
        {
            if items.iter().all(|listed| listed.name != pack.name) {
                items.push(pack);
            }
        }
    }
    Ok(HttpResponse::Ok().json(List { items }))
}

pub async fn get(
    library: Data<Library>,
    name: Path<String>,
    caller: ReqData<Caller>,
    Query(query): Query<PackQuery>,
) -> Result {
    Ok(HttpResponse::Ok().json(find(&library, &caller, &name, &query).await?))
}

pub async fn text(
    library: Data<Library>,
    name: Path<String>,
    caller: ReqData<Caller>,
    Query(query): Query<PackQuery>,
) -> Result {
    let pack = find(&library, &caller, &name, &query).await?;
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
        .save_pack(
            &caller.requester(None),
            None,
            query.name.as_deref().unwrap_or(""),
            &text,
            query.replace,
            Precondition::default(),
        )
        .await?;
    note(&request, |entry| entry.target = Some(name.clone()));
    Ok(HttpResponse::Created().json(saved(&library, &caller, &name, query.project.as_deref()).await?))
}

pub async fn save(
    library: Data<Library>,
    name: Path<String>,
    caller: ReqData<Caller>,
    Query(query): Query<SaveQuery>,
    text: String,
) -> Result {
    let precondition = Precondition { base_version: query.base_version };
    library.save_pack(&caller.requester(None), None, &name, &text, true, precondition).await?;
    Ok(HttpResponse::Ok().json(saved(&library, &caller, &name, query.project.as_deref()).await?))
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

pub async fn enable(
    library: Data<Library>,
    request: HttpRequest,
    path: Path<(String, String)>,
    body: Bytes,
) -> Result {
    let switch: PackSwitch = json_body(&body)?;
    library.enable_pack(&path.0, &path.1, switch.enabled).await?;
    note(&request, |entry| {
        entry.target = Some(format!("{}: {}", path.1, if switch.enabled { "on" } else { "off" }))
    });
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

pub async fn share(library: Data<Library>, path: Path<(String, String)>) -> Result {
    let (project, name) = path.into_inner();
    library.share_pack(&name, &project).await?;
    Ok(HttpResponse::Ok().json(library.pack(&name, None, &project).await?))
}

pub async fn users(library: Data<Library>, name: Path<String>) -> Result {
    Ok(HttpResponse::Ok().json(List { items: library.projects_using_pack(&name).await? }))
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
            Precondition::default(),
        )
        .await?;
    note(&request, |entry| entry.target = Some(name.clone()));
    Ok(HttpResponse::Created().json(library.pack(&name, None, &project).await?))
}

pub async fn save_own(
    library: Data<Library>,
    caller: ReqData<Caller>,
    path: Path<(String, String)>,
    Query(precondition): Query<Precondition>,
    text: String,
) -> Result {
    let (project, name) = path.into_inner();
    library
        .save_pack(&caller.requester(Some(&project)), Some(&project), &name, &text, true, precondition)
        .await?;
    Ok(HttpResponse::Ok().json(library.pack(&name, None, &project).await?))
}

pub async fn delete_own(library: Data<Library>, path: Path<(String, String)>) -> Result {
    library.delete_pack(Some(&path.0), &path.1).await?;
    Ok(HttpResponse::NoContent().finish())
}
