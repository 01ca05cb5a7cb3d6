//! What a server says across captures: whose runs a comparison shows, and what trends and Prometheus are given.

use crate::releases::{first_release, upgraded};
use crate::server::{Server, until};
use crate::storage::Storage;
use serde_json::{Value, json};
use tracedock_testkit::{Run, adreno};

on_each_set_up!(
    a_capture_that_fails_integrity_is_in_no_trend_and_no_gauge,
    what_the_first_release_measured_is_measured_again
);

#[test]
fn the_baselines_that_remain_lead_to_their_own_captures() {
    let server = Server::start(&[]);
    let upload = |name: &str, run: Run| {
        server.upload(&format!("name={name}"), run.to_json()).replace("/captures/", "")
    };
    let outlier = upload("outlier", Run::slow());
    let usual = [1, 2, 3]
        .map(|number| upload(&format!("usual-{number}"), Run { process: 10 + number, ..Run::default() }));
    let candidate = upload("candidate", Run { process: 20, ..Run::slow() });

    let comparison = server.get(&format!(
        "/compare?candidate={candidate}&baseline={outlier}&baseline={}",
        usual.join("&baseline=")
    ));

    let runs: Vec<_> = comparison["baseline"]
        .as_array()
        .unwrap()
        .iter()
        .map(|run| json!([run["name"], run["id"]]))
        .collect();
    assert_eq!(json!(runs), json!([["usual-1", usual[0]], ["usual-2", usual[1]], ["usual-3", usual[2]]]));
    let changes = comparison["changes"].as_array().unwrap();
    let link = changes.iter().find_map(|change| change["sides"][0]["place"]["url"].as_str()).unwrap();
    assert!(link.contains(&usual[0]), "{link}");
}

const KERNELS: &str = "name = 'own'\n[[rule]]\nid = 'kernels'\nvalue = \"SELECT count(*) FROM slice WHERE kind = 'kernel'\"\nmin = 1";

fn series<'a>(trends: &'a Value, title: &str) -> &'a Value {
    let found = trends["trends"].as_array().unwrap().iter().find(|trend| trend["title"] == title);
    &found.unwrap_or_else(|| panic!("no {title} in {trends}"))["values"]
}

fn a_capture_that_fails_integrity_is_in_no_trend_and_no_gauge(server: Server) {
    server.api("POST", "/packs", KERNELS);
    server.upload("name=whole&rules=own", Run::default().to_json());
    let before = server.api("GET", "/projects/default/metrics", "").text();
    let slow = Run::slow().to_json();

    let cut = server.upload("name=cut&rules=own", &slow[..slow.len() - 500]);

    assert_eq!(server.get(&cut)["verdict"], "pass", "its own packs do not notice");
    let trends = server.get("/projects/default/trends");
    assert_eq!(json!([series(&trends, "own/kernels"), trends["untrusted"]]), json!([[32.0], 1]));
    assert!(before.contains("gemm_bf16"));
    assert_eq!(server.api("GET", "/projects/default/metrics", "").text(), before);
}

#[test]
fn the_series_of_a_rule_keeps_its_name_when_the_rule_fails() {
    let server = Server::start(&[]);
    let pack = "name = 'own'\n[[rule]]\nid = 'alive'\nfor_each = 'SELECT id AS track_id, name FROM gpu_counter_track'
        value = 'SELECT max(value) FROM counter_sample WHERE track_id = :track_id'\nmin = 1";
    server.api("POST", "/packs", pack);
    let verdicts = [true, false]
        .map(|is_sound| server.get(&server.upload("rules=own", adreno(is_sound)))["verdict"].clone());
    assert_eq!(verdicts[1], "fail");

    let trends = server.get("/projects/default/trends");

    let values = series(&trends, "own/alive (GPU % Utilization)");
    assert!(values[0].as_f64() > Some(1.0) && values[1] == 0.0, "{values}");
    for trend in trends["trends"].as_array().unwrap() {
        assert!(!trend["values"].as_array().unwrap().contains(&Value::Null), "{trend}");
    }
}

fn what_the_first_release_measured_is_measured_again(storage: Storage) {
    let wrong = json!([{"key": "total:gpu_time:", "title": "GPU time", "unit": "ns", "value": 7.0}]);
    let (server, expected) = upgraded(&first_release(), &storage, |server| {
        server.execute(&format!("UPDATE summary SET figures = '{wrong}'"));
    });
    let admin = server.with_token(expected["token"].as_str().unwrap());
    let capture = expected["capture"].as_str().unwrap();

    let first = admin.get("/projects/game/trends");
    assert_eq!(json!([first["points"], first["pending"]]), json!([[], 1]));
    until(|| {
        assert_eq!(admin.get(capture)["status"], "ready");
        admin.get("/projects/game/trends")["pending"] == 0
    });

    admin.upload("project=game", admin.api("GET", &format!("{capture}/original"), "").bytes);
    let trends = admin.get("/projects/game/trends");
    let values = series(&trends, "GPU time");
    assert!(values[0].as_f64() > Some(7.0) && values[0] == values[1], "{values}");
    assert_eq!(admin.get(&format!("{capture}/reports"))["items"].as_array().unwrap().len(), 1);
    assert_eq!(admin.get(capture)["is_verdict_outdated"], true);
    assert_eq!(
        admin.api("POST", &format!("{capture}/check?wait=true"), "").json()["is_verdict_outdated"],
        false
    );
}

#[test]
fn the_value_of_a_rule_is_not_taken_from_an_outdated_report() {
    let server = Server::start(&[]);
    server.api("POST", "/packs", KERNELS);
    server.upload("rules=own", Run::default().to_json());
    server.api("DELETE", "/packs/own", "");
    server.execute(
        "UPDATE summary SET version = 'older'; UPDATE capture SET report_version = 'older';
         UPDATE report SET body = replace(body, '\"value\":32.0', '\"value\":16.0')",
    );

    until(|| server.get("/projects/default/trends")["pending"] == 0);

    assert_eq!(series(&server.get("/projects/default/trends"), "own/kernels"), &json!([32.0]));
}
