//! What those who run a server rely on.

use crate::captures::TABLE;
use crate::folder::Folder;
use crate::server::{Server, until};
use crate::team::{PASSWORD, ticket_in};
use serde_json::{Value, json};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;

#[test]
fn behind_a_proxy_every_link_has_the_public_address() {
    let public = "https://tools.example.test/gpu/dock";
    let server = Server::start(&["--public-url", public, "--trust-proxy"]);
    let proxied = [
        ("Host", "tools.example.test"),
        ("Origin", "https://tools.example.test"),
        ("X-Forwarded-For", "192.0.2.1, 192.0.2.7"),
    ];
    let welcome =
        json!({"ticket": ticket_in(&server.log()), "name": "root", "password": PASSWORD}).to_string();
    let session = server.request("POST", "/gpu/dock/api/v1/welcome", &proxied, welcome.as_bytes());
    let cookie = session.header("set-cookie");
    assert!(
        cookie.contains("; Path=/gpu/dock;")
            && cookie.ends_with("; Secure")
            && server.log().contains(&format!("{public}/welcome#"))
    );

    let browser = server.with_cookie_of(&session);
    assert!(
        browser.get(&browser.upload("name=a", TABLE))["url"]
            .as_str()
            .unwrap()
            .starts_with(&format!("{public}/c/"))
    );
    assert_eq!(browser.listed("/audit", "address"), "127.0.0.1 192.0.2.7");
    for page in ["/gpu/dock/", "/"] {
        assert!(server.request("GET", page, &proxied, b"").text().contains(r#"src="/gpu/dock/assets/"#));
    }
    assert_eq!(
        ["/", "/healthz"].map(|path| server.request("GET", path, &[("Host", "example.test")], b"").status),
        [403, 200]
    );
}

#[test]
fn metrics_and_logs_count_what_happened() {
    let server = Server::start(&["--log-format", "json"]);
    let path = server.upload("name=a", TABLE);
    server.upload("name=b", "noise");
    server.api("GET", "/captures/none", "");

    let lines = [
        r#"tracedock_http_requests_total{method="POST",route="/api/v1/captures",status="201"} 2"#,
        r#"tracedock_http_requests_total{method="GET",route="/api/v1/captures/{id}",status="404"} 1"#,
        r#"tracedock_import_seconds_count{format="counter-csv"} 1"#,
        r#"tracedock_verdicts_total{verdict="pass"} 1"#,
        r#"tracedock_verdicts_total{verdict="unreadable"} 1"#,
        r#"tracedock_jobs{state="waiting"} 0"#,
    ];
    until(|| lines.iter().all(|line| server.request("GET", "/metrics", &[], b"").text().contains(line)));
    let log: Vec<Value> = server.log().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(
        log.iter()
            .any(|line| line["message"] == "imported" && path.ends_with(line["capture"].as_str().unwrap()))
    );
}

#[test]
fn a_server_that_is_told_to_stop_finishes_the_upload_under_way() {
    let mut server = Server::start(&[]);
    let mut connection = server.begin("POST /api/v1/captures?name=a", TABLE.len(), &TABLE[..5]);
    until(|| !server.files_in("store").is_empty());

    std::process::Command::new("sh")
        .args(["-c", &format!("kill -TERM {}", server.process.id())])
        .status()
        .unwrap();
    until(|| TcpStream::connect(server.base.trim_start_matches("http://")).is_err());
    let mut answer = String::new();
    connection
        .write_all(&TABLE.as_bytes()[5..])
        .and_then(|()| connection.read_to_string(&mut answer))
        .unwrap();

    assert!(answer.starts_with("HTTP/1.1 201") && server.process.wait().unwrap().success(), "{answer}");
    server.crash_and_restart(|_| {});
    until(|| server.get("/captures")["items"][0]["verdict"] == "pass");
}

#[test]
fn the_openapi_document_defines_all_that_it_refers_to() {
    let document = Server::start(&[]).get("/openapi.json");
    let text = document.to_string();
    let references: Vec<_> =
        text.split(r##""$ref":"#"##).skip(1).map(|rest| rest.split('"').next().unwrap()).collect();
    assert!(references.len() > 50);
    assert_eq!(references.iter().find(|path| document.pointer(path).is_none()), None);
    assert!(document["components"]["schemas"]["Capture"]["properties"]["verdict"].is_object());
}

#[test]
fn a_parameter_has_the_type_that_its_route_reads() {
    let server = Server::start(&[]);
    let document = server.get("/openapi.json");
    let type_of = |path: &str, name: &str| {
        let parameters = document["paths"][path]["get"]["parameters"].as_array().unwrap();
        parameters.iter().find(|parameter| parameter["name"] == name).unwrap()["schema"]["type"].clone()
    };
    assert_eq!(
        [type_of("/api/v1/compare", "baseline"), type_of("/api/v1/captures", "baseline")],
        ["array", "boolean"]
    );
    assert_eq!(type_of("/api/v1/compare", "ignore_differences"), "boolean");

    for (path, name) in [("/captures?starred=yes", "starred"), ("/compare?treshold=5", "treshold")] {
        let (status, detail) = server.api("GET", path, "").problem();
        assert!(status == 400 && detail.contains(name), "{detail}");
    }
    assert_eq!(server.api("GET", "/captures?verdict=&limit=", "").status, 200);
}

#[test]
#[ignore = "needs the openssl and curl that scripts/test installs"]
fn with_a_certificate_and_a_key_it_serves_https() {
    let folder = Folder::with(&[("table", TABLE.as_bytes())]);
    let shell = |script: &str| {
        let variables = [("PATH", std::env::var("PATH").unwrap())];
        let outcome = folder.finish(Command::new("/bin/sh").args(["-c", script]), &variables, "");
        assert_eq!(outcome.status, 0, "{outcome:?}");
        outcome.stdout
    };
    for name in ["own", "other"] {
        shell(&format!(
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -out {name}.crt -keyout {name}.key \
             -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:false"
        ));
    }
    let [certificate, key] =
        ["own.crt", "own.key"].map(|name| folder.0.path().join(name).display().to_string());
    let server = Server::start(&["--tls-cert", &certificate, "--tls-key", &key]);
    let base = &server.base;
    assert!(base.starts_with("https://"));

    let upload =
        folder.run_with(&[("SSL_CERT_FILE", certificate)], "", &["upload", "table", "--server", base]);
    assert!(upload.status == 0 && upload.stdout.contains(&format!("{base}/c/")), "{upload:?}");
    let answer = shell(&format!(
        "curl --silent --fail --cacert own.crt -H 'Origin: {base}' -X POST {base}/api/v1/demo"
    ));
    assert!(answer.contains(&format!("{base}/c/")), "{answer}");
    let mismatch =
        folder.run(&["serve", "--listen", "127.0.0.1:0", "--tls-cert", "own.crt", "--tls-key", "other.key"]);
    assert!(mismatch.status == 2 && mismatch.stderr.contains("other.key does not go with"), "{mismatch:?}");
}
