//! What a server says across captures: whose runs a comparison shows, and what trends and Prometheus are given.

use crate::server::Server;
use serde_json::json;
use tracedock_testkit::Run;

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
