//! Accounts, tokens and the audit log.

use super::access::{note, require_role};
use super::body::json_body;
use super::problem::Result;
use super::query::Query;
use super::site::base_url;
use actix_web::web::{Bytes, Data, Path, ReqData};
use actix_web::{HttpRequest, HttpResponse};
use tracedock_library::accounts::{AuditFilter, Caller};
use tracedock_library::{Error, Library};
use tracedock_shared::api::List;
use tracedock_shared::team::{Account, AccountChange, Invitation, NewAccount, NewToken, Role, Token};

pub async fn accounts(library: Data<Library>) -> Result {
    Ok(HttpResponse::Ok().json(List { items: library.accounts.all().await? }))
}

async fn invitation(library: &Library, request: &HttpRequest, maker: &Caller, account: Account) -> Result {
    let maker_id = maker.person().map(|person| person.account.id.as_str());
    let url = base_url(request) + &library.accounts.password_link(&account, maker_id).await?;
    Ok(HttpResponse::Created().json(Invitation { name: account.name, url }))
}

pub async fn add_account(
    library: Data<Library>,
    request: HttpRequest,
    caller: ReqData<Caller>,
    body: Bytes,
) -> Result {
    let new: NewAccount = json_body(&body)?;
    if matches!(*caller, Caller::Local) && !new.is_admin {
        return Err(Error::Invalid(
            "The first account turns signing in on, so it must be an admin's.".to_owned(),
        )
        .into());
    }
    let account = library.accounts.add(&new.name, new.is_admin).await?;
    note(&request, |entry| {
        entry.target = Some(format!("{}{}", account.name, if new.is_admin { " as admin" } else { "" }))
    });
    invitation(&library, &request, &caller, account).await
}

pub async fn invite(
    library: Data<Library>,
    request: HttpRequest,
    caller: ReqData<Caller>,
    name: Path<String>,
) -> Result {
    invitation(&library, &request, &caller, library.accounts.named(&name).await?).await
}

pub async fn change_account(
    library: Data<Library>,
    request: HttpRequest,
    name: Path<String>,
    body: Bytes,
) -> Result {
    let change: AccountChange = json_body(&body)?;
    let account = library.accounts.change(&name, &change).await?;
    let parts = [
        change.name.map(|_| format!("renamed to {}", account.name)),
        change
            .is_admin
            .map(|is_admin| if is_admin { "made an admin" } else { "no longer an admin" }.to_owned()),
        change.is_disabled.map(|is_disabled| if is_disabled { "disabled" } else { "enabled" }.to_owned()),
    ];
    let parts: Vec<_> = parts.into_iter().flatten().collect();
    note(&request, |entry| entry.target = Some(format!("{name}: {}", parts.join(", "))));
    Ok(HttpResponse::Ok().json(account))
}

pub async fn revocation(library: Data<Library>, name: Path<String>) -> Result {
    Ok(HttpResponse::Ok().json(library.accounts.preview_revocation(&name).await?))
}

pub async fn delete_account(library: Data<Library>, name: Path<String>) -> Result {
    library.accounts.delete(&name).await?;
    Ok(HttpResponse::NoContent().finish())
}

pub async fn audit(library: Data<Library>, Query(filter): Query<AuditFilter>) -> Result {
    Ok(HttpResponse::Ok().json(library.accounts.audit_log(None, &filter).await?))
}

async fn tokens_of(library: &Library, caller: &Caller) -> Result<Vec<Token>> {
    let is_own = |token: &Token| {
        !token.belongs_to_project
            && caller.person().is_some_and(|person| person.account.name == token.account)
    };
    let mut tokens = library.accounts.tokens().await?;
    tokens.retain(|token| {
        is_own(token) || caller.role_in(token.project.as_deref().unwrap_or("")) == Some(Role::Admin)
    });
    Ok(tokens)
}

pub async fn tokens(library: Data<Library>, caller: ReqData<Caller>) -> Result {
    Ok(HttpResponse::Ok().json(List { items: tokens_of(&library, &caller).await? }))
}

fn note_token(request: &HttpRequest, token: &Token) {
    note(request, |entry| {
        entry.project = token.project.clone();
        entry.target = Some(format!("{} ({})", token.name, token.scope.as_str()));
    });
}

pub async fn add_token(
    library: Data<Library>,
    request: HttpRequest,
    caller: ReqData<Caller>,
    body: Bytes,
) -> Result {
    let new: NewToken = json_body(&body)?;
    let person = caller.person().ok_or(Error::Unauthorized("Sign in."))?;
    if let Some(project) = &new.project {
        let wanted = if new.belongs_to_project {
            Role::Admin
        } else {
            new.scope.highest_role().unwrap_or(Role::Member)
        };
        require_role(&caller, project, wanted)?;
    }
    let token = library.accounts.add_token(&person.account, new).await?;
    note_token(&request, &token);
    Ok(HttpResponse::Created().json(token))
}

pub async fn revoke_token(
    library: Data<Library>,
    request: HttpRequest,
    caller: ReqData<Caller>,
    id: Path<String>,
) -> Result {
    let token = tokens_of(&library, &caller).await?.into_iter().find(|token| token.id == *id);
    let token = token.ok_or_else(|| Error::NotFound("There is no such token.".to_owned()))?;
    library.accounts.revoke_token(&token).await?;
    note_token(&request, &token);
    Ok(HttpResponse::NoContent().finish())
}
