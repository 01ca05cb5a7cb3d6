//! Projects, their people, and how long they keep captures.

use super::access::note;
use super::body::json_body;
use super::problem::Result;
use super::query::Query;
use actix_web::web::{Bytes, Data, Path, ReqData};
use actix_web::{HttpRequest, HttpResponse};
use tracedock_library::Library;
use tracedock_library::accounts::{AuditFilter, Caller};
use tracedock_shared::api::{List, Project};
use tracedock_shared::team::{Member, NewProject, QuotaChange, Retention};

fn with_role(caller: &Caller, project: Project) -> Project {
    Project { role: caller.role_in(&project.name), ..project }
}

pub async fn list(library: Data<Library>, caller: ReqData<Caller>) -> Result {
    let all = library.projects().await?.into_iter().map(|project| with_role(&caller, project));
    Ok(HttpResponse::Ok().json(List { items: all.filter(|project| project.role.is_some()).collect() }))
}

pub async fn create(
    library: Data<Library>,
    request: HttpRequest,
    caller: ReqData<Caller>,
    body: Bytes,
) -> Result {
    let NewProject { name } = json_body(&body)?;
    library.create_project(&name).await?;
    note(&request, |entry| entry.project = Some(name.clone()));
    Ok(HttpResponse::Created().json(with_role(&caller, library.project(&name).await?)))
}

pub async fn rename(
    library: Data<Library>,
    request: HttpRequest,
    caller: ReqData<Caller>,
    old_name: Path<String>,
    body: Bytes,
) -> Result {
    let NewProject { name } = json_body(&body)?;
    library.rename_project(&old_name, &name).await?;
    note(&request, |entry| {
        entry.project = Some(name.clone());
        entry.target = Some(format!("from {old_name}"));
    });
    Ok(HttpResponse::Ok().json(with_role(&caller, library.project(&name).await?)))
}

pub async fn delete(library: Data<Library>, name: Path<String>) -> Result {
    library.delete_project(&name).await?;
    Ok(HttpResponse::NoContent().finish())
}

pub async fn set_retention(
    library: Data<Library>,
    request: HttpRequest,
    caller: ReqData<Caller>,
    name: Path<String>,
    body: Bytes,
) -> Result {
    let Retention { days } = json_body(&body)?;
    library.set_retention(&name, days).await?;
    note(&request, |entry| {
        entry.target = Some(
            days.map_or("for ever".to_owned(), |days| tracedock_shared::units::counted(days.into(), "day")),
        )
    });
    Ok(HttpResponse::Ok().json(with_role(&caller, library.project(&name).await?)))
}

pub async fn quota(library: Data<Library>, name: Path<String>) -> Result {
    Ok(HttpResponse::Ok().json(library.quota(&name).await?))
}

pub async fn set_quota(
    library: Data<Library>,
    request: HttpRequest,
    name: Path<String>,
    body: Bytes,
) -> Result {
    let QuotaChange { mb } = json_body(&body)?;
    library.set_quota(&name, mb).await?;
    note(&request, |entry| entry.target = Some(mb.map_or("no limit".to_owned(), |mb| format!("{mb} MiB"))));
    quota(library, name).await
}

pub async fn members(library: Data<Library>, name: Path<String>) -> Result {
    Ok(HttpResponse::Ok()
        .json(List { items: library.accounts.members(&library.project(&name).await?.name).await? }))
}

pub async fn set_member(
    library: Data<Library>,
    request: HttpRequest,
    path: Path<(String, String)>,
    body: Bytes,
) -> Result {
    let member = Member { name: path.1.clone(), ..json_body(&body)? };
    library.accounts.set_role(&library.project(&path.0).await?.name, &member.name, Some(member.role)).await?;
    note(&request, |entry| entry.target = Some(format!("{} as {}", member.name, member.role.as_str())));
    Ok(HttpResponse::Ok().json(member))
}

pub async fn remove_member(library: Data<Library>, path: Path<(String, String)>) -> Result {
    library.accounts.set_role(&library.project(&path.0).await?.name, &path.1, None).await?;
    Ok(HttpResponse::NoContent().finish())
}

pub async fn revocation(library: Data<Library>, path: Path<(String, String)>) -> Result {
    Ok(HttpResponse::Ok()
        .json(library.accounts.preview_removal(&library.project(&path.0).await?.name, &path.1).await?))
}

pub async fn groups(library: Data<Library>, name: Path<String>) -> Result {
    Ok(HttpResponse::Ok()
        .json(List { items: library.accounts.groups(&library.project(&name).await?.name).await? }))
}

pub async fn set_group(
    library: Data<Library>,
    request: HttpRequest,
    path: Path<(String, String)>,
    body: Bytes,
) -> Result {
    let group = Member { name: path.1.clone(), ..json_body(&body)? };
    library
        .accounts
        .set_group_role(&library.project(&path.0).await?.name, &group.name, Some(group.role))
        .await?;
    note(&request, |entry| entry.target = Some(format!("{} as {}", group.name, group.role.as_str())));
    Ok(HttpResponse::Ok().json(group))
}

pub async fn remove_group(library: Data<Library>, path: Path<(String, String)>) -> Result {
    library.accounts.set_group_role(&library.project(&path.0).await?.name, &path.1, None).await?;
    Ok(HttpResponse::NoContent().finish())
}

pub async fn audit(library: Data<Library>, name: Path<String>, Query(filter): Query<AuditFilter>) -> Result {
    Ok(HttpResponse::Ok()
        .json(library.accounts.audit_log(Some(&library.project(&name).await?.name), &filter).await?))
}
