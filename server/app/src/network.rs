//! TLS, and what the program's own HTTP clients share.

use anyhow::{Context, ensure};
use rustls::ServerConfig;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use std::net::IpAddr;
use std::path::Path;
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

/// Both files are PEM. `certificate` holds the server's own first, and then those of its issuers.
pub fn server_tls(certificate: &Path, key: &Path) -> anyhow::Result<ServerConfig> {
    let chain = CertificateDer::pem_file_iter(certificate).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let chain =
        chain.with_context(|| format!("--tls-cert {} cannot be read as PEM", certificate.display()))?;
    ensure!(!chain.is_empty(), "--tls-cert {} holds no certificate in PEM", certificate.display());
    let private = PrivateKeyDer::from_pem_file(key).with_context(|| {
        format!("--tls-key {} cannot be read as a private key in PEM, without a password", key.display())
    })?;
    let provider = CryptoProvider::get_default().context("TLS is not prepared")?.clone();
    let builder = ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
    let config = builder.with_no_client_auth().with_single_cert(chain, private);
    config.with_context(|| {
        format!("--tls-key {} does not go with --tls-cert {}", key.display(), certificate.display())
    })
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
