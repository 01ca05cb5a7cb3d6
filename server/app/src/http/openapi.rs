//! The OpenAPI document, from the table of routes and the API's own types.

use super::cookie::SESSION_COOKIE;
use super::endpoint::{Access, Body, Endpoint};
use super::site::base_url;
use actix_web::http::StatusCode;
use actix_web::web::Data;
use actix_web::{HttpRequest, HttpResponse};
use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};
use tracedock_shared::api::Problem;

fn parameter(name: &str, place: &str) -> Value {
    let schema = match name {
        "rules" | "label" => json!({"type": "array", "items": {"type": "string"}}),
        "wait" | "replace" | "starred" | "baseline" | "deleted" => json!({"type": "boolean"}),
        "limit" | "number" | "level" | "first" | "count" | "lane" | "ts" | "slack" | "Upload-Length"
        | "Upload-Offset" => json!({"type": "integer"}),
        _ => json!({"type": "string"}),
    };
    let description = match name {
        "id" => "A capture's id, or a share link's secret where the route allows that",
        "q" => "Words that are all in the name or the labels",
        "label" => "KEY=VALUE",
        "rules" => "The names of packs",
        "wait" => "Holds the answer until the capture is ready or failed",
        "cursor" => "The `next` of the page before",
        "Idempotency-Key" => "An upload with the key of an earlier one gives that one's capture",
        "Upload-Metadata" => "filename, project, rules, key, and label.KEY for each label",
        _ => "",
    };
    json!({"name": name, "in": place, "required": place == "path", "schema": schema, "description": description})
}

fn operation(endpoint: &Endpoint, types: &mut SchemaGenerator) -> Value {
    let mut content = |body: Body| match body {
        Body::None => json!({}),
        Body::Json(schema) => json!({"application/json": {"schema": schema(types)}}),
        Body::Other(media_type) => json!({media_type: {}}),
    };
    let path = endpoint.path();
    let (status, answer) = endpoint.response;
    let headers: &[_] = match (endpoint.method, path.trim_start_matches("/api/v1/")) {
        ("POST", "captures") => &["Idempotency-Key"],
        ("POST", "uploads") => &["Tus-Resumable", "Upload-Length", "Upload-Metadata"],
        ("PATCH", "uploads/{upload}") => &["Tus-Resumable", "Upload-Offset"],
        (_, "uploads/{upload}") => &["Tus-Resumable"],
        _ => &[],
    };
    let in_path = path
        .split('/')
        .filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'))
        .map(|name| parameter(name, "path"));
    let in_query = endpoint.parameters.split_whitespace().map(|name| parameter(name, "query"));
    let words: Vec<_> =
        path.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let mut operation = json!({
        "tags": [endpoint.heading],
        "operationId": format!("{}_{}", endpoint.method.to_lowercase(), words.join("_")),
        "summary": endpoint.summary,
        "description": format!("Where there are accounts, this requires {}.", endpoint.access.describe()),
        "parameters": in_path.chain(in_query).chain(headers.iter().map(|name| parameter(name, "header"))).collect::<Vec<_>>(),
        "security": if endpoint.access == Access::Public { json!([]) } else { json!([{"token": []}, {"session": []}, {}]) },
        "responses": {
            status.to_string(): {"description": StatusCode::from_u16(status).ok().and_then(|own| own.canonical_reason()), "content": content(answer)},
            "default": {"$ref": "#/components/responses/Problem"},
        },
    });
    if !matches!(endpoint.request, Body::None) {
        operation["requestBody"] = json!({"content": content(endpoint.request)});
    }
    operation
}

pub async fn document(request: HttpRequest, endpoints: Data<Vec<Endpoint>>) -> HttpResponse {
    let settings = SchemaSettings::draft2020_12()
        .with(|settings| settings.definitions_path = "/components/schemas".into());
    let mut types = settings.into_generator();
    let mut paths = json!({});
    for endpoint in endpoints.iter() {
        paths[endpoint.path()][endpoint.method.to_lowercase()] = operation(endpoint, &mut types);
    }
    let problem = json!({"description": "An error", "content": {"application/problem+json": {"schema": types.subschema_for::<Problem>()}}});
    HttpResponse::Ok().json(json!({
        "openapi": "3.1.0",
        "info": {"title": "tracedock", "version": env!("CARGO_PKG_VERSION")},
        "servers": [{"url": base_url(&request)}],
        "paths": paths,
        "components": {
            "schemas": types.take_definitions(true),
            "responses": {"Problem": problem},
            "securitySchemes": {
                "token": {"type": "http", "scheme": "bearer"},
                "session": {"type": "apiKey", "in": "cookie", "name": SESSION_COOKIE},
            },
        },
    }))
}
