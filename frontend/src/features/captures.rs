//! How pages name a capture, and list those to choose from.

use crate::widgets::Remote;
use crate::{api, browser};
use leptos::prelude::*;
use tracedock_shared::api::{Capture, CaptureList, short_commit};
use tracedock_shared::text::shortened;

const MAX_NAME: usize = 60;
const MAX_COMMIT: usize = 24;

/// What tells captures of one name apart: the commit, or else the time of the upload.
pub fn stamp(commit: Option<&str>, created_at: i64) -> String {
    match commit {
        Some(commit) => shortened(short_commit(commit), MAX_COMMIT).into_owned(),
        None => browser::short_time(created_at),
    }
}

/// `trace.json.gz · 3f9a1c07`
pub fn title(name: &str, commit: Option<&str>, created_at: i64) -> String {
    format!("{} · {}", shortened(name, MAX_NAME), stamp(commit, created_at))
}

pub fn title_of(capture: &Capture) -> String {
    title(&capture.name, capture.commit(), capture.created_at)
}

/// Ready captures, with a search and as many pages as were asked for.
#[derive(Clone, Copy)]
pub struct Choices {
    /// The captures in `named` come first, unless the pages have them.
    pub list: Remote<CaptureList>,
    search: RwSignal<String>,
    page_count: RwSignal<usize>,
}

async fn load(search: String, page_count: usize, named: Vec<String>) -> api::Result<CaptureList> {
    let mut list = CaptureList { items: Vec::new(), next: Some(String::new()) };
    for _ in 0..page_count {
        let Some(cursor) = list.next else { break };
        let path = format!("/captures?status=ready&q={}&cursor={cursor}", api::encoded(&search));
        let page: CaptureList = api::get(&path).await?;
        list.items.extend(page.items);
        list.next = page.next;
    }
    for id in named {
        // One that has been deleted is no choice any more.
        if list.items.iter().all(|capture| capture.id != id)
            && let Ok(capture) = api::get(&format!("/captures/{}", api::encoded(&id))).await
        {
            list.items.insert(0, capture);
        }
    }
    Ok(list)
}

impl Choices {
    /// `named` gives the ids of those that are chosen, which no search or page hides.
    pub fn new(named: impl Fn() -> Vec<String> + 'static) -> Self {
        let search = RwSignal::new(String::new());
        let page_count = RwSignal::new(1);
        let list = Remote::new(move || load(search.get(), page_count.get(), untrack(&named)));
        Self { list, search, page_count }
    }

    pub fn search_field(self) -> AnyView {
        let change = move |input| {
            self.page_count.set(1);
            self.search.set(event_target_value(&input));
        };
        view! { <input type="search" aria-label="Search captures" size="24" placeholder="Search names and labels" on:input=change/> }.into_any()
    }

    pub fn older_button(self) -> AnyView {
        let is_whole = move || self.list.with(|list| list.next.is_some()) != Some(true);
        view! { <button class:absent=is_whole on:click=move |_| *self.page_count.write() += 1>"List older captures"</button> }.into_any()
    }
}
