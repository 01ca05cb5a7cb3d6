//! Nothing that a release offered is taken away: its flags, routes, fields, tables and columns.

use crate::folder::Folder;
use crate::releases::releases;
use crate::server::Server;
use serde_json::Value;
use std::collections::BTreeSet;

/// A file of a release's record, how to make it, and what it promises.
pub struct Snapshot {
    pub file: &'static str,
    pub take: fn() -> String,
    promises: fn(&str) -> BTreeSet<String>,
}

pub const SNAPSHOTS: [Snapshot; 3] = [
    Snapshot { file: "help.txt", take: || help_of(&[]), promises: of_help },
    Snapshot { file: "openapi.json", take: || document("/openapi.json"), promises: of_openapi },
    Snapshot { file: "sql.json", take: || document("/schema"), promises: of_schema },
];

fn document(path: &str) -> String {
    let server = Server::start(&[]);
    format!("{}\n", server.get(path)).replace(&server.base, "")
}

/// With that of each command below it.
fn help_of(command: &[&str]) -> String {
    let help = Folder::with(&[]).run(&[command, &["--help"]].concat()).stdout;
    let listed = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .map_while(|line| line.split_whitespace().next());
    let below: String =
        listed.filter(|name| *name != "help").map(|name| help_of(&[command, &[name]].concat())).collect();
    format!("$ tracedock {}\n{help}\n{below}", command.join(" "))
}

fn of_help(help: &str) -> BTreeSet<String> {
    let mut promises = BTreeSet::new();
    let mut command = "";
    let mut flag = "";
    for line in help.lines().map(str::trim) {
        let words = || line.split([' ', ',', ']', '=']).filter(|word| !word.is_empty());
        if let Some(name) = line.strip_prefix("$ ") {
            (command, flag) = (name, "");
            promises.insert(command.to_owned());
        } else if let Some((value, _)) =
            line.strip_prefix("- ").map(|rest| rest.split_once(':').unwrap_or((rest, "")))
        {
            promises.insert(format!("{command} {flag} {value}"));
        } else {
            for name in words().take_while(|word| word.starts_with('-')) {
                flag = name;
                promises.insert(format!("{command} {flag}"));
            }
        }
        let values = line
            .split_once("[possible values: ")
            .into_iter()
            .flat_map(|(_, rest)| rest.trim_end_matches(']').split(", "));
        let variables = words().skip_while(|word| *word != "[env:").skip(1).take(1);
        promises.extend(values.chain(variables).map(|word| format!("{command} {flag} {word}")));
    }
    promises
}

/// Each value with the keys that lead to it, so that neither order nor additions matter.
pub fn leaves(path: &str, value: &Value) -> Vec<String> {
    match value {
        Value::Object(members) => {
            members.iter().flat_map(|(key, member)| leaves(&format!("{path}/{key}"), member)).collect()
        }
        Value::Array(items) => items.iter().flat_map(|item| leaves(path, item)).collect(),
        leaf => vec![format!("{path} = {leaf}")],
    }
}

fn of_openapi(text: &str) -> BTreeSet<String> {
    let is_prose = |leaf: &String| {
        leaf.starts_with("/info")
            || ["/description = ", "/summary = ", "/tags = "].iter().any(|key| leaf.contains(key))
    };
    let mut document: Value = serde_json::from_str(text).unwrap();
    // A parameter's type is promised for that parameter, and not for any of the route's.
    for methods in document["paths"].as_object_mut().unwrap().values_mut() {
        for operation in methods.as_object_mut().unwrap().values_mut() {
            let parameters = operation["parameters"].as_array().unwrap().iter();
            operation["parameters"] =
                parameters.map(|own| (own["name"].as_str().unwrap(), own.clone())).collect();
        }
    }
    leaves("", &document).into_iter().filter(|leaf| !is_prose(leaf)).collect()
}

fn of_schema(text: &str) -> BTreeSet<String> {
    let schema: Value = serde_json::from_str(text).unwrap();
    schema["items"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|table| leaves(table["name"].as_str().unwrap(), &table["columns"]))
        .collect()
}

#[test]
fn all_that_a_release_offered_is_still_there() {
    for Snapshot { file, take, promises } in SNAPSHOTS {
        let now = promises(&take());
        for release in releases() {
            let then = promises(&std::fs::read_to_string(release.join(file)).unwrap());
            assert!(then.len() > 100, "{file} was not understood");
            assert_eq!(
                then.difference(&now).collect::<Vec<_>>(),
                [""; 0],
                "gone since {}",
                release.display()
            );
        }
    }
}

#[test]
fn the_help_is_read_down_to_each_value_and_variable() {
    let promises = of_help(&help_of(&[]));
    for promise in [
        "account add --admin",
        "check -v",
        "check --format junit",
        "export --format parquet",
        "serve --listen TRACEDOCK_LISTEN",
    ] {
        assert!(promises.contains(&format!("tracedock {promise}")), "{promise}");
    }
}
