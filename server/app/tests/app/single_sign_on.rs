//! Single sign-on against a stand-in provider that is as strict as real ones. `e2e/tests/team.spec.ts` uses a real one.

use crate::captures::TABLE;
use crate::client::{Client, Response};
use crate::server::Server;
use crate::team::{PASSWORD, share, ticket_in, token};
use base64::prelude::*;
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use ring::signature::{Ed25519KeyPair, KeyPair};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

struct Provider {
    issuer: String,
    method: &'static str,
    key: Vec<u8>,
}

fn parameters(text: &str) -> HashMap<String, String> {
    form_urlencoded::parse(text.as_bytes()).into_owned().collect()
}

impl Provider {
    /// Returns its address. `method` is the one way in which it lets a client authenticate.
    fn start(method: &'static str) -> String {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let issuer = format!("http://{}", listener.local_addr().unwrap());
        let key = Ed25519KeyPair::generate_pkcs8(&ring::rand::SystemRandom::new()).unwrap().as_ref().to_vec();
        let provider = Self { issuer: issuer.clone(), method, key };
        std::thread::spawn(move || {
            listener.incoming().flatten().for_each(|connection| provider.serve(&connection))
        });
        issuer
    }

    fn serve(&self, mut connection: &TcpStream) {
        let mut reader = BufReader::new(connection);
        let head: Vec<_> =
            reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        let header = |name: &str| head.iter().find_map(|line| line.strip_prefix(name));
        let length = header("content-length: ").map_or(0, |length| length.parse().unwrap());
        let form = parameters(&std::io::read_to_string(reader.take(length)).unwrap());
        let answer = match head[0].split(' ').nth(1).unwrap() {
            "/keys" => self.keys(),
            "/token" => self.tokens(header("authorization: Basic "), &form),
            _ => json!({
                "issuer": self.issuer, "authorization_endpoint": format!("{}/authorize", self.issuer),
                "token_endpoint": format!("{}/token", self.issuer), "jwks_uri": format!("{}/keys", self.issuer),
                "token_endpoint_auth_methods_supported": [self.method],
            }),
        };
        let status = if answer["error"].is_null() { 200 } else { 401 };
        write!(connection, "HTTP/1.1 {status} -\r\nConnection: close\r\n\r\n{answer}").unwrap();
    }

    fn keys(&self) -> Value {
        let public =
            BASE64_URL_SAFE_NO_PAD.encode(Ed25519KeyPair::from_pkcs8(&self.key).unwrap().public_key());
        json!({"keys": [
            {"kty": "AKP", "alg": "ML-DSA-65", "kid": "future", "pub": "AAAA"},
            {"kty": "OKP", "crv": "Ed25519", "kid": "current", "x": public},
        ]})
    }

    /// A code is the claims that the test wants.
    fn tokens(&self, basic: Option<&str>, form: &HashMap<String, String>) -> Value {
        let in_form = ["client_id", "client_secret"].map(|name| form.get(name).map(String::as_str));
        let is_client = match self.method {
            "client_secret_basic" => {
                basic == Some(&BASE64_STANDARD.encode("dock:right")) && in_form == [None, None]
            }
            _ => basic.is_none() && in_form == [Some("dock"), Some("right")],
        };
        if !is_client {
            return json!({"error": "invalid_client", "error_description": "The secret has expired."});
        }
        let mut claims: Value = serde_json::from_str(&form["code"]).unwrap();
        claims["iss"] = json!(self.issuer);
        let header = Header { kid: Some("current".to_owned()), ..Header::new(Algorithm::EdDSA) };
        let id_token = jsonwebtoken::encode(&header, &claims, &EncodingKey::from_ed_der(&self.key)).unwrap();
        json!({"id_token": id_token, "access_token": "unused"})
    }
}

fn server_with(method: &'static str, secret: &str) -> Server {
    Server::start(&[
        "--oidc-issuer",
        &Provider::start(method),
        "--oidc-client-id",
        "dock",
        "--oidc-client-secret",
        secret,
    ])
}

fn sign_on(server: &Server, audience: &str, groups: &[&str]) -> Response {
    let start = server.request("GET", "/oidc/start", &[], b"");
    let asked = parameters(start.header("location").split_once('?').unwrap().1);
    let claims = json!({"sub": "7", "aud": audience, "exp": 9_000_000_000_u64, "nonce": asked["nonce"], "preferred_username": "dev", "groups": groups});
    let query = form_urlencoded::Serializer::new(String::new())
        .append_pair("state", &asked["state"])
        .append_pair("code", &claims.to_string())
        .finish();
    server.with_cookie_of(&start).request("GET", &format!("/oidc/callback?{query}"), &[], b"")
}

#[test]
fn the_client_authenticates_in_the_one_way_that_the_provider_supports() {
    for method in ["client_secret_basic", "client_secret_post"] {
        let server = server_with(method, "right");
        assert_eq!(
            server.with_cookie_of(&sign_on(&server, "dock", &[])).get("/session")["account"]["name"],
            "dev"
        );
        assert!(sign_on(&server, "another client", &[]).header("location").ends_with("failed=provider"));
    }
}

#[test]
fn the_providers_own_words_reach_the_log() {
    let server = server_with("client_secret_basic", "wrong");
    assert!(sign_on(&server, "dock", &[]).header("location").ends_with("failed=provider"));
    server.request(
        "GET",
        "/oidc/callback?error=access_denied&error_description=Not+assigned+to+the+app",
        &[],
        b"",
    );
    assert!(
        server.log().contains("The secret has expired.") && server.log().contains("Not assigned to the app")
    );
}

#[test]
fn a_group_gives_a_role_and_leaving_it_revokes_what_rested_on_that() {
    let server = server_with("client_secret_basic", "right");
    let welcome = json!({"ticket": ticket_in(&server.log()), "name": "root", "password": PASSWORD});
    let admin = server.with_cookie_of(&server.api("POST", "/welcome", welcome.to_string()));
    admin.send("PUT", "/projects/default/groups/%2Feng%2Fgpu", json!({"role": "member"}));
    admin.send("PUT", "/projects/default/groups/everyone", json!({"role": "viewer"}));
    let sign_on_in = |groups: &[&str]| server.with_cookie_of(&sign_on(&server, "dock", groups));
    let role = |person: &Client| person.listed("/projects", "role");

    let dev = sign_on_in(&["everyone", "/eng/gpu"]);
    assert_eq!(role(&dev), "member");
    let capture = dev.upload("name=a", TABLE);
    let link = share(&dev, &capture, false);
    let script = server.with_token(&token(&dev, "read", Some("default")));
    let statuses = || [server.api("GET", &link, "").status, script.api("GET", &capture, "").status];
    assert_eq!(statuses(), [200, 200]);

    assert_eq!(role(&sign_on_in(&["everyone"])), "viewer");
    assert_eq!(statuses(), [404, 200]);
    admin.send("DELETE", "/projects/default/groups/everyone", json!({}));
    assert_eq!(role(&dev), "");

    assert_eq!(role(&sign_on_in(&["/eng/gpu"])), "member");
    assert_eq!(statuses(), [404, 401]);
}
