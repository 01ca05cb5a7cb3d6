//! Runs the commands that the README and the docs show, on synthetic captures under the names that they use.

use crate::captures::TABLE;
use crate::folder::Folder;
use crate::server::Server;
use crate::team::{PASSWORD, Team, token};
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use std::path::{Path, PathBuf};
use std::process::Command;
use tracedock_testkit::{Run, adreno, opencl, radeon, rocpd};

fn pages() -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let mut paths: Vec<_> =
        std::fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|ending| ending == "md"));
    paths.sort();
    paths
        .into_iter()
        .chain([root.join("README.md")])
        .map(|path| (path.clone(), std::fs::read_to_string(path).unwrap()))
        .collect()
}

/// Those in blocks of `sh` and those in running text, but no synopsis, and no mere name of a command.
fn commands_in(page: &str) -> Vec<String> {
    let mut commands = Vec::new();
    let mut is_shell = false;
    for event in Parser::new_ext(page, Options::ENABLE_TABLES) {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => is_shell = &*language == "sh",
            Event::End(TagEnd::CodeBlock) => is_shell = false,
            Event::Text(block) if is_shell => {
                commands.extend(block.replace("\\\n", "").replace("|\n", "|").lines().map(str::to_owned))
            }
            Event::Code(code) if code.matches(' ').count() > 1 && !code.contains(['[', '|']) => {
                commands.push(code.into_string())
            }
            _ => {}
        }
    }
    commands.retain(|command| command.starts_with("tracedock ") || command.starts_with("curl "));
    commands
}

fn files() -> Folder {
    let trace = adreno(true);
    let run = Run::default().to_json();
    let database = rocpd(|database| database.steps(3).map(drop)).unwrap();
    let log = opencl::log("CallLogging", &[opencl::CALLS, opencl::SHUTDOWN]);
    let profile = radeon::Rgp::default().chunked();
    let rules = br#"{"required_tables": [{"name": "kernels", "required_columns": [], "min_rows": 1}]}"#;
    let mut files: Vec<(&str, &[u8])> = vec![
        ("trace.pftrace", &trace),
        ("results.db", &database),
        ("rocpd-1234.db", &database),
        ("counters.csv", TABLE.as_bytes()),
        ("log.txt", radeon::PANEL_2_FAILED.as_bytes()),
        ("CLIntercept_Dump/PROGRAM/log.txt", log.as_bytes()),
        ("profile.rgp", &profile),
        ("default-rules.json", rules),
        ("roctx-rules.json", rules),
        ("my-budgets.toml", b"name = 'own'\n[[rule]]\nid = 'r'\nvalue = 'SELECT 1'\nmin = 1"),
    ];
    files.extend(
        ["main.json", "main-1.json", "main-2.json", "branch.json", "trace.json", "traces/0.json"]
            .map(|name| (name, &run[..])),
    );
    Folder::with(&files)
}

#[test]
fn every_command_that_the_docs_show_runs() {
    let team = Team::of(Server::start(&[]));
    let folder = files();
    let base = team.server.base.as_str();
    let capture = team.admin.upload("name=a", adreno(true));
    team.admin.send("POST", "/projects", serde_json::json!({"name": "training"}));
    let program = Path::new(env!("CARGO_BIN_EXE_tracedock")).parent().unwrap().display();
    let variables = [
        ("PATH", format!("{program}:{}", std::env::var("PATH").unwrap())),
        ("HOME", folder.0.path().display().to_string()),
        ("TRACEDOCK_TOKEN", token(&team.admin, "admin", None)),
        ("TRACEDOCK_LISTEN", "127.0.0.1:0".to_owned()),
        ("TRACEDOCK_DATA", "tracedock".to_owned()),
    ];
    let stand_ins = [
        ("https://tracedock.example.com", base),
        ("http://127.0.0.1:7410", base),
        (" URL", &format!(" {base}")),
        ("/captures/ID", &capture),
        (" FILE", " trace.pftrace"),
        (" COMMAND", " check"),
        (" DIR", " tracedock"),
        (" NAME", " admin"),
        (" /var/lib/", " "),
        ("$(uuidgen)", "key"),
        ("curl -", "curl --fail-with-body -H \"Authorization: Bearer $TRACEDOCK_TOKEN\" -"),
    ];
    let commands: Vec<_> = pages().iter().flat_map(|(_, page)| commands_in(page)).collect();
    assert!(commands.len() > 25);
    for shown in commands {
        let command = stand_ins.iter().fold(shown.clone(), |command, (word, own)| command.replace(word, own));
        let script = match () {
            // These name a database that is not ours, so only their flags are tried.
            () if command.contains("postgres://") => format!("{command} --help"),
            () if command.starts_with("tracedock serve") => format!(
                "exec 3< <(exec {command}\n); read -r line <&3; kill $!; wait; [[ $line == *ready* ]] || exit 2"
            ),
            () if command.starts_with("curl") => format!("set -o pipefail; {command} || exit 2"),
            () => command.clone(),
        };
        let stdin = if command.contains(" account ") { PASSWORD } else { "" };
        let outcome = folder.finish(Command::new("/bin/bash").args(["-c", &script]), &variables, stdin);
        assert!([0, 1, 3].contains(&outcome.status), "{shown}: {outcome:?}");
    }
}

#[test]
fn every_link_in_the_docs_leads_to_a_file_and_a_heading() {
    let anchor_of = |heading: &str| {
        heading
            .trim_start_matches(['#', ' '])
            .to_lowercase()
            .replace(' ', "-")
            .replace(|c: char| !c.is_alphanumeric() && c != '-', "")
    };
    for (path, page) in pages() {
        for event in Parser::new_ext(&page, Options::ENABLE_TABLES) {
            let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event else {
                continue;
            };
            let (file, anchor) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_heading = || {
                std::fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && anchor_of(line) == anchor)
            };
            assert!(
                file.starts_with("http") || (target.exists() && (anchor.is_empty() || has_heading())),
                "{}: {dest_url}",
                path.display()
            );
        }
    }
}
