//! Reads and sets cookies.

use super::site::{Site, base_url, header_of};
use actix_web::HttpRequest;

pub const SESSION_COOKIE: &str = "tracedock_session";

pub fn cookie<'a>(request: &'a HttpRequest, name: &str) -> Option<&'a str> {
    let all = request
        .headers()
        .get_all("cookie")
        .filter_map(|line| line.to_str().ok())
        .flat_map(|line| line.split(';'));
    all.filter_map(|pair| pair.trim().split_once('=')).find(|(key, _)| *key == name).map(|(_, value)| value)
}

pub fn set_cookie(request: &HttpRequest, name: &str, value: &str, seconds: i64) -> (&'static str, String) {
    let is_tls = [base_url(request).as_str(), header_of(request, "origin").unwrap_or("")]
        .iter()
        .any(|url| url.starts_with("https:"));
    let path = Some(Site::of(request).prefix()).filter(|prefix| !prefix.is_empty()).unwrap_or("/");
    (
        "Set-Cookie",
        format!(
            "{name}={value}; Path={path}; Max-Age={seconds}; HttpOnly; SameSite=Lax{}",
            if is_tls { "; Secure" } else { "" }
        ),
    )
}
