//! Signing in, and the page of a one-time link.

use crate::features::session::CurrentUser;
use crate::features::top_bar::TopBar;
use crate::router::{Router, href};
use crate::widgets::{Mutation, error_text, note, on_submit, with_code};
use crate::{api, browser};
use leptos::prelude::*;
use tracedock_shared::team::{Credentials, Session, Welcome};

/// With our own origin in front, no `next` can lead to another site.
fn enter(path: &str) {
    let _ = location().replace(&(location().origin().unwrap_or_default() + &href(path)));
}

#[component]
pub fn SignInPage() -> impl IntoView {
    browser::set_title("Sign in");
    let router = Router::get();
    let mutation = Mutation::new();
    let name = RwSignal::default();
    let password = RwSignal::default();
    let next = move || {
        router.parameter("next").filter(|next| next.starts_with('/')).unwrap_or_else(|| "/".to_owned())
    };
    let submit = on_submit(move || {
        let body = api::json(&Credentials { name: name.get(), password: password.get() });
        mutation.run(api::post::<Session>("/session", body), move |_| enter(&next()));
    });
    let failure = move || match router.parameter("failed")?.as_str() {
        "disabled" => Some(error_text("This account is disabled. Ask an admin.".to_owned())),
        _ => Some(error_text(
            "The single sign-on failed. Try again; if it fails again, the server's log says why.".to_owned(),
        )),
    };
    let other_ways = CurrentUser::get().0.show(move |session| {
        let setup = "There is no admin yet. Open the one-time link in the server's log, or run `tracedock account add NAME` there.";
        view! {
            {session.needs_setup.then(|| view! { <p class="note">{with_code(setup)}</p> })}
            {session.has_single_sign_on.then(|| view! {
                <p class="form"><a class="button" rel="external" href=href(&format!("/oidc/start?next={}", api::encoded(&next())))>"Use single sign-on"</a></p>
            })}
        }
        .into_any()
    });
    view! {
        <TopBar/>
        <main class="page narrow">
            <h1>"Sign in"</h1>
            {failure}
            {other_ways}
            <form class="form" on:submit=submit>
                <label>"Name"<input required autocomplete="username" autocapitalize="off" bind:value=name/></label>
                <label>"Password"<input required type="password" autocomplete="current-password" bind:value=password/></label>
                {mutation.failure()}
                <button class="primary" disabled=mutation.is_running>"Sign in"</button>
                {note("An admin can send you a link that sets a new password.")}
            </form>
        </main>
    }
}

#[component]
pub fn WelcomePage() -> impl IntoView {
    browser::set_title("Welcome");
    let fragment = location().hash().unwrap_or_default();
    let given = |wanted: &str| {
        form_urlencoded::parse(fragment.trim_start_matches('#').as_bytes())
            .find(|(key, _)| key == wanted)
            .map(|(_, value)| value.into_owned())
    };
    let ticket = given("ticket").unwrap_or_default();
    let is_first = given("name").is_none();
    let mutation = Mutation::new();
    let name = RwSignal::new(given("name").unwrap_or_default());
    let password = RwSignal::default();
    let submit = on_submit(move || {
        let body = api::json(&Welcome { ticket: ticket.clone(), name: name.get(), password: password.get() });
        mutation.run(api::post::<Session>("/welcome", body), move |_| {
            enter(if is_first { "/projects" } else { "/" })
        });
    });
    view! {
        <TopBar/>
        <main class="page narrow">
            <h1>{if is_first { "Make the first admin" } else { "Choose your password" }}</h1>
            <form class="form" on:submit=submit>
                <label>"Name"<input required readonly=!is_first autocomplete="username" autocapitalize="off" bind:value=name/></label>
                <label>"Password, of at least 10 characters"<input required type="password" minlength="10" autocomplete="new-password" bind:value=password/></label>
                {mutation.failure()}
                <button class="primary" disabled=mutation.is_running>"Continue"</button>
            </form>
        </main>
    }
}
