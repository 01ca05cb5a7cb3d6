#![expect(clippy::unwrap_used, reason = "a test fails by panicking")]

mod advice;
mod agreement;
mod bottlenecks;
mod builtin_packs;
mod captures;
mod compare;
mod compare_guards;
mod compare_operators;
mod diagnosis;
mod engine;
mod frames;
mod insight;
mod integrity;
mod missing_captures;
mod rocpd_rules;
mod simulation;
mod slow_panels;
mod sql;
mod sql_fast_paths;
mod stack_samples;
mod steps;
mod timeline;
mod track_keys;

use std::sync::Arc;
use tracedock_analysis::rules::{self, Selection};
use tracedock_analysis::{Limits, Sql};
use tracedock_shared::report::Report;
use tracedock_testkit::indexed;

fn sql_over(bytes: impl AsRef<[u8]>) -> Sql {
    limited_sql_over(bytes, Limits::default())
}

fn limited_sql_over(bytes: impl AsRef<[u8]>, limits: Limits) -> Sql {
    Sql::new(Arc::new(indexed(bytes).unwrap()), limits).unwrap()
}

fn selection(text: &str, is_named: bool) -> Selection {
    Selection { name: "json-pack".to_owned(), text: text.to_owned(), version: None, is_named }
}

fn check(sql: &Sql, pack: &str, is_named: bool) -> Report {
    rules::check(sql, &[selection(pack, is_named)], &|| Ok(Vec::new())).unwrap()
}
