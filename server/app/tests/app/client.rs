//! One caller of a server.

use serde_json::Value;

#[derive(Clone)]
pub struct Client {
    pub base: String,
    /// Sent with each request.
    pub headers: Vec<(&'static str, String)>,
}

pub struct Response {
    pub status: u16,
    pub headers: ureq::http::HeaderMap,
    pub bytes: Vec<u8>,
}

impl Response {
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.bytes)
            .unwrap_or_else(|_| panic!("{}: {}", self.status, String::from_utf8_lossy(&self.bytes)))
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into_owned()
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers
            .get(name)
            .unwrap_or_else(|| panic!("no {name}: {} {}", self.status, self.text()))
            .to_str()
            .unwrap()
    }

    /// The status and detail of an error, which must be in the standard form.
    pub fn problem(&self) -> (u16, String) {
        assert_eq!(self.headers["content-type"], "application/problem+json");
        (self.status, self.json()["detail"].as_str().unwrap().to_owned())
    }
}

impl Client {
    pub fn with_token(&self, token: &str) -> Self {
        Self { base: self.base.clone(), headers: vec![("Authorization", format!("Bearer {token}"))] }
    }

    /// A browser that has been given this answer's cookie.
    pub fn with_cookie_of(&self, response: &Response) -> Self {
        let cookie = response.header("set-cookie").split(';').next().unwrap().to_owned();
        Self { base: self.base.clone(), headers: vec![("Cookie", cookie), ("Origin", self.base.clone())] }
    }

    pub fn request(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &[u8]) -> Response {
        let agent = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .proxy(None)
            .max_redirects(0)
            .build()
            .new_agent();
        let request = ureq::http::Request::builder().method(method).uri(format!("{}{path}", self.base));
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let request =
            self.headers.iter().fold(request, |request, (name, value)| request.header(*name, value));
        let (parts, mut body) = agent.run(request.body(body).unwrap()).unwrap().into_parts();
        Response {
            status: parts.status.as_u16(),
            headers: parts.headers,
            bytes: body.with_config().limit(u64::MAX).read_to_vec().unwrap(),
        }
    }

    pub fn api(&self, method: &str, path: &str, body: impl AsRef<[u8]>) -> Response {
        self.request(method, &format!("/api/v1{path}"), &[], body.as_ref())
    }

    pub fn get(&self, path: &str) -> Value {
        self.api("GET", path, "").json()
    }

    /// Waits for the verdict, and returns the capture's path within the API.
    pub fn upload(&self, parameters: &str, bytes: impl AsRef<[u8]>) -> String {
        path_of(&self.api("POST", &format!("/captures?wait=true&{parameters}"), bytes).json())
    }

    pub fn query(&self, capture: &str, sql: &str) -> Response {
        self.api("POST", &format!("{capture}/query"), serde_json::json!({ "sql": sql }).to_string())
    }

    /// It must succeed.
    pub fn send(&self, method: &str, path: &str, body: Value) -> Value {
        let response = self.api(method, path, body.to_string());
        assert!(response.status < 300, "{method} {path}: {}", response.text());
        serde_json::from_slice(&response.bytes).unwrap_or_default()
    }

    /// One field of each item of a list, joined by spaces.
    pub fn listed(&self, path: &str, field: &str) -> String {
        let list = self.send("GET", path, Value::Null);
        list["items"]
            .as_array()
            .unwrap()
            .iter()
            .map(|item| item[field].as_str().unwrap())
            .collect::<Vec<_>>()
            .join(" ")
    }
}

pub fn path_of(capture: &Value) -> String {
    format!("/captures/{}", capture["id"].as_str().unwrap_or_else(|| panic!("{capture}")))
}
