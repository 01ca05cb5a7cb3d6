//! Single sign-on by OpenID Connect: the authorization code flow, with PKCE.

use anyhow::{Context, anyhow, ensure};
use base64::prelude::*;
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};
use std::fmt;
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
    /// Asked for beside `openid profile email`.
    pub scopes: Vec<String>,
    pub groups_claim: String,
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
    /// Empty means Basic authentication.
    #[serde(default)]
    token_endpoint_auth_methods_supported: Vec<String>,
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

/// Each key is read by itself, since a provider may publish some of a kind that we do not know.
#[derive(Deserialize)]
struct KeySet {
    keys: Vec<Value>,
}

#[derive(Clone, Deserialize)]
struct Claims {
    sub: String,
    nonce: Option<String>,
    preferred_username: Option<String>,
    email: Option<String>,
    #[serde(flatten)]
    others: Map<String, Value>,
}

impl Claims {
    fn name(&self) -> Option<String> {
        self.preferred_username.clone().or(self.email.clone())
    }

    /// Some providers give a single group as a string.
    fn groups(&self, claim: &str) -> Option<Vec<String>> {
        match self.others.get(claim)? {
            Value::Array(names) => Some(names.iter().filter_map(Value::as_str).map(str::to_owned).collect()),
            name => Some(vec![name.as_str()?.to_owned()]),
        }
    }
}

struct Identity {
    /// The issuer and the subject.
    key: String,
    name: String,
    groups: Vec<String>,
}

/// How a provider says no, in an answer or in the address that it sends the browser back to.
#[derive(Deserialize)]
pub struct Refusal {
    pub error: String,
    pub error_description: Option<String>,
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "it said {:?}", self.error)?;
        self.error_description.iter().try_for_each(|description| write!(out, ": {description:?}"))
    }
}

async fn fetch<T: DeserializeOwned>(request: reqwest::RequestBuilder) -> anyhow::Result<T> {
    let response = request.timeout(TIMEOUT).send().await?;
    if let Err(error) = response.error_for_status_ref() {
        return Err(match response.json::<Refusal>().await {
            Ok(refusal) => anyhow!("{refusal}"),
            Err(_) => error.into(),
        });
    }
    Ok(response.json().await?)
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
            .issue_ticket(Purpose::SingleSignOn, &serde_json::to_string(&pending)?, None, LIFETIME_MS)
            .await?;
        let scopes = format!("openid profile email {}", self.settings.scopes.join(" "));
        let parameters = [
            ("response_type", "code"),
            ("scope", scopes.trim_end()),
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
        let identity = self.identify(callback, code, &pending).await.map_err(failed)?;
        let account = accounts.of_identity(&identity.key, &identity.name).await?;
        accounts.set_groups(&account, &identity.groups).await?;
        Ok((account, pending.next))
    }

    /// A client authenticates in exactly one way, since some providers refuse a request that uses two.
    async fn exchange(
        &self,
        found: &Discovery,
        callback: &str,
        code: &str,
        verifier: &str,
    ) -> anyhow::Result<Tokens> {
        const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
        let ProviderSettings { client_id, client_secret, .. } = &self.settings;
        let supports =
            |method: &str| found.token_endpoint_auth_methods_supported.iter().any(|own| own == method);
        let mut form = vec![
            ("grant_type", "authorization_code"),
            ("code", code),
            ("redirect_uri", callback),
            ("code_verifier", verifier),
        ];
        let mut request = self.http.post(&found.token_endpoint);
        match client_secret {
            None => form.push(("client_id", client_id)),
            Some(secret) if supports("client_secret_post") && !supports("client_secret_basic") => {
                form.extend([("client_id", client_id.as_str()), ("client_secret", secret)]);
            }
            Some(secret) => {
                request = request.basic_auth(
                    utf8_percent_encode(client_id, RESERVED),
                    Some(utf8_percent_encode(secret, RESERVED)),
                );
            }
        }
        fetch(request.form(&form)).await.context("it refused the code; check the client's id and secret")
    }

    async fn verified_claims(&self, found: &Discovery, id_token: &str) -> anyhow::Result<Claims> {
        let header = jsonwebtoken::decode_header(id_token)?;
        ensure!(
            !matches!(header.alg, Algorithm::HS256 | Algorithm::HS384 | Algorithm::HS512),
            "its ID token is not signed with a public key"
        );
        let mut validation = Validation::new(header.alg);
        validation.set_issuer(&[&found.issuer]);
        validation.set_audience(&[&self.settings.client_id]);
        validation.set_required_spec_claims(&["exp", "iss", "aud", "sub"]);
        let published: KeySet = fetch(self.http.get(&found.jwks_uri)).await?;
        let mut failure = anyhow!("it does not publish the key of its ID token");
        for key in published.keys.into_iter().filter_map(|key| serde_json::from_value::<Jwk>(key).ok()) {
            if header.kid.is_some() && key.common.key_id != header.kid {
                continue;
            }
            match DecodingKey::from_jwk(&key)
                .and_then(|key| jsonwebtoken::decode(id_token, &key, &validation))
            {
                Ok(token) => return Ok(token.claims),
                Err(error) => failure = anyhow!(error).context("its ID token is not valid"),
            }
        }
        Err(failure)
    }

    async fn identify(&self, callback: &str, code: &str, pending: &Pending) -> anyhow::Result<Identity> {
        let found = self.discover().await?;
        let tokens = self.exchange(&found, callback, code, &pending.verifier).await?;
        let claims = self.verified_claims(&found, &tokens.id_token).await?;
        ensure!(claims.nonce.as_ref() == Some(&pending.nonce), "its ID token belongs to another sign-in");
        let mut name = claims.name();
        let mut groups = claims.groups(&self.settings.groups_claim);
        if (name.is_none() || groups.is_none())
            && let Some(address) = &found.userinfo_endpoint
        {
            // A failure here fails the sign-in: taken for no groups, it would revoke what rests on them.
            let more: Claims = fetch(self.http.get(address).bearer_auth(tokens.access_token)).await?;
            ensure!(more.sub == claims.sub, "its user information is someone else's");
            name = name.or(more.name());
            groups = groups.or(more.groups(&self.settings.groups_claim));
        }
        Ok(Identity {
            key: serde_json::to_string(&(found.issuer, &claims.sub))?,
            name: name.unwrap_or(claims.sub),
            groups: groups.unwrap_or_default(),
        })
    }
}
