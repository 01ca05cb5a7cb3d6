//! One hostile capture through each output. The pages and the SVG are in `e2e/tests/hostile.spec.ts`.

use crate::folder::Folder;
use crate::server::{Server, until};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::json;
use tracedock_shared::text::one_line;
use tracedock_testkit::{HOSTILE_TEXT, hostile};

const PACK: &str = "name = 'p'\n[[rule]]\nid = 'r'\nviolations = 'SELECT id AS slice_id, name FROM slice'\nmessage = 'Found {name}'";
/// What each output must still show.
const MARKUP: &str = "<img src=x class=owned>";

fn folder() -> Folder {
    let name = HOSTILE_TEXT.replace('\0', "");
    Folder::with(&[(&name, &hostile(300)), ("slower", &hostile(600)), ("p.toml", PACK.as_bytes())])
}

#[track_caller]
fn assert_is_text(format: &str, output: &str) {
    let is_acted_on = |c: char| c == '\u{202e}' || (c.is_control() && c != '\n');
    assert!(!output.contains(is_acted_on), "{format}: {output:?}");
    let shown: String = match format {
        "junit" => {
            let document = roxmltree::Document::parse(output).unwrap();
            assert!(!document.descendants().any(|node| node.has_tag_name("img")));
            document.descendants().filter(|node| node.is_text()).filter_map(|node| node.text()).collect()
        }
        "markdown" => {
            let text_of = |event| match event {
                Event::Html(html) | Event::InlineHtml(html) if html.contains("<img") => panic!("{output}"),
                Event::Start(Tag::Link { dest_url, .. }) if !dest_url.starts_with("http://127.0.0.1") => {
                    panic!("{output}")
                }
                Event::Text(text) | Event::Code(text) => text.into_string(),
                _ => String::new(),
            };
            Parser::new_ext(output, Options::ENABLE_TABLES).map(text_of).collect()
        }
        _ => output.to_owned(),
    };
    assert!(shown.contains(&format!("=1+1|{MARKUP}")), "{format}: {output}");
}

#[test]
fn reports_comparisons_and_errors_keep_it_as_text() {
    let folder = folder();
    let name = HOSTILE_TEXT.replace('\0', "");
    let server = Server::start(&[]);
    server.api("POST", "/packs", PACK);
    for format in ["text", "junit", "markdown"] {
        let commands: [&[&str]; 3] = [
            &["check", &name, "--rules", "p.toml", "--verbose"],
            &["compare", "--baseline", &name, "--candidate", "slower", "--ignore-differences", "--verbose"],
            &["upload", &name, "--rules", "p", "--server", &server.base],
        ];
        for command in commands {
            assert_is_text(format, &folder.run(&[command, &["--format", format]].concat()).stdout);
        }
    }
    for format in ["text", "markdown"] {
        assert_is_text(format, &folder.run(&["summary", "slower", "--format", format]).stdout);
    }
    assert_is_text(
        "text",
        &folder.run(&["query", &name, "SELECT * FROM slice JOIN args USING (arg_set_id)"]).stdout,
    );
    assert_is_text("text", &folder.run(&["query", &name, "SELECT nothing"]).stderr);
    let exact = folder.rows(&name, "SELECT name FROM slice WHERE kind = 'kernel' LIMIT 1");
    assert_eq!(exact, json!([[format!("{HOSTILE_TEXT}\u{fffd}\u{fffd} kernel")]]));
    let formats = folder.rows(&name, "SELECT count(format), count(*) FROM source");
    assert_eq!(formats, json!([[3, 3]]), "each file is read");
}

#[test]
fn no_cell_of_a_csv_is_a_formula() {
    let folder = folder();
    let sql = "SELECT name AS \"=alias\", key, string_value FROM slice JOIN args USING (arg_set_id)";
    for command in
        [&["export", "slower", "--format", "csv"][..], &["query", "slower", sql, "--format", "csv"]]
    {
        let table = folder.run(command).stdout;
        let rows = csv::ReaderBuilder::new().has_headers(false).from_reader(table.as_bytes()).into_records();
        let cells: Vec<String> =
            rows.flat_map(|row| row.unwrap().iter().map(str::to_owned).collect::<Vec<_>>()).collect();
        assert_eq!(cells.iter().find(|cell| cell.starts_with('=')), None);
        assert!(cells.iter().any(|cell| cell.starts_with(&format!("'{HOSTILE_TEXT}"))));
    }
}

#[test]
fn headers_previews_metrics_and_the_log_keep_it_as_text() {
    let server = Server::start(&[]);
    let encoded = |text: &str| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string();
    server.api("POST", "/packs", PACK);
    let label = format!("label=branch={}", encoded(&one_line(HOSTILE_TEXT)));
    let path = server.upload(&format!("rules=p&name={}%FF&{label}", encoded(HOSTILE_TEXT)), hostile(300));
    let page = path.replace("/captures", "/c");

    let download = server.api("GET", &format!("{path}/original"), "");
    let disposition = download.header("content-disposition");
    assert!(disposition.matches('"').count() == 2 && disposition.contains(&encoded(MARKUP)), "{disposition}");

    let html = server.request("GET", &format!("{page}?find={}", encoded(HOSTILE_TEXT)), &[], b"").text();
    assert!(!html.contains("<img") && html.matches("&lt;img src=x class=owned&gt;").count() >= 3, "{html}");
    let picture = server.request("GET", &format!("{page}/preview.png"), &[], b"").bytes;
    assert!(png::Decoder::new(std::io::Cursor::new(picture)).read_info().is_ok());

    let metrics = || server.api("GET", "/projects/default/metrics", "").text();
    until(|| metrics().contains(MARKUP));
    for line in metrics().split_terminator('\n').filter(|line| !line.starts_with('#')) {
        let unescaped = line.replace("\\\\", "").replace("\\\"", "");
        assert!(line.starts_with("tracedock_figure{") && unescaped.matches('"').count() == 2 * 7, "{line:?}");
        assert!(!line.contains(char::is_control), "{line:?}");
    }
    assert!(!server.log().contains(['\u{1b}', '\r', '\0']));
}
