//! With no accounts, being on this machine is the only credential. So a web page from elsewhere must not
//! borrow it, by a request across sites or by pointing its own name at 127.0.0.1.

use super::problem::ApiError;
use actix_web::HttpRequest;
use actix_web::body::{BoxBody, MessageBody};
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::http::uri::Authority;
use actix_web::http::{StatusCode, header};
use actix_web::middleware::Next;
use std::net::IpAddr;

fn host(request: &HttpRequest) -> &str {
    request.headers().get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or("")
}

/// The address by which the caller knows this server, which a forwarded port changes.
pub fn base_url(request: &HttpRequest) -> String {
    format!("http://{}", host(request))
}

fn is_loopback(host: &str) -> bool {
    let is_own = |name: &str| {
        name.eq_ignore_ascii_case("localhost")
            || name.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    };
    !host.contains('@') && host.parse::<Authority>().is_ok_and(|authority| is_own(authority.host()))
}

pub async fn only_own_site(
    request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> Result<ServiceResponse<BoxBody>, actix_web::Error> {
    let refusal = if !is_loopback(host(request.request())) {
        "This server only answers to localhost and loopback addresses, and the Host header names neither."
    } else if request
        .headers()
        .get(header::ORIGIN)
        .is_some_and(|origin| *origin != base_url(request.request()))
    {
        "This server takes no requests from other sites, and the Origin header names one."
    } else {
        return Ok(next.call(request).await?.map_into_boxed_body());
    };
    Ok(request.error_response(ApiError::new(StatusCode::FORBIDDEN, refusal)))
}
