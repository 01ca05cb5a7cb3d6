//! What narrows the list. It is all in the address, in the API's own parameters.

use crate::router::{self, Router};
use crate::widgets::{Remote, options, select};
use leptos::prelude::*;
use tracedock_shared::api::{List, Project};

const VERDICTS: [(&str, &str); 4] =
    [("", "Any verdict"), ("pass", "Pass"), ("warn", "Warning"), ("fail", "Fail")];
const MARKS: [(&str, &str); 4] =
    [("", "All captures"), ("starred", "Starred"), ("baseline", "Baselines"), ("deleted", "Deleted")];

/// The library's path with some parameters left out and one added, from its first page.
pub fn path_with(router: Router, is_dropped: impl Fn(&str, &str) -> bool, added: (&str, &str)) -> String {
    let kept = router.pairs().into_iter().filter(|(key, value)| {
        key != "cursor" && !is_dropped(key, value) && (key.as_str(), value.as_str()) != added
    });
    let all = kept
        .chain([(added.0.to_owned(), added.1.to_owned())])
        .filter(|(key, value)| !key.is_empty() && !value.is_empty());
    format!("/?{}", form_urlencoded::Serializer::new(String::new()).extend_pairs(all).finish())
        .trim_end_matches('?')
        .to_owned()
}

pub fn bar(router: Router, projects: Remote<List<Project>>) -> AnyView {
    let current = move |key: &'static str| Signal::derive(move || router.parameter(key).unwrap_or_default());
    let set = move |key: &'static str| {
        move |value: String| router.navigate(&path_with(router, |own, _| own == key, (key, &value)))
    };
    let is_mark = |key: &str| MARKS.iter().any(|(mark, _)| *mark == key);
    let mark = Signal::derive(move || {
        router.pairs().into_iter().map(|(key, _)| key).find(|key| is_mark(key)).unwrap_or_default()
    });
    let projects = move || {
        let names = projects
            .get()
            .filter(|list| list.items.len() > 1)?
            .items
            .into_iter()
            .map(|project| (project.name.clone(), project.name));
        Some(select(
            "Project",
            options(&[("", "All projects")]).into_iter().chain(names).collect(),
            current("project"),
            set("project"),
        ))
    };
    let label = move |(_, label): (String, String)| {
        let path = path_with(router, |key, value| key == "label" && value == label, ("", ""));
        view! { <a class="tag" title="Drop this filter" href=router::href(&path)>{label}" ✕"</a> }
    };
    view! {
        <div class="toolbar filters" role="search">
            <input
                type="search"
                aria-label="Search captures"
                placeholder="Search names and labels"
                prop:value=current("q")
                on:input=move |input| router.replace(&path_with(router, |key, _| key == "q", ("q", &event_target_value(&input))))
            />
            {move || router.pairs().into_iter().filter(|(key, _)| key == "label").map(label).collect_view()}
            {projects}
            {select("Verdict", options(&VERDICTS), current("verdict"), set("verdict"))}
            {select("Which captures", options(&MARKS), mark, move |mark| router.navigate(&path_with(router, |key, _| is_mark(key), (&mark, "true"))))}
        </div>
    }
    .into_any()
}
