//! Where the server lives, as its users see it, and which requests are from there.

use super::framing::FrameOrigin;
use super::problem::ApiError;
use crate::network::is_loopback;
use crate::oidc::Provider;
use actix_web::HttpRequest;
use actix_web::body::{BoxBody, MessageBody};
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::http::uri::{Authority, Uri};
use actix_web::http::{StatusCode, header};
use actix_web::middleware::Next;
use actix_web::web::Data;
use std::net::IpAddr;
use url::Url;

/// Probes come by whatever name the cluster has for the server, and learn nothing private.
const FOR_ANY_HOST: [&str; 2] = ["/healthz", "/metrics"];

pub struct Site {
    pub public_url: Option<Url>,
    pub other_hosts: Vec<String>,
    pub frame_origins: Vec<FrameOrigin>,
    pub trusts_proxy: bool,
    pub serves_tls: bool,
    /// Even before there is an account.
    pub requires_accounts: bool,
    pub provider: Option<Provider>,
}

pub fn header_of<'a>(request: &'a HttpRequest, name: &str) -> Option<&'a str> {
    request.headers().get(name)?.to_str().ok()
}

impl Site {
    pub fn of(request: &HttpRequest) -> &Self {
        request.app_data::<Data<Self>>().expect("the server is made with its site")
    }

    /// Empty, or a path with no slash at its end.
    pub fn prefix(&self) -> &str {
        self.public_url.as_ref().map_or("", |url| url.path().trim_end_matches('/'))
    }

    /// The nearest proxy adds its own word last.
    fn forwarded<'a>(&self, request: &'a HttpRequest, name: &str) -> Option<&'a str> {
        if !self.trusts_proxy {
            return None;
        }
        let last = request.headers().get_all(name).last()?;
        last.to_str().ok()?.rsplit(',').next().map(str::trim)
    }

    pub fn client_address(&self, request: &HttpRequest) -> String {
        let forwarded =
            self.forwarded(request, "x-forwarded-for").and_then(|address| address.parse::<IpAddr>().ok());
        forwarded.or(request.peer_addr().map(|peer| peer.ip())).map(|ip| ip.to_string()).unwrap_or_default()
    }

    fn knows_host(&self, host: &str) -> bool {
        if host.contains('@') {
            return false;
        }
        let Ok(authority) = host.parse::<Authority>() else { return false };
        let name = authority.host();
        let public = self.public_url.as_ref().and_then(Url::host_str);
        let is_named = public
            .into_iter()
            .chain(self.other_hosts.iter().map(String::as_str))
            .any(|own| own.eq_ignore_ascii_case(name));
        // With accounts, a page that points its own name at us gets none of our cookies.
        let is_harmless = self.requires_accounts
            && (public.is_none() || name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok());
        is_loopback(name) || is_named || is_harmless
    }

    fn is_own_origin(&self, origin: &str, host: &str) -> bool {
        let behind_tls =
            if self.requires_accounts || self.serves_tls { origin.strip_prefix("https://") } else { None };
        origin.strip_prefix("http://").or(behind_tls) == Some(host)
            || self.public_url.as_ref().is_some_and(|url| url.origin().ascii_serialization() == origin)
    }
}

/// What every link starts with. Without `--public-url` it is the address that the caller used.
pub fn base_url(request: &HttpRequest) -> String {
    let site = Site::of(request);
    let is_tls = site.serves_tls || site.forwarded(request, "x-forwarded-proto") == Some("https");
    let scheme = if is_tls { "https" } else { "http" };
    match &site.public_url {
        Some(url) => url.as_str().trim_end_matches('/').to_owned(),
        None => format!("{scheme}://{}", header_of(request, "host").unwrap_or("")),
    }
}

/// A proxy may pass the prefix on or take it off, and both work.
fn strip_prefix(request: &mut ServiceRequest, prefix: &str) -> Option<()> {
    let rest = request.path().strip_prefix(prefix).filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
    let uri: Uri = format!("/{}?{}", rest.trim_start_matches('/'), request.query_string()).parse().ok()?;
    request.match_info_mut().get_mut().update(&uri);
    request.head_mut().uri = uri;
    Some(())
}

/// A web page from elsewhere must not borrow a visitor's rights: by a request across sites or, where being on this
/// machine is the only credential, by pointing its own name at 127.0.0.1.
pub async fn only_own_site(
    mut request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> Result<ServiceResponse<BoxBody>, actix_web::Error> {
    let prefix = Site::of(request.request()).prefix().to_owned();
    if !prefix.is_empty() {
        strip_prefix(&mut request, &prefix);
    }
    let site = Site::of(request.request());
    let host = header_of(request.request(), "host").unwrap_or("");
    let is_foreign =
        |origin: &header::HeaderValue| !origin.to_str().is_ok_and(|origin| site.is_own_origin(origin, host));
    let is_open_to_any_host = site.requires_accounts && FOR_ANY_HOST.contains(&request.path());
    let refusal = if !site.knows_host(host) && !is_open_to_any_host {
        "The Host header does not name this server. Its admin can add a name with --public-url or --allow-host."
    } else if request.headers().get(header::ORIGIN).is_some_and(is_foreign) {
        "This server takes no requests from other sites, and the Origin header names one."
    } else {
        return Ok(next.call(request).await?.map_into_boxed_body());
    };
    Ok(request.error_response(ApiError::new(StatusCode::FORBIDDEN, refusal)))
}
