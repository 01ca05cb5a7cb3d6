//! Typed query strings. A handler that takes `Query<T>` has the fields of `T` as its parameters in OpenAPI.

use super::problem::{ApiError, Result, bad_request};
use actix_web::dev::Payload;
use actix_web::web::{self, Bytes, Data, Path, ReqData};
use actix_web::{FromRequest, HttpRequest};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use std::future::{Ready, ready};

pub struct Query<T>(pub T);

pub fn parse<T: DeserializeOwned>(query: &str) -> Result<T> {
    let deserializer = serde_html_form::Deserializer::from_bytes(query.as_bytes());
    serde_path_to_error::deserialize(deserializer)
        .map_err(|error| bad_request(format!("A parameter is wrong: {error}.")))
}

/// Each value may be a list, separated by commas.
pub fn split_lists(values: &[String]) -> Vec<String> {
    values
        .iter()
        .flat_map(|list| list.split(','))
        .filter(|name| !name.is_empty())
        .map(str::to_owned)
        .collect()
}

impl<T: DeserializeOwned> FromRequest for Query<T> {
    type Error = ApiError;
    type Future = Ready<Result<Self>>;

    /// A form sends the fields that were left empty too, and those count as absent.
    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        let pairs = form_urlencoded::parse(request.query_string().as_bytes());
        let filled = pairs.filter(|(_, value)| !value.is_empty());
        ready(parse(&form_urlencoded::Serializer::new(String::new()).extend_pairs(filled).finish()).map(Self))
    }
}

/// A handler's argument, or all of them.
pub trait Argument {
    /// The schema of the query string, if this reads it.
    fn query_schema() -> Option<Schema> {
        None
    }
}

pub fn schema_of<T: JsonSchema>() -> Schema {
    let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<T>()
}

impl<T: JsonSchema> Argument for Query<T> {
    fn query_schema() -> Option<Schema> {
        Some(schema_of::<T>())
    }
}

impl Argument for () {}
impl Argument for Bytes {}
impl Argument for HttpRequest {}
impl Argument for String {}
impl Argument for web::Payload {}
impl<T> Argument for Data<T> {}
impl<T> Argument for Path<T> {}
impl<T: Clone> Argument for ReqData<T> {}

macro_rules! argument_tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: Argument, $($rest: Argument),*> Argument for ($first, $($rest),*) {
            fn query_schema() -> Option<Schema> {
                $first::query_schema()$(.or_else($rest::query_schema))*
            }
        }
        argument_tuples!($($rest)*);
    };
}

argument_tuples!(A B C D E F G);
