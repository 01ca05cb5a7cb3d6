//! A server with accounts, and the project `game`.

use crate::client::Client;
use crate::server::Server;
use serde_json::json;

pub const PASSWORD: &str = "long enough to pass";

pub struct Team {
    pub server: Server,
    /// The installation's, named `root`.
    pub admin: Client,
}

/// The secret of a one-time link that is somewhere in the text.
pub fn ticket_in(text: &str) -> &str {
    text.split("#ticket=").nth(1).unwrap().split(['&', '"', ' ', '\n']).next().unwrap()
}

fn invite(server: &Server, by: &Client, name: &str, is_admin: bool) -> Client {
    let link = by.send("POST", "/accounts", json!({"name": name, "is_admin": is_admin})).to_string();
    server.with_cookie_of(&server.api(
        "POST",
        "/welcome",
        json!({"ticket": ticket_in(&link), "password": PASSWORD}).to_string(),
    ))
}

pub fn token(of: &Client, scope: &str, project: Option<&str>) -> String {
    of.send("POST", "/tokens", json!({"name": scope, "scope": scope, "project": project}))["secret"]
        .as_str()
        .unwrap()
        .to_owned()
}

pub fn project_token(by: &Client, scope: &str, project: &str) -> String {
    let new = json!({"name": "pipeline", "scope": scope, "project": project, "belongs_to_project": true});
    by.send("POST", "/tokens", new)["secret"].as_str().unwrap().to_owned()
}

/// The capture's path within the API, as the link's holder knows it.
pub fn share(by: &Client, capture: &str, allows_original: bool) -> String {
    let share = by.send("POST", &format!("{capture}/shares"), json!({ "allows_original": allows_original }));
    format!("/captures/{}", share["url"].as_str().unwrap().rsplit('/').next().unwrap())
}

impl Team {
    pub fn of(server: Server) -> Self {
        let admin = invite(&server, &server, "root", true);
        admin.send("POST", "/projects", json!({"name": "game"}));
        Self { server, admin }
    }

    pub fn person(&self, name: &str, project: &str, role: &str) -> Client {
        let person = invite(&self.server, &self.admin, name, false);
        self.admin.send("PUT", &format!("/projects/{project}/members/{name}"), json!({ "role": role }));
        person
    }
}
