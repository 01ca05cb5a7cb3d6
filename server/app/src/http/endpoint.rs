//! What the table of routes says of each: who may use it, what it takes and what it gives.

use super::query::Argument;
use actix_web::{FromRequest, Handler, Responder, Route};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use tracedock_shared::team::Role;

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Public,
    /// Any account or token. The handler narrows down what it gives.
    Known,
    /// A person who has signed in, so that no token can make another.
    SignedIn,
    Admin,
    /// At least this role in the address's project.
    Project(Role),
    /// At least this role in the project of the address's capture.
    Capture(Role),
    /// A viewer, or a share link.
    Shared,
    /// The same, or whoever uploaded it.
    SharedOrUploader,
    /// A viewer, or a share link that allows it.
    Original,
}

impl Access {
    pub fn describe(self) -> String {
        match self {
            Self::Public => "anyone".to_owned(),
            Self::Known => "any account or token".to_owned(),
            Self::SignedIn => "someone who has signed in, and no token".to_owned(),
            Self::Admin => "an admin of the installation".to_owned(),
            Self::Project(role) | Self::Capture(role) => format!("the role {} in the project", role.as_str()),
            Self::Shared => "the role viewer in the project, or a share link".to_owned(),
            Self::SharedOrUploader => {
                "the role viewer in the project, a share link, or the token that uploaded it".to_owned()
            }
            Self::Original => {
                "the role viewer in the project, or a share link that allows the original".to_owned()
            }
        }
    }
}

#[derive(Clone, Copy)]
pub enum Body {
    None,
    Json(fn(&mut SchemaGenerator) -> Schema),
    /// Its media type.
    Other(&'static str),
}

/// A header that a route reads.
pub struct Header {
    pub name: &'static str,
    /// As JSON Schema names it.
    pub kind: &'static str,
    pub description: &'static str,
}

#[derive(Clone, Copy)]
pub struct Endpoint {
    /// What OpenAPI lists it under.
    pub heading: &'static str,
    pub method: &'static str,
    /// Outside `/api/v1` if it starts with a slash.
    path: &'static str,
    pub access: Access,
    pub summary: &'static str,
    /// What the audit log calls it, if it is recorded.
    pub action: Option<&'static str>,
    /// The schema of its query string.
    pub query: fn() -> Option<Schema>,
    pub headers: &'static [Header],
    pub request: Body,
    pub response: (u16, Body),
}

impl Endpoint {
    pub fn path(&self) -> String {
        if self.path.starts_with('/') { self.path.to_owned() } else { format!("/api/v1/{}", self.path) }
    }
}

pub struct Entry(pub Endpoint, pub Route);

pub fn json<T: JsonSchema>() -> Body {
    Body::Json(SchemaGenerator::subschema_for::<T>)
}

pub fn on<H, Arguments>(line: &'static str, access: Access, handler: H, summary: &'static str) -> Entry
where
    H: Handler<Arguments, Output: Responder + 'static>,
    Arguments: FromRequest + Argument + 'static,
{
    let (method, path) = line.split_once(' ').unwrap_or_default();
    let endpoint = Endpoint {
        heading: "",
        method,
        path,
        access,
        summary,
        action: None,
        query: Arguments::query_schema,
        headers: &[],
        request: Body::None,
        response: (204, Body::None),
    };
    Entry(endpoint, Route::new().method(method.parse().unwrap_or_default()).to(handler))
}

impl Entry {
    pub fn under(self, heading: &'static str) -> Self {
        Self(Endpoint { heading, ..self.0 }, self.1)
    }

    pub fn reads(self, headers: &'static [Header]) -> Self {
        Self(Endpoint { headers, ..self.0 }, self.1)
    }

    pub fn takes(self, request: Body) -> Self {
        Self(Endpoint { request, ..self.0 }, self.1)
    }

    pub fn answers(self, status: u16, body: Body) -> Self {
        Self(Endpoint { response: (status, body), ..self.0 }, self.1)
    }

    pub fn gives(self, body: Body) -> Self {
        self.answers(200, body)
    }

    pub fn logs(self, action: &'static str) -> Self {
        Self(Endpoint { action: Some(action), ..self.0 }, self.1)
    }
}
