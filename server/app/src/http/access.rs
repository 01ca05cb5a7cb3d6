//! Decides, before a handler runs, whether its caller may use it; and records what was done.

use super::cookie::{SESSION_COOKIE, cookie};
use super::endpoint::{Access, Endpoint};
use super::problem::{ApiError, Result};
use super::query::Argument;
use super::rate_limit::RateLimit;
use super::site::{Site, header_of};
use actix_web::body::BoxBody;
use actix_web::dev::{Payload, ServiceRequest, ServiceResponse};
use actix_web::middleware::Next;
use actix_web::web::Data;
use actix_web::{FromRequest, HttpMessage, HttpRequest};
use std::future::{Ready, ready};
use tracedock_library::accounts::Caller;
use tracedock_library::worker::Requester;
use tracedock_library::{Error, Library, Ownership};
use tracedock_shared::api::DEFAULT_PROJECT;
use tracedock_shared::team::{AuditEntry, Role, SHARE_PREFIX};

const SIGN_IN: Error = Error::Unauthorized("Sign in, or send a token as `Authorization: Bearer TOKEN`.");
const BAD_TOKEN: Error = Error::Unauthorized("The token is wrong, has expired, or has been revoked.");

/// The capture that the address names, once its caller may have it. It stands for its id.
#[derive(Clone)]
pub struct Target {
    id: String,
    /// What the caller knows it by, which a share link's secret may be.
    pub shown: String,
    /// Absent through a share link.
    pub role: Option<Role>,
    pub offers_original: bool,
    pub requester: Requester,
}

impl std::ops::Deref for Target {
    type Target = str;

    fn deref(&self) -> &str {
        &self.id
    }
}

impl Target {
    pub fn of(caller: &Caller, id: &str, project: &str) -> Self {
        let role = caller.role_in(project);
        Self {
            id: id.to_owned(),
            shown: id.to_owned(),
            role,
            offers_original: role.is_some(),
            requester: caller.requester(Some(project)),
        }
    }
}

impl Argument for Target {}

impl FromRequest for Target {
    type Error = ApiError;
    type Future = Ready<Result<Self>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(request.extensions().get::<Self>().cloned().ok_or_else(|| SIGN_IN.into()))
    }
}

/// Lets a handler say more about what it did than its address does.
pub fn note(request: &HttpRequest, change: impl FnOnce(&mut AuditEntry)) {
    request.extensions_mut().get_mut::<AuditEntry>().map(change);
}

pub async fn identify(library: &Library, request: &HttpRequest) -> Result<Caller, Error> {
    if !Site::of(request).requires_accounts && !library.accounts.exist().await? {
        return Ok(Caller::Local);
    }
    let bearer = header_of(request, "authorization")
        .and_then(|value| value.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    let person = match (bearer, cookie(request, SESSION_COOKIE)) {
        (Some((_, token)), _) => return library.accounts.of_token(token.trim()).await?.ok_or(BAD_TOKEN),
        // A browser names its page's origin with every change, and a foreign one has been refused already.
        (_, Some(_)) if !request.method().is_safe() && !request.headers().contains_key("origin") => {
            return Err(Error::Forbidden(
                "A change by cookie needs an Origin header. Scripts use a token.".to_owned(),
            ));
        }
        (_, Some(secret)) => library.accounts.of_session(secret).await?,
        _ => None,
    };
    Ok(person.map_or(Caller::Anonymous, |person| Caller::Person(Box::new(person))))
}

fn lacks(caller: &Caller, access: Access) -> Error {
    let is_scoped = caller.token().is_some() && !matches!(access, Access::SignedIn | Access::Admin);
    let scope = if is_scoped { " A token has no more than its scope allows." } else { "" };
    Error::Forbidden(format!("This requires {}.{scope}", access.describe()))
}

/// To someone outside a project, it does not exist.
pub fn require_role(caller: &Caller, project: &str, wanted: Role) -> Result<(), Error> {
    match caller.role_in(project) {
        Some(role) if role >= wanted => Ok(()),
        None if !caller.may_upload_to(project) => Err(Error::NoSuchProject),
        _ => Err(lacks(caller, Access::Project(wanted))),
    }
}

/// The project that an upload goes to. It is the token's, or the caller's only one, unless it is given.
pub fn upload_project(caller: &Caller, given: Option<&str>) -> Result<String, Error> {
    let own: Vec<_> = caller.named_projects().filter(|project| caller.may_upload_to(project)).collect();
    let fallback = match own[..] {
        [only] if !caller.may_upload_to(DEFAULT_PROJECT) => only.as_str(),
        _ => DEFAULT_PROJECT,
    };
    let project = given.or(caller.token().and_then(|token| token.project.as_deref())).unwrap_or(fallback);
    if !caller.may_upload_to(project) {
        return Err(Error::Forbidden(format!(
            "You may not upload to the project {project:?}, if it exists. That requires the role member, and a token for that project. --project names another."
        )));
    }
    Ok(project.to_owned())
}

pub async fn target(
    library: &Library,
    caller: &Caller,
    shown: &str,
    access: Access,
) -> Result<(Target, Ownership), Error> {
    if shown.starts_with(SHARE_PREFIX) {
        let ended = || {
            Error::NotFound("This share link has expired or has been revoked. Ask for a new one.".to_owned())
        };
        let (id, offers_original) = library.accounts.of_share(shown).await?.ok_or_else(ended)?;
        if !(matches!(access, Access::Shared | Access::SharedOrUploader)
            || access == Access::Original && offers_original)
        {
            return Err(Error::Forbidden("This share link does not allow that.".to_owned()));
        }
        let ownership = library.ownership(&id).await?;
        // All of a project's share links count as one caller, or more links would take more slots.
        let requester = Requester {
            caller: Some(format!("{SHARE_PREFIX}{}", ownership.project)),
            project: Some(ownership.project.clone()),
        };
        return Ok((
            Target { id, shown: shown.to_owned(), role: None, offers_original, requester },
            ownership,
        ));
    } else if matches!(caller, Caller::Anonymous) {
        return Err(SIGN_IN);
    }
    let ownership = library.ownership(shown).await?;
    let is_uploader =
        caller.may_upload_to(&ownership.project) && ownership.uploader.as_deref() == Some(caller.id());
    let role = caller.role_in(&ownership.project);
    if role.is_none() && !is_uploader {
        return Err(Error::NoSuchCapture);
    }
    let wanted = if let Access::Capture(wanted) = access { wanted } else { Role::Viewer };
    if role < Some(wanted) && !(is_uploader && access == Access::SharedOrUploader) {
        return Err(lacks(caller, access));
    }
    Ok((Target::of(caller, shown, &ownership.project), ownership))
}

async fn admit(
    library: &Library,
    request: &HttpRequest,
    caller: Caller,
    access: Access,
) -> Result<(), Error> {
    let part = |name| request.match_info().get(name).map(str::to_owned);
    let address = Site::of(request).client_address(request);
    let mut entry = AuditEntry {
        actor: caller.title(),
        actor_id: caller.owner_id().map(str::to_owned),
        address,
        project: part("project"),
        target: part("name"),
        ..AuditEntry::default()
    };
    match access {
        Access::Public => {}
        Access::Capture(_) | Access::Shared | Access::SharedOrUploader | Access::Original => {
            let (target, ownership) =
                target(library, &caller, &part("id").unwrap_or_default(), access).await?;
            if target.shown.starts_with(SHARE_PREFIX) {
                entry.actor += " by share link";
            }
            entry.project = Some(ownership.project);
            entry.target = Some(target.id.clone());
            entry.capture_name = Some(ownership.capture_name);
            request.extensions_mut().insert(target);
        }
        _ if matches!(caller, Caller::Anonymous) => return Err(SIGN_IN),
        Access::Known => {}
        Access::SignedIn if caller.person().is_some() && caller.token().is_none() => {}
        Access::Admin if caller.is_admin() => {}
        Access::SignedIn | Access::Admin => return Err(lacks(&caller, access)),
        Access::Project(role) => require_role(&caller, &part("project").unwrap_or_default(), role)?,
    }
    request.extensions_mut().insert(caller);
    request.extensions_mut().insert(entry);
    Ok(())
}

pub async fn guard(
    endpoint: Endpoint,
    mut request: ServiceRequest,
    next: Next<BoxBody>,
) -> Result<ServiceResponse, actix_web::Error> {
    let library = request.app_data::<Data<Library>>().cloned().expect("the server is made with its library");
    RateLimit::of(request.request()).lowest_rate.enforce_on_body(&mut request);
    // A probe must not fail for the load or for the database, or the server would be restarted for nothing.
    if request.path() == "/healthz" && !request.headers().contains_key("authorization") {
        return next.call(request).await;
    }
    let caller = identify(&library, request.request()).await;
    let id = caller
        .as_ref()
        .ok()
        .filter(|caller| caller.owner_id().is_some())
        .map(|caller| caller.id().to_owned());
    let id = id.unwrap_or_else(|| Site::of(request.request()).client_address(request.request()));
    if let Err(refusal) = RateLimit::of(request.request()).count_request(&id) {
        return Ok(request.error_response(refusal));
    }
    if let Err(error) = async { admit(&library, request.request(), caller?, endpoint.access).await }.await {
        return Ok(request.error_response(ApiError::from(error)));
    }
    let response = next.call(request).await?;
    let entry = response.request().extensions_mut().remove::<AuditEntry>();
    if let Some(mut entry) = entry {
        // A handler that names an action has it recorded even where it failed, as a wrong password does.
        if entry.action.is_empty() && response.status().as_u16() < 400 {
            entry.action = endpoint.action.unwrap_or_default().to_owned();
        }
        if !entry.action.is_empty() {
            library.accounts.record(entry).await;
        }
    }
    Ok(response)
}
