use crate::folder::Folder;
use crate::server::{Server, until};
use crate::team::{Team, share, token};
use serde_json::{Value, json};
use tracedock_testkit::{Recorder, Run, adreno, job};

on_each_set_up!(
    the_gate_compares_with_the_latest_good_captures_of_a_label,
    trends_follow_a_label_and_mark_a_new_level
);

fn run_number(number: u64, run: Run) -> Vec<u8> {
    Run { process: 10 + number, ..run }.to_json()
}

#[test]
fn a_capture_that_lost_its_kernels_wins_no_comparison() {
    let keeping = |kernels: usize| {
        let run = Recorder::default().steps(6, |run, _| {
            (0..50).for_each(|_| run.launch("gemm", 100.0));
            run.synchronise();
        });
        let mut trace: Value = serde_json::from_slice(&run.to_json()).unwrap();
        let mut seen = 0;
        trace["traceEvents"].as_array_mut().unwrap().retain(|event| {
            seen += usize::from(event["cat"] == "kernel");
            event["cat"] != "kernel" || seen <= kernels
        });
        trace.to_string().into_bytes()
    };
    let folder = Folder::with(&[
        ("all", &keeping(300)),
        ("most", &keeping(299)),
        ("half", &keeping(150)),
        ("none", &keeping(0)),
    ]);
    let is_refused = |(baseline, candidate)| {
        let run = folder.run(&["compare", "--baseline", baseline, "--candidate", candidate]);
        run.status == 3 && run.stdout.contains("is in doubt")
    };
    let pairs = [("all", "half"), ("all", "none"), ("half", "all"), ("all", "most"), ("none", "none")];
    assert_eq!(pairs.map(is_refused), [true, true, true, false, false]);
}

#[test]
fn a_missing_rank_stops_a_comparison_unless_all_runs_leave_it_out() {
    let run = |ranks: &[u32], kernel_us: f64| {
        job(ranks
            .iter()
            .map(|rank| Recorder::of_rank(*rank, 3).steps(8, |rank, _| rank.launch("gemm", kernel_us))))
    };
    let folder = Folder::with(&[
        ("all", &run(&[0, 1, 2], 5000.0)),
        ("first-two", &run(&[0, 1], 5001.0)),
        ("first-two-again", &run(&[0, 1], 5002.0)),
        ("last-two", &run(&[1, 2], 5003.0)),
    ]);
    let outcome = |baseline| {
        let run = folder.run(&["compare", "--baseline", baseline, "--candidate", "first-two"]);
        (run.status, run.stdout.contains("first-two is incomplete"))
    };
    assert_eq!(["all", "last-two", "first-two-again"].map(outcome), [(3, true), (3, true), (0, false)]);
}

#[test]
fn a_table_of_dead_counters_wins_no_comparison() {
    let table = |time: u32| {
        format!("Name,GPUTime,GPUBusyCycles\nshadow,{time},{time}\nlight,{time},{time}\n").into_bytes()
    };
    let folder = Folder::with(&[("alive.csv", &table(5000)), ("dead.csv", &table(0))]);
    let run = folder.run(&["compare", "--baseline", "alive.csv", "--candidate", "dead.csv"]);
    assert!(run.stdout.contains("The times of dead.csv cannot be trusted."), "{}", run.stdout);
    assert_eq!(
        (run.status, run.stdout.contains("dead.csv failed the integrity check")),
        (3, true),
        "{}",
        run.stdout
    );
}

#[test]
fn compare_exits_by_its_verdict_in_every_format() {
    let (base, slow) = (Run::default().to_json(), Run { mlp_kernel: "<b>|gemm", ..Run::slow() }.to_json());
    let folder = Folder::with(&[("base", &base), ("slow", &slow), ("cut", &slow[..slow.len() - 500])]);
    let compare = |baseline, candidate, more: &[&str]| {
        folder.run(&[&["compare", "--baseline", baseline, "--candidate", candidate], more].concat())
    };
    let statuses =
        [("base", "base"), ("slow", "base"), ("base", "slow"), ("base", "missing"), ("base", "cut")]
            .map(|(a, b)| compare(a, b, &[]).status);
    assert_eq!(statuses, [0, 0, 1, 2, 3]);
    assert!(compare("base", "cut", &[]).stdout.contains("cut failed the integrity check"));
    assert_eq!(
        [
            compare("base", "slow", &["--threshold", "200"]).status,
            compare("base", "slow", &["--step", "epoch"]).status
        ],
        [0, 2]
    );

    let [json, junit, markdown] =
        ["json", "junit", "markdown"].map(|format| compare("base", "slow", &["--format", format]));
    let json = json.json();
    let mlp = json["changes"].as_array().unwrap().iter().find(|change| change["name"] == "mlp").unwrap();
    assert_eq!(
        json!([
            json["verdict"],
            mlp["kind"],
            mlp["path"],
            mlp["metric"],
            mlp["unit"],
            mlp["baseline"],
            mlp["candidate"],
            mlp["verdict"]
        ]),
        json!(["regressed", "marker", ["forward", "mlp"], "gpu_time", "ns", 430e3, 830e3, "regressed"])
    );
    assert!(mlp["interval"][0].as_f64() < Some(400e3) && mlp["interval"][1].as_f64() > Some(400e3));
    let junit = roxmltree::Document::parse(&junit.stdout).unwrap();
    assert!(
        junit
            .descendants()
            .any(|node| node.has_tag_name("failure") && node.text().unwrap().contains("mlp › <b>|gemm"))
    );
    assert!(
        markdown.stdout.contains(r"| forward › mlp › &#60;b&#62;\|gemm | GPU time |"),
        "{}",
        markdown.stdout
    );
    let row = |start: &str| markdown.stdout.find(start).unwrap();
    assert!(row("| Total | GPU time |") < row("| forward › mlp | GPU time |"));
    assert!(row("| forward | GPU time |") < row("| forward › mlp › "), "ranges come before kernels");
}

fn the_gate_compares_with_the_latest_good_captures_of_a_label(server: Server) {
    let Team { server, admin } = Team::of(server);
    let folder = Folder::with(&[
        ("same/run", &run_number(8, Run::default())),
        ("slow/run", &run_number(9, Run::slow())),
    ]);
    let variables = [
        ("TRACEDOCK_TOKEN", token(&admin, "upload", Some("game"))),
        ("TRACEDOCK_SERVER", server.base.clone()),
    ];
    let gate = |file, more: &[&str]| {
        folder.run_with(&variables, "", &[&["upload", file, "--compare-with", "branch=main"], more].concat())
    };
    assert_eq!(gate("same/run", &["--label", "turn=1"]).status, 3, "there is no baseline yet");
    let both = gate(
        "same/run",
        &[
            "slow/run",
            "--label",
            "turn=2",
            "--compare-with",
            "turn=2",
            "--label",
            "branch=main",
            "--format",
            "json",
        ],
    );
    assert_eq!(both.json()["comparisons"][1]["baseline"], json!([]), "one file is no baseline of the next");
    for capture in both.json()["captures"].as_array().unwrap() {
        admin.send("DELETE", &format!("/captures/{}", capture["capture"]["id"].as_str().unwrap()), json!({}));
    }
    let good = [0, 1].map(|number| {
        admin.upload("name=run&project=game&label=branch=main", run_number(number, Run::default()))
    });
    let slow = Run::slow().to_json();
    admin.upload("name=run&project=game&label=branch=main", &slow[..slow.len() - 500]);
    for others in [
        "name=other&project=game&label=branch=main",
        "name=run&project=game&label=branch=fix",
        "name=run&label=branch=main",
    ] {
        admin.upload(others, &slow);
    }

    let (same, slow) = (
        gate("same/run", &[]),
        gate("slow/run", &["--format", "json", "--junit", "junit", "--summary", "summary"]),
    );

    let (comparison, ids) = (
        slow.json()["comparisons"][0].take(),
        good.each_ref().map(|path| path.trim_start_matches("/captures/")),
    );
    assert_eq!((same.status, slow.status), (0, 1));
    assert_eq!(
        comparison["baseline"].as_array().unwrap().iter().map(|run| &run["id"]).collect::<Vec<_>>(),
        [ids[1], ids[0]]
    );
    let page = comparison["url"].as_str().unwrap();
    assert!(
        folder.read("summary").contains(&format!("Regressed: [run]({page})"))
            && folder.read("junit").contains("<failure message=\"Regressed")
    );
    let path = page.strip_prefix(&server.base).unwrap();
    assert_eq!(admin.get(path)["verdict"], "regressed");

    let team = Team { server, admin };
    let (outsider, link) = (
        team.person("outsider", "default", "admin"),
        share(&team.admin, &good[1], false).replace("/captures/", ""),
    );
    assert_eq!(outsider.api("GET", path, "").status, 404);
    assert_eq!(outsider.api("GET", &format!("/compare?candidate={link}&label=branch=main"), "").status, 403);
}

fn trends_follow_a_label_and_mark_a_new_level(server: Server) {
    server.api("POST", "/packs", "name = 'own'\n[[rule]]\nid = 'kernels'\nvalue = \"SELECT count(*) FROM slice WHERE kind = 'kernel'\"\nmin = 1");
    for commit in 0..6 {
        let run = if commit < 4 { Run::default() } else { Run::slow() };
        server.upload(&format!("name=run&rules=own&label=branch=main&label=commit=c{commit}"), run.to_json());
    }
    server.upload("name=game&label=branch=%22fix%22", adreno(true));
    // As for captures from before there were trends.
    server
        .execute("DELETE FROM summary WHERE capture_id IN (SELECT capture_id FROM label WHERE value = 'c1')");
    let trends =
        || server.get("/projects/default/trends?label=branch=main&figure=marker:gpu_time:forward+%3E+mlp");
    until(|| trends()["pending"] == 0);

    let trends = trends();

    let column = |list: &Value, field: &str| {
        list.as_array().unwrap().iter().map(|item| item[field].clone()).collect::<Value>()
    };
    assert_eq!(column(&trends["points"], "commit"), json!(["c0", "c1", "c2", "c3", "c4", "c5"]));
    assert_eq!(
        column(&trends["trends"], "title"),
        json!(["forward › mlp · GPU time", "Step time", "GPU time", "GPU busy share", "own/kernels"])
    );
    assert_eq!(column(&trends["trends"], "change_points"), json!([[4], [], [4], [4], []]));
    assert_eq!(
        json!([
            trends["trends"][0]["values"][3],
            trends["trends"][0]["values"][4],
            trends["trends"][4]["values"][1]
        ]),
        json!([430e3, 830e3, 32.0])
    );
    let metrics = server.api("GET", "/projects/default/metrics", "").text();
    for line in [
        r#"{branch="main",device="",kind="kernel",metric="gpu_time",name="gemm_fp32",project="default",unit="seconds"} 0.0008"#,
        r#"{branch="\"fix\"",device="",kind="counter",metric="value",name="GPU % Utilization",project="default",unit="%"} 6"#,
    ] {
        assert!(metrics.contains(line) && !metrics.contains("gemm_bf16"), "{line} in {metrics}");
    }
}
