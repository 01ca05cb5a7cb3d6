//! Comments, each pinned to an event, a span or a time.

use crate::features::findings::evidence_link;
use crate::features::session::CurrentUser;
use crate::features::viewer::Viewer;
use crate::widgets::{Draft, Mutation, note, on_submit};
use crate::{api, browser};
use leptos::prelude::*;
use tracedock_shared::api::{Comment, CommentChange, NewComment};
use tracedock_shared::team::Role;
use tracedock_shared::text::shortened;
use tracedock_shared::viewport::Viewport;
use tracedock_shared::{TimeRange, units};
use web_sys::KeyboardEvent;

const AUTHOR_KEY: &str = "author";

/// Where a new comment would be pinned, and a description of that place.
fn target(viewer: Viewer) -> (NewComment, String) {
    let is_timed = |track: &str| viewer.outline().timed_tracks().any(|own| own.key == track);
    if let Some(event) = viewer.selected.get().flatten().filter(|event| is_timed(&event.at.track)) {
        let place = NewComment {
            ts: Some(event.at.ts),
            track_key: Some(event.at.track),
            lane: Some(event.at.lane),
            ..NewComment::default()
        };
        return (place, format!("On {}", shortened(&event.label.text, 50)));
    }
    let middle = |range| Viewport::new(range, viewer.bounds, 2.0).ts_from_px(1.0);
    let span = viewer.view.with(|view| {
        view.area
            .range
            .or(view.marked)
            .unwrap_or_else(|| TimeRange { start: middle(view.range), end: middle(view.range) })
    });
    let dur = Some(span.duration_ns()).filter(|dur| *dur > 0);
    let start = units::duration((span.start.0 - viewer.bounds.start.0) as f64);
    let words =
        dur.map_or(format!("At {start}"), |dur| format!("Over {} from {start}", units::duration(dur as f64)));
    (NewComment { ts: Some(span.start), dur, ..NewComment::default() }, words)
}

/// A draft keeps its place through a visit elsewhere, until another is chosen.
fn kept_target(viewer: Viewer, text: RwSignal<String>) -> Memo<(NewComment, String)> {
    let kept = Draft::new(format!("place of the comment on {}", viewer.id()), String::new()).text;
    let is_chosen = move || {
        viewer.selected.get().flatten().is_some()
            || viewer.view.with(|view| view.area.range.or(view.marked).is_some())
    };
    Effect::new(move || {
        if text.read().is_empty() {
            kept.set(String::new());
        } else if is_chosen() {
            kept.set(api::json(&target(viewer)));
        }
    });
    Memo::new(move |_| {
        serde_json::from_str(&kept.read()).ok().filter(|_| !is_chosen()).unwrap_or_else(|| target(viewer))
    })
}

fn entry(viewer: Viewer, comment: Comment, mutation: Mutation) -> AnyView {
    let path = StoredValue::new(format!("/captures/{}/comments/{}", viewer.id(), comment.id));
    let draft = Draft::new(path.get_value(), comment.text.clone());
    // What the edit was made from. It is kept beside the draft, since the comment may be loaded again meanwhile.
    let base = Draft::new(format!("base of {}", path.get_value()), String::new());
    let text = StoredValue::new(comment.text);
    Effect::new(move || {
        if !draft.is_edited() {
            base.discard();
        } else if base.text.read_untracked().is_empty() {
            base.text.set(text.get_value());
        }
    });
    let is_stale = move || base.is_edited() && base.text.get() != text.get_value();
    let is_open = RwSignal::new(untrack(|| draft.is_edited()));
    let save = move || {
        let own = path.get_value();
        let body = api::json(&CommentChange { text: draft.text.get(), base_text: Some(text.get_value()) });
        let request = draft.saved_by(async move { api::put::<Comment>(&own, body).await });
        mutation.run_for(&path.get_value(), request, move |_| _ = is_open.try_set(false));
    };
    let cancel = move |_| {
        draft.discard();
        is_open.set(false);
    };
    let delete = move |_| {
        let own = path.get_value();
        if browser::confirm("Delete this comment?") {
            mutation.run_for(&path.get_value(), async move { api::delete(&own).await }, drop);
        }
    };
    let time = units::duration(comment.place.ts.map_or(0, |ts| ts.0 - viewer.bounds.start.0) as f64);
    let body = move || {
        if is_open.get() {
            view! {
                <form class="comment toolbar" on:submit=on_submit(save)>
                    <textarea aria-label="Text of the comment" required bind:value=draft.text/>
                    {move || is_stale().then(|| note(format!("Meanwhile it was changed to: {}", text.get_value())))}
                    <button>{move || if is_stale() { "Save mine anyway" } else { "Save" }}</button>
                    <button type="button" on:click=cancel>"Cancel"</button>
                </form>
            }
            .into_any()
        } else {
            view! { <p class="comment">{text.get_value()}</p> }.into_any()
        }
    };
    let is_own = viewer.has_role(Role::Member) && comment.is_own;
    let byline: Vec<_> = comment
        .author
        .into_iter()
        .chain([units::age((browser::now_ms() as i64 - comment.created_at) / 1000)])
        .collect();
    view! {
        <li>
            {evidence_link(&comment.place, &viewer.id(), Some(viewer), time)}
            {body}
            <span class="note" title=browser::local_time(comment.created_at)>{byline.join(" · ")}</span>
            <button class="quiet" class:absent=!is_own on:click=move |_| is_open.set(true)>"Edit"</button>
            <button class="quiet" class:absent=!is_own && !viewer.has_role(Role::Admin) on:click=delete>"Delete"</button>
        </li>
    }
    .into_any()
}

pub fn panel(viewer: Viewer) -> AnyView {
    let draft = Draft::new(format!("comment on {}", viewer.id()), String::new());
    let text = draft.text;
    let mutation = Mutation::new();
    let author = RwSignal::new(browser::read_local_storage(AUTHOR_KEY).unwrap_or_default());
    let target = kept_target(viewer, text);
    Effect::new(move || {
        mutation.track();
        viewer.comments.reload();
    });
    let add = move || {
        let sent = text.get();
        if sent.trim().is_empty() {
            return;
        }
        browser::write_local_storage(AUTHOR_KEY, &author.get());
        let body =
            api::json(&NewComment { text: sent.clone(), author: Some(author.get()), ..target.get().0 });
        let path = format!("/captures/{}/comments", viewer.id());
        let request = draft.saved_by(async move { api::post::<Comment>(&path, body).await });
        // The next comment may have been begun meanwhile.
        mutation.run(request, move |_| {
            text.update(|text| *text = text.strip_prefix(&sent).unwrap_or(text).to_owned())
        });
    };
    let on_key = move |key: KeyboardEvent| {
        if key.key() == "Enter" && !key.shift_key() && !key.is_composing() {
            key.prevent_default();
            add();
        }
    };
    let list = viewer.comments.show(move |comments| {
        if comments.is_empty() {
            return note("Nobody has commented yet. Select an event or drag out an area to pin a comment there, or press C at any time.");
        }
        let entries = comments.into_iter().map(|comment| entry(viewer, comment, mutation));
        view! { <ul class="entries">{entries.collect_view()}</ul> }.into_any()
    });
    view! {
        <form class="toolbar new-comment" class:absent=!viewer.has_role(Role::Member) on:submit=on_submit(add)>
            <label for="comment">{move || target.get().1}</label>
            <textarea id="comment" rows="1" required aria-label="Comment" placeholder="What should a colleague see here?" bind:value=text on:keydown=on_key/>
            <input aria-label="Your name" placeholder="Your name" size="12" class:absent=move || CurrentUser::get().has_accounts() bind:value=author/>
            <button class="primary">"Add comment"</button>
        </form>
        {mutation.failure()}
        {list}
    }
    .into_any()
}
