//! The OpenAPI document, from the table of routes and the API's own types.

use super::cookie::SESSION_COOKIE;
use super::endpoint::{Access, Body, Endpoint, Header};
use super::site::base_url;
use actix_web::http::StatusCode;
use actix_web::web::Data;
use actix_web::{HttpRequest, HttpResponse};
use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};
use tracedock_shared::api::Problem;

/// The values of an enum, however its schema nests them.
fn values_of(schema: &Value) -> Vec<Value> {
    let list = |key: &str| schema[key].as_array().into_iter().flatten();
    let nested = list("anyOf").chain(list("oneOf")).flat_map(values_of);
    list("enum").chain(schema.get("const")).cloned().chain(nested).filter(Value::is_string).collect()
}

/// A parameter that is left out is absent, never null.
fn without_null(mut schema: Value) -> Value {
    let values = values_of(&schema);
    if !values.is_empty() {
        return json!({"type": "string", "enum": values});
    }
    if let Some(types) = schema["type"].as_array()
        && let Some(kind) = types.iter().find(|kind| *kind != "null").cloned()
    {
        schema["type"] = kind;
    }
    if let Some(members) = schema.as_object_mut() {
        members.retain(|key, value| key != "description" && !value.is_null());
    }
    schema
}

fn parameters(endpoint: &Endpoint) -> Vec<Value> {
    let mut parameters = Vec::new();
    let path = endpoint.path();
    for name in path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}')) {
        let mut parameter =
            json!({"name": name, "in": "path", "required": true, "schema": {"type": "string"}});
        if name == "id" {
            parameter["description"] =
                "A capture's id, or a share link's secret where the route allows that".into();
        }
        parameters.push(parameter);
    }
    let query = (endpoint.query)().map(Value::from).unwrap_or_default();
    for (name, schema) in query["properties"].as_object().into_iter().flatten() {
        parameters.push(json!({
            "name": name,
            "in": "query",
            "required": query["required"].as_array().is_some_and(|names| names.contains(&json!(name))),
            "description": schema["description"].as_str().unwrap_or_default(),
            "schema": without_null(schema.clone()),
        }));
    }
    for Header { name, kind, description } in endpoint.headers {
        parameters.push(json!({"name": name, "in": "header", "required": false, "description": description, "schema": {"type": kind}}));
    }
    parameters
}

fn operation(endpoint: &Endpoint, types: &mut SchemaGenerator) -> Value {
    let mut content = |body: Body| match body {
        Body::None => json!({}),
        Body::Json(schema) => json!({"application/json": {"schema": schema(types)}}),
        Body::Other(media_type) => json!({media_type: {}}),
    };
    let path = endpoint.path();
    let (status, answer) = endpoint.response;
    let words: Vec<_> =
        path.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let mut operation = json!({
        "tags": [endpoint.heading],
        "operationId": format!("{}_{}", endpoint.method.to_lowercase(), words.join("_")),
        "summary": endpoint.summary,
        "description": format!("Where there are accounts, this requires {}.", endpoint.access.describe()),
        "parameters": parameters(endpoint),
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
