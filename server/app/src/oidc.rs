//! Single sign-on by OpenID Connect: the authorization code flow, with PKCE.

use anyhow::{Context, ensure};
use base64::prelude::*;
use jsonwebtoken::jwk::JwkSet;
use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::time::Duration;
use tracedock_library::accounts::{Accounts, Purpose};
use tracedock_library::{Error, Result, new_secret};
use tracedock_shared::team::Account;
use url::Url;

const LIFETIME_MS: i64 = 10 * 60_000;
const TIMEOUT: Duration = Duration::from_secs(15);

pub struct ProviderSettings {
    pub issuer: Url,
    pub client_id: String,
    pub client_secret: Option<String>,
}

pub struct Provider {
    settings: ProviderSettings,
    http: reqwest::Client,
}

#[derive(Deserialize)]
struct Discovery {
    issuer: String,
    authorization_endpoint: String,
    token_endpoint: String,
    jwks_uri: String,
    userinfo_endpoint: Option<String>,
}

/// What is kept between leaving for the provider and coming back.
#[derive(Serialize, Deserialize)]
struct Pending {
    nonce: String,
    verifier: String,
    next: String,
}

#[derive(Deserialize)]
struct Tokens {
    id_token: String,
    access_token: String,
}

#[derive(Clone, Deserialize)]
struct Claims {
    sub: String,
    nonce: Option<String>,
    preferred_username: Option<String>,
    email: Option<String>,
}

async fn fetch<T: DeserializeOwned>(request: reqwest::RequestBuilder) -> anyhow::Result<T> {
    Ok(request.timeout(TIMEOUT).send().await?.error_for_status()?.json().await?)
}

fn failed(error: anyhow::Error) -> Error {
    Error::Provider(format!("{error:#}"))
}

impl Provider {
    pub fn new(settings: ProviderSettings) -> anyhow::Result<Self> {
        Ok(Self { http: crate::network::client(&settings.issuer).build()?, settings })
    }

    /// Asked for each time, so that the server starts without the provider, and follows its changes of keys.
    async fn discover(&self) -> anyhow::Result<Discovery> {
        let issuer = self.settings.issuer.as_str().trim_end_matches('/');
        let found: Discovery =
            fetch(self.http.get(format!("{issuer}/.well-known/openid-configuration"))).await?;
        ensure!(
            found.issuer.trim_end_matches('/') == issuer,
            "it calls itself {}, which is not --oidc-issuer",
            found.issuer
        );
        Ok(found)
    }

    /// Where to send the browser, and the state that it must come back with.
    pub async fn begin(&self, accounts: &Accounts, callback: &str, next: String) -> Result<(Url, String)> {
        let found = self.discover().await.map_err(failed)?;
        let pending = Pending { nonce: new_secret(), verifier: new_secret(), next };
        let state = accounts
            .issue_ticket(Purpose::SingleSignOn, &serde_json::to_string(&pending)?, LIFETIME_MS)
            .await?;
        let parameters = [
            ("response_type", "code"),
            ("scope", "openid profile email"),
            ("client_id", &self.settings.client_id),
            ("redirect_uri", callback),
            ("state", &state),
            ("nonce", &pending.nonce),
            ("code_challenge", &BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&pending.verifier))),
            ("code_challenge_method", "S256"),
        ];
        Ok((
            Url::parse_with_params(&found.authorization_endpoint, parameters)
                .map_err(|error| failed(error.into()))?,
            state,
        ))
    }

    /// The account, and where the browser was going.
    pub async fn finish(
        &self,
        accounts: &Accounts,
        callback: &str,
        state: &str,
        code: &str,
    ) -> Result<(Account, String)> {
        let ticket = accounts.redeem(Purpose::SingleSignOn, state).await?;
        let pending: Pending = serde_json::from_str(
            &ticket.ok_or(Error::Unauthorized("The sign-in took too long. Try again."))?,
        )?;
        let (identity, name) = self.identify(callback, code, &pending).await.map_err(failed)?;
        Ok((accounts.of_identity(&identity, &name).await?, pending.next))
    }

    async fn identify(
        &self,
        callback: &str,
        code: &str,
        pending: &Pending,
    ) -> anyhow::Result<(String, String)> {
        let found = self.discover().await?;
        let ProviderSettings { client_id, client_secret, .. } = &self.settings;
        let form = [
            ("grant_type", "authorization_code"),
            ("code", code),
            ("redirect_uri", callback),
            ("code_verifier", &pending.verifier),
            ("client_id", client_id),
        ];
        let mut exchange = self.http.post(&found.token_endpoint).form(&form);
        if let Some(secret) = client_secret {
            const RESERVED: &percent_encoding::AsciiSet =
                &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
            exchange = exchange.basic_auth(
                utf8_percent_encode(client_id, RESERVED),
                Some(utf8_percent_encode(secret, RESERVED)),
            );
        }
        let tokens: Tokens =
            fetch(exchange).await.context("it did not take the code; check the client's id and secret")?;

        let header = jsonwebtoken::decode_header(&tokens.id_token)?;
        let keys = fetch::<JwkSet>(self.http.get(&found.jwks_uri)).await?;
        ensure!(
            !matches!(header.alg, Algorithm::HS256 | Algorithm::HS384 | Algorithm::HS512),
            "its ID token is not signed with a public key"
        );
        let key = header
            .kid
            .map_or(keys.keys.first(), |id| keys.find(&id))
            .context("it does not publish the key of its ID token")?;
        let mut validation = Validation::new(header.alg);
        validation.set_issuer(&[&found.issuer]);
        validation.set_audience(&[client_id]);
        validation.set_required_spec_claims(&["exp", "iss", "aud", "sub"]);
        let claims =
            jsonwebtoken::decode::<Claims>(&tokens.id_token, &DecodingKey::from_jwk(key)?, &validation)?
                .claims;
        ensure!(claims.nonce.as_ref() == Some(&pending.nonce), "its ID token belongs to another sign-in");

        let mut name = claims.preferred_username.or(claims.email);
        if let Some(address) = found.userinfo_endpoint.filter(|_| name.is_none()) {
            let more: Claims = fetch(self.http.get(address).bearer_auth(tokens.access_token)).await?;
            name = more.preferred_username.or(more.email).filter(|_| more.sub == claims.sub);
        }
        Ok((serde_json::to_string(&(found.issuer, &claims.sub))?, name.unwrap_or(claims.sub)))
    }
}
