use crate::captures::{gpu_counter, launch, pytorch};
use crate::{check, limited_sql_over, selection, sql_over};
use tracedock_analysis::compare::Trust;
use tracedock_analysis::rules::{self, PackError};
use tracedock_analysis::{Limits, Sql};
use tracedock_shared::Timestamp;
use tracedock_shared::report::{Report, RuleResult, Severity, Status, Stop, Verdict};

fn kernels() -> Sql {
    sql_over(pytorch([launch(0, 10, 7000), launch(5, 8000, 6000), launch(8, 15000, 1)]))
}

fn pack_of(rule: &str) -> String {
    format!("name = 'p'\n[[rule]]\nid = 'r'\n{rule}")
}

fn result(sql: &Sql, rule: &str) -> RuleResult {
    check(sql, &pack_of(rule), true).results.remove(0)
}

#[test]
fn the_example_in_the_docs_runs() {
    let example =
        include_str!("../../../../docs/rules.md").split("```").nth(1).unwrap().trim_start_matches("toml");
    let messages =
        |report: Report| report.unexplained().iter().map(|result| result.message.clone()).collect::<Vec<_>>();
    assert_eq!(messages(check(&kernels(), example, false)), ["gemm took 7 ms (And 1 more like it.)"]);

    let dead = sql_over([gpu_counter("a", 3, |_| 0.0), gpu_counter("bb", 3, |_| 0.0)].concat());
    let report = check(&dead, example, true);
    assert_eq!(
        (report.count(Status::Fail), report.causes[0].message.as_str()),
        (2, "The driver returns no counter data.")
    );
    assert_eq!(
        (report.results[1].message.as_str(), report.results[1].evidence[0].track.as_deref()),
        ("a never rose above 0", Some("a"))
    );
    assert_eq!(
        check(&dead, example, false).notes,
        ["No rule applied to this capture, so nothing was checked."]
    );
}

#[test]
fn evidence_names_the_same_event_after_another_import() {
    let rule = "violations = 'SELECT id AS slice_id FROM slice WHERE dur = 6000000'";
    let evidence = result(&kernels(), rule).evidence.remove(0);
    assert_eq!(
        (evidence.ts, evidence.dur, evidence.lane),
        (Some(Timestamp(8_000_000)), Some(6_000_000), Some(0))
    );

    let in_other_order =
        sql_over(pytorch([crate::captures::event("cpu_op", "new", 1, 1, 0), launch(5, 8000, 6000)]));
    let at = tracedock_shared::view::ViewState::from_evidence(&evidence).selection.unwrap();
    assert_eq!(
        tracedock_analysis::timeline::event_near(in_other_order.capture(), &at, 0)
            .unwrap()
            .unwrap()
            .label
            .text,
        "gemm"
    );
}

#[test]
fn a_finding_counts_every_failing_sample_and_names_it_as_the_file_does() {
    let table = sql_over("EID,PSBusy (%),CSBusy (%)\n17,150,0\n25,900,120\n40,50,0\n58,200,0\n");

    let report = check(&table, rules::builtin("gpa").unwrap(), true);

    let result = report.results.iter().find(|result| result.rule == "percentages-in-range").unwrap();
    assert_eq!(result.message, "PSBusy is 900% in EID 25; expected 0% to 100%. (And 3 more like it.)");
    assert_eq!(result.evidence[0].describe_sample().as_deref(), Some("EID 25"));
    let second = result.evidence[1].message.as_deref().unwrap();
    assert!(second.starts_with("CSBusy is 120% in EID 25"), "each counter's worst sample leads: {second}");
}

#[test]
fn a_sample_whose_name_is_repeated_is_told_apart_by_its_number() {
    let table = sql_over("Index,KernelName,SQ_WAVES\n0,gemm,1\n1,relu,2\n2,gemm,3\n");

    let result = result(&table, "violations = 'SELECT sample, value FROM measurement WHERE value > 1'");

    let messages: Vec<_> =
        result.evidence.iter().map(|evidence| evidence.message.as_deref().unwrap()).collect();
    assert_eq!(messages, ["Found relu, value 2.", "Found sample 2 (gemm), value 3."]);
}

#[test]
fn bounds_are_inclusive_and_a_failure_says_what_was_expected() {
    let count = |bounds| {
        result(&kernels(), &format!("value = \"SELECT count(*) FROM slice WHERE kind = 'kernel'\"\n{bounds}"))
    };
    assert_eq!((count("min = 3\nmax = 3").status, count("min = 3").value), (Status::Pass, Some(3.0)));
    assert_eq!(
        (count("min = 4\nmax = 9").status, count("min = 4\nmax = 9").message.as_str()),
        (Status::Fail, "r is 3; expected 4 to 9.")
    );
}

#[test]
fn nothing_passes_on_no_data() {
    let kernels = kernels();
    let table = sql_over("Frame,GPUTime\n0,5\n");
    let cases = [
        (&kernels, "value = 'SELECT max(value) FROM counter'", Status::Error),
        (&kernels, "value = 'SELECT 1 WHERE 0'", Status::Error),
        (&kernels, "value = 'SELECT max(name) FROM slice'", Status::Error),
        (&kernels, "value = 'SELECT dur FROM slice'", Status::Error),
        (&kernels, "needs = 'SELECT 1 FROM counter'\nvalue = 'SELECT 1'", Status::Skip),
        (&kernels, "needs = 'SELECT 1 FROM counter'\nif_absent = 'fail'\nvalue = 'SELECT 1'", Status::Fail),
        (&kernels, "for_each = 'SELECT id FROM counter_track'\nvalue = 'SELECT :id'", Status::Skip),
        (&table, "violations = 'SELECT id FROM slice WHERE dur > 5'", Status::Skip),
    ];
    for (sql, rule, status) in cases {
        assert_eq!(result(sql, rule).status, status, "{rule}");
        assert_eq!(
            check(sql, &pack_of(rule), true).verdict,
            Verdict::Fail,
            "a named pack that checked nothing: {rule}"
        );
    }
}

#[test]
fn a_broken_or_endless_rule_is_an_error_at_its_line_and_the_next_still_runs() {
    let sql = limited_sql_over(pytorch([launch(0, 5, 5)]), Limits { seconds: 0.05, ..Limits::default() });
    let endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n";
    for (query, reason) in [
        ("SELECT nope FROM slice", "no such column: nope"),
        (endless, "limit of 0.05 s"),
        ("DELETE FROM track", "only one statement that reads"),
    ] {
        let report = check(
            &sql,
            &pack_of(&format!("value = '{query}'\n[[rule]]\nid = 'next'\nvalue = 'SELECT 1'")),
            true,
        );
        let [broken, next] = &report.results[..] else { panic!("{report:?}") };
        assert!(broken.message.contains(reason), "{}", broken.message);
        assert_eq!(
            (broken.status, broken.line, next.status, report.verdict),
            (Status::Error, Some(4), Status::Pass, Verdict::Fail)
        );
    }
}

#[test]
fn a_pack_that_is_not_named_may_be_milder() {
    let pack = pack_of("violations = 'SELECT 1'\nunnamed_severity = 'warning'");
    let outcome = |is_named| {
        Some(check(&kernels(), &pack, is_named)).map(|report| (report.results[0].severity, report.verdict))
    };
    assert_eq!(
        [outcome(true), outcome(false)],
        [Some((Severity::Error, Verdict::Fail)), Some((Severity::Warning, Verdict::Warn))]
    );
}

#[test]
fn a_packs_views_are_gone_for_the_next() {
    let sql = kernels();
    assert_eq!(
        result(&sql, "value = 'SELECT n FROM slice'\n[[view]]\nname = 'slice'\nsql = 'SELECT 42 AS n'").value,
        Some(42.0)
    );
    assert_eq!(sql.rows("SELECT count(*) FROM slice").unwrap(), [[6]]);
}

#[test]
fn faults_in_a_pack_are_found_at_their_line() {
    let cases = [
        ("violations = 'SELECT 1'\nmesage = 'x'", 5, "unknown field `mesage`"),
        ("message = 'x'", 3, "needs `violations` or `value`"),
        ("value = 'SELECT 1'\nmin = 2\nmax = 1", 3, "`min` above its `max`"),
        ("value = 'SELECT 1'\n[[cause]]\nrules = ['other']\nmessage = 'x'", 6, "names the rule other"),
        ("value = '''\nSELECT 1 FROM slice\nWHERE durr > 1'''", 6, "no such column: durr"),
        ("\nvalue = 'SELECT x FROM nowhere'", 5, "no such table: nowhere"),
    ];
    for (rule, expected_line, expected) in cases {
        let PackError { line, message } = rules::validate(&kernels(), "", &pack_of(rule)).err().unwrap();
        assert!(line == expected_line && message.contains(expected), "line {line}: {message}");
    }
}

#[test]
fn a_message_that_the_rule_lacks_or_rounding_would_hide_is_supplied() {
    let sql = kernels();
    assert_eq!(
        result(&sql, "violations = 'SELECT id AS slice_id, name, dur FROM slice WHERE dur = 7e6'").message,
        "Found name gemm, dur 7 ms."
    );
    assert!(
        result(&sql, "value = 'SELECT 5000001'\nunit = 'ns'\nmax = 5e6")
            .message
            .ends_with("at most 5 ms. (Without rounding, it is 5000001.)")
    );
}

#[test]
fn a_failure_counts_its_violations_and_says_whether_it_stops_a_comparison() {
    let stop = |keys: &str| {
        let result = result(
            &kernels(),
            &format!("violations = \"SELECT id FROM slice WHERE kind = 'kernel'\"\n{keys}"),
        );
        assert_eq!(result.violations, Some(3));
        result.stops_comparison
    };
    assert_eq!(stop(""), None);
    assert_eq!(stop("stops_comparison = 'on-error'"), Some(Stop::OnError));
    assert_eq!(stop("stops_comparison = 'on-error'\nseverity = 'warning'"), None);
    assert_eq!(stop("stops_comparison = 'on-warning'\nseverity = 'warning'"), Some(Stop::OnWarning));
    assert_eq!(stop("stops_comparison = 'on-error'\ntolerated = 'SELECT 3'"), None);
    assert_eq!(stop("stops_comparison = 'on-error'\ntolerated = 'SELECT 2'"), Some(Stop::OnError));
}

#[test]
fn a_report_gives_the_trust_in_a_capture_only_if_all_deciding_packs_were_selected() {
    let sql = sql_over(pytorch([]));
    let trust = |packs: &[(&str, &str)]| {
        let selections: Vec<_> = packs.iter().map(|(_, text)| selection(text, false)).collect();
        let report = rules::check(&sql, &selections, &|| Ok(Vec::new())).unwrap();
        Trust::of_report(&report, &selections).map(|trust| trust.error)
    };
    assert_eq!(trust(&rules::BUILTIN_PACKS), Some(Some("The capture holds no events.".to_owned())));
    assert_eq!(trust(&rules::BUILTIN_PACKS[..1]), None);
}
