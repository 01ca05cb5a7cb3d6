//! Signing in and out.

use super::access::note;
use super::body::json_body;
use super::cookie::{SESSION_COOKIE, cookie, set_cookie};
use super::problem::Result;
use super::query::Query;
use super::site::{Site, base_url};
use crate::oidc::{Provider, Refusal};
use actix_web::web::{Bytes, Data, ReqData};
use actix_web::{HttpRequest, HttpResponse};
use schemars::JsonSchema;
use serde::Deserialize;
use tracedock_library::accounts::{Caller, SESSION_MS};
use tracedock_library::{Error, Library};
use tracedock_shared::team::{Account, Credentials, PasswordChange, Session};

/// Ties a single sign-on to the browser that began it.
const STATE_COOKIE: &str = "tracedock_sign_on";

pub async fn current(library: Data<Library>, request: HttpRequest, caller: ReqData<Caller>) -> Result {
    let has_accounts = !matches!(*caller, Caller::Local);
    Ok(HttpResponse::Ok().json(Session {
        has_accounts,
        has_single_sign_on: Site::of(&request).provider.is_some(),
        needs_setup: has_accounts && !library.accounts.has_admin().await?,
        account: caller.person().map(|person| person.account.clone()),
    }))
}

async fn session_cookie(
    library: &Library,
    request: &HttpRequest,
    account: &Account,
) -> Result<(&'static str, String), Error> {
    note(request, |entry| {
        entry.actor.clone_from(&account.name);
        entry.actor_id = Some(account.id.clone());
    });
    Ok(set_cookie(
        request,
        SESSION_COOKIE,
        &library.accounts.begin_session(account).await?,
        SESSION_MS / 1000,
    ))
}

async fn signed_in(library: &Library, request: &HttpRequest, account: Account) -> Result {
    let cookie = session_cookie(library, request, &account).await?;
    let has_single_sign_on = Site::of(request).provider.is_some();
    Ok(HttpResponse::Ok().append_header(cookie).json(Session {
        has_accounts: true,
        has_single_sign_on,
        needs_setup: false,
        account: Some(account),
    }))
}

pub async fn sign_in(library: Data<Library>, request: HttpRequest, body: Bytes) -> Result {
    let Credentials { name, password } = json_body(&body)?;
    let outcome =
        library.accounts.verify(&name, &password, &Site::of(&request).client_address(&request)).await;
    if let Err(Error::Unauthorized(_)) = outcome {
        // A name that is no account's may be a password in the wrong field.
        let known = library.accounts.named(&name).await.ok().map(|account| account.name);
        note(&request, |entry| (entry.action, entry.target) = ("session.refuse".to_owned(), known));
    }
    signed_in(&library, &request, outcome?).await
}

pub async fn sign_out(library: Data<Library>, request: HttpRequest) -> Result {
    library.accounts.end_session(cookie(&request, SESSION_COOKIE).unwrap_or("")).await?;
    Ok(HttpResponse::NoContent().append_header(set_cookie(&request, SESSION_COOKIE, "", 0)).finish())
}

pub async fn welcome(library: Data<Library>, request: HttpRequest, body: Bytes) -> Result {
    signed_in(&library, &request, library.accounts.welcome(&json_body(&body)?).await?).await
}

pub async fn change_password(
    library: Data<Library>,
    request: HttpRequest,
    caller: ReqData<Caller>,
    body: Bytes,
) -> Result {
    let change: PasswordChange = json_body(&body)?;
    let name = caller.person().map_or("", |person| &person.account.name);
    let account = match library
        .accounts
        .verify(name, &change.current, &Site::of(&request).client_address(&request))
        .await
    {
        Err(Error::Unauthorized(_)) => Err(Error::Invalid("The current password is wrong.".to_owned())),
        outcome => outcome,
    }?;
    library.accounts.set_password(&account, &change.new).await?;
    signed_in(&library, &request, account).await
}

#[derive(Deserialize, JsonSchema)]
pub struct SignOnStart {
    /// The path to come back to
    next: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct SignOnReturn {
    code: Option<String>,
    state: Option<String>,
    error: Option<String>,
    error_description: Option<String>,
}

/// With the address that it sends people back to.
fn provider(request: &HttpRequest) -> Result<(&Provider, String), Error> {
    let provider = Site::of(request)
        .provider
        .as_ref()
        .ok_or_else(|| Error::NotFound("This server has no single sign-on.".to_owned()))?;
    Ok((provider, format!("{}/oidc/callback", base_url(request))))
}

/// A browser is sent back to the page that it came from, which shows the cause.
fn or_back_to_sign_in(request: &HttpRequest, outcome: Result<HttpResponse, Error>) -> HttpResponse {
    outcome.unwrap_or_else(|error| {
        tracing::warn!(%error, "a single sign-on failed");
        let cause = if matches!(error, Error::Forbidden(_)) { "disabled" } else { "provider" };
        HttpResponse::SeeOther()
            .append_header(("Location", format!("{}/sign-in?failed={cause}", base_url(request))))
            .finish()
    })
}

pub async fn leave_for_provider(
    library: Data<Library>,
    request: HttpRequest,
    Query(query): Query<SignOnStart>,
) -> Result {
    let (provider, callback) = provider(&request)?;
    let next =
        query.next.filter(|next| next.starts_with('/') && next.bytes().all(|byte| byte.is_ascii_graphic()));
    let leave = provider
        .begin(&library.accounts, &callback, next.unwrap_or_else(|| "/".to_owned()))
        .await
        .map(|(address, state)| {
            HttpResponse::SeeOther()
                .append_header(set_cookie(&request, STATE_COOKIE, &state, 600))
                .append_header(("Location", address.as_str()))
                .finish()
        });
    Ok(or_back_to_sign_in(&request, leave))
}

pub async fn return_from_provider(
    library: Data<Library>,
    request: HttpRequest,
    Query(query): Query<SignOnReturn>,
) -> Result {
    let (provider, callback) = provider(&request)?;
    let finish = async {
        let Some(code) = &query.code else {
            let refusal = Refusal {
                error: query.error.unwrap_or_default(),
                error_description: query.error_description,
            };
            return Err(Error::Provider(refusal.to_string()));
        };
        let state = query.state.as_deref().filter(|state| cookie(&request, STATE_COOKIE) == Some(state));
        let state = state.ok_or(Error::Unauthorized("The sign-in began in another browser."))?;
        let (account, next) = provider.finish(&library.accounts, &callback, state, code).await?;
        let cookie = session_cookie(&library, &request, &account).await?;
        note(&request, |entry| entry.action = "session.begin".to_owned());
        Ok(HttpResponse::SeeOther()
            .append_header(cookie)
            .append_header(("Location", base_url(&request) + &next))
            .finish())
    };
    Ok(or_back_to_sign_in(&request, finish.await))
}
