//! Times the library's list at 100,000 captures beside 1,000: `cargo bench -p tracedock --bench listing`.
//! It uses SQLite, or the empty database that `TRACEDOCK_DATABASE` names. The rows are synthetic.

mod support;

use std::time::Instant;
use support::{Result, Server};

const RUNS: usize = 21;
const CASES: [(&str, &str, usize); 7] = [
    ("The first page", "", 100),
    ("The last page", "cursor=101-", 100),
    ("A project and a verdict", "project=other&verdict=fail", 100),
    ("A label that half have", "label=branch=b0", 100),
    ("A label that one has", "label=commit=c7", 1),
    ("A search that matches one", "q=run-7.json", 1),
    ("Starred, of which there are none", "starred=true", 0),
];

fn fill(url: &str, first: u32, last: u32) -> Result<()> {
    let numbers =
        format!("WITH RECURSIVE n(i) AS (SELECT {first} UNION ALL SELECT i + 1 FROM n WHERE i < {last})");
    let statements = format!(
        "INSERT INTO project (id, name, created_at) VALUES ('other', 'other', 0) ON CONFLICT DO NOTHING;
         {numbers} INSERT INTO capture (id, project_id, name, sha256, size, status, verdict, rules, created_at, search_text)
         SELECT 'id' || i, CASE i % 2 WHEN 0 THEN 'default' ELSE 'other' END, 'run-' || i || '.json', '', 1, 'ready',
                CASE i % 3 WHEN 0 THEN 'fail' ELSE 'pass' END, '[]', i,
                'run-' || i || '.json branch=b' || (i % 2) || ' commit=c' || i || ' job=https://ci.example.com/team/game/jobs/' || i FROM n;
         {numbers} INSERT INTO label SELECT 'id' || i, 'branch', 'b' || (i % 2) FROM n UNION ALL SELECT 'id' || i, 'commit', 'c' || i FROM n;
         {numbers} INSERT INTO report SELECT 'id' || i, 1, '{{}}', i FROM n;
         {numbers} INSERT INTO highlights SELECT 'id' || i, '', '{{}}' FROM n"
    ) + if url.starts_with("postgres") { "; ANALYZE" } else { "" };
    sqlx::any::install_default_drivers();
    tokio::runtime::Runtime::new()?.block_on(async {
        Ok(sqlx::raw_sql(sqlx::AssertSqlSafe(statements))
            .execute(&sqlx::AnyPool::connect(url).await?)
            .await
            .map(drop)?)
    })
}

/// The median of each case, in milliseconds.
fn measure(base: &str) -> Result<Vec<f64>> {
    let agent = support::agent();
    let once = |query: &str, expected: usize| -> Result<f64> {
        let start = Instant::now();
        let list: serde_json::Value =
            agent.get(format!("{base}/api/v1/captures?{query}")).call()?.body_mut().read_json()?;
        let is_right = list["items"].as_array().map(Vec::len) == Some(expected);
        is_right
            .then(|| start.elapsed().as_secs_f64() * 1e3)
            .ok_or_else(|| format!("{query} gave a wrong answer").into())
    };
    let median = |(_, query, expected): (_, _, _)| {
        let mut times = (0..RUNS).map(|_| once(query, expected)).collect::<Result<Vec<_>>>()?;
        times.sort_by(f64::total_cmp);
        Ok(times[RUNS / 2])
    };
    CASES.into_iter().map(median).collect()
}

fn main() -> Result<()> {
    let server = Server::start(&[])?;
    let url = std::env::var("TRACEDOCK_DATABASE")
        .unwrap_or(format!("sqlite:{}/library.sqlite", server.data.path().display()));
    let [few, many] = [(1, 1000), (1001, 100_000)]
        .map(|(first, last)| fill(&url, first, last).and_then(|()| measure(&server.base)));
    println!("| Request | 1,000 captures | 100,000 captures |\n|---|---|---|");
    for ((name, ..), (few, many)) in CASES.into_iter().zip(few?.into_iter().zip(many?)) {
        println!("| {name} | {few:.1} ms | {many:.1} ms |");
    }
    Ok(())
}
