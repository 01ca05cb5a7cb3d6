//! The stores and poolers that a server meets.

use crate::captures::TABLE;
use crate::folder::Folder;
use crate::server::{Server, until};
use crate::storage::Storage;
use serde_json::json;
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};

#[test]
#[ignore = "needs the PostgreSQL and S3 that scripts/test starts"]
fn s3_is_never_asked_for_a_bulk_delete() {
    let (storage, relay) = Storage::shared().through_relay();
    let server = Server::on(&storage, &[]);

    let outcome =
        Folder::with(&[("table", TABLE.as_bytes())]).run(&["upload", "table", "--server", &server.base]);
    server.send("POST", &format!("/captures/{}/purge", server.listed("/captures", "id")), json!({}));

    assert_eq!((outcome.status, server.stored("")), (0, 0));
    assert!(relay.has_seen("DELETE /") && !relay.has_seen("?delete"));
}

#[test]
#[ignore = "needs the PostgreSQL and S3 that scripts/test starts"]
fn the_endpoint_for_s3_alone_and_the_switch_for_http_are_read() {
    let storage = Storage::shared();
    Server::on(&storage, &[]).upload("name=a", TABLE);
    let mut variables = storage.variables();
    for (name, _) in variables.iter_mut().filter(|(name, _)| *name == "AWS_ENDPOINT") {
        *name = "AWS_ENDPOINT_URL_S3";
    }
    let verify = |more: &[(&'static str, String)]| {
        Folder::with(&[]).run_with(&[&variables, more].concat(), "", &["verify"]).status
    };

    assert_eq!(verify(&[]), 0);
    assert_eq!(["true", "false"].map(|value| verify(&[("AWS_ALLOW_HTTP", value.to_owned())])), [0, 2]);
}

struct PgBouncer {
    process: Child,
    url: String,
    _folder: Folder,
}

impl PgBouncer {
    /// The setting that turns prepared statements off, in a version that knows them.
    fn without_statements() -> &'static str {
        let output =
            Command::new("sh").args(["-c", "PATH=$PATH:/usr/sbin pgbouncer --version"]).output().unwrap();
        let minor: u32 =
            String::from_utf8(output.stdout).unwrap().split('.').nth(1).unwrap().parse().unwrap();
        if minor >= 21 { "\nmax_prepared_statements = 0" } else { "" }
    }

    /// It listens only on a socket in a folder of its own.
    fn before(database: &str, settings: &str) -> Self {
        let (host, name) = database.split_once("?host=").unwrap().1.split_once("&dbname=").unwrap();
        let folder = Folder::with(&[("users", b"\"tracedock\" \"\"\n")]);
        let place = folder.0.path().to_owned();
        let configuration = format!(
            "[databases]\n{name} = host={host} port=5432\n[pgbouncer]\nunix_socket_dir = {0}\nlisten_port = 5432\n\
             auth_type = trust\nauth_file = {0}/users\n{settings}\n",
            place.display()
        );
        std::fs::write(place.join("pgbouncer.ini"), configuration).unwrap();
        std::fs::set_permissions(&place, std::fs::Permissions::from_mode(0o777)).unwrap();
        // It refuses to run as root.
        let script = r#"PATH=$PATH:/usr/sbin; [ "$(id -u)" = 0 ] && set -- --user nobody; exec pgbouncer "$@" pgbouncer.ini"#;
        let mut process = Command::new("sh")
            .args(["-c", script])
            .current_dir(&place)
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        until(|| {
            assert!(process.try_wait().unwrap().is_none(), "PgBouncer did not start");
            place.join(".s.PGSQL.5432").exists()
        });
        Self {
            process,
            url: format!("postgres://tracedock@localhost/{name}?host={}", place.display()),
            _folder: folder,
        }
    }
}

impl Drop for PgBouncer {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

#[test]
#[ignore = "needs the PostgreSQL, S3 and PgBouncer that scripts/test provides"]
fn behind_pgbouncer_a_server_runs_or_says_what_to_set() {
    let storage = Storage::shared();
    let database = storage.database.as_ref().unwrap();
    let start = |settings: &str| {
        let pooler = PgBouncer::before(database, settings);
        // No server gets past this store, so the command ends even where the pooler is good enough.
        Folder::with(&[("file", b"")])
            .run(&["serve", "--listen", "127.0.0.1:0", "--database", &pooler.url, "--store", "file/store"])
            .stderr
    };
    let parameter = "ignore_startup_parameters = extra_float_digits";
    assert!(start("").contains(parameter));
    let refusal = start(&format!("{parameter}\npool_mode = statement"));
    assert!(refusal.contains("pool_mode = session"), "{refusal}");
    let refusal = start(&format!("{parameter}\npool_mode = transaction{}", PgBouncer::without_statements()));
    assert!(refusal.contains("max_prepared_statements"), "{refusal}");

    let pooler = PgBouncer::before(database, parameter);
    let mut server = Server::on(&Storage { database: Some(pooler.url.clone()), ..storage.clone() }, &[]);
    let path = server.upload("name=a", TABLE);
    server.crash_and_restart(|_| {});

    assert_eq!(server.send("POST", &format!("{path}/check?wait=true"), json!({}))["verdict"], "pass");
}
