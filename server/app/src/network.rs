//! What the program's own HTTP clients share.

use std::net::IpAddr;
use std::time::Duration;
use url::Url;

/// Must run before any client is made: TLS has no cipher library of its own.
#[expect(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but the alternative takes minutes to build"
)]
pub fn prepare_tls() {
    let _ = rustls::crypto::ring::default_provider().install_default();
}

pub fn parse_base_url(text: &str) -> Result<Url, &'static str> {
    let url = Url::parse(text)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or("the address must start with http:// or https://")?;
    (!url.path().contains("/api/v1")).then_some(url).ok_or("give the server's address without /api/v1")
}

pub fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

/// It follows no redirects, which would carry credentials elsewhere, and reaches loopback without a proxy.
pub fn client(peer: &Url) -> reqwest::ClientBuilder {
    let builder = reqwest::Client::builder()
        .user_agent(concat!("tracedock/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(Duration::from_secs(15));
    if peer.host_str().is_some_and(is_loopback) { builder.no_proxy() } else { builder }
}
