//! One's own account: its password and its tokens.

use crate::features::session::CurrentUser;
use crate::features::tokens;
use crate::features::top_bar::TopBar;
use crate::router::{href, redirect_to_sign_in};
use crate::widgets::{Draft, Mutation, note, on_submit};
use crate::{api, browser};
use leptos::prelude::*;
use tracedock_shared::team::{PasswordChange, Session};

fn password() -> AnyView {
    let mutation = Mutation::new();
    let current = RwSignal::default();
    let new = RwSignal::default();
    let is_done = RwSignal::new(false);
    let submit = on_submit(move || {
        is_done.set(false);
        let body = api::json(&PasswordChange { current: current.get(), new: new.get() });
        mutation.run(api::put::<Session>("/password", body), move |_| {
            for field in [current, new] {
                field.set(String::new());
            }
            is_done.set(true);
        });
    });
    view! {
        <section>
            <h2>"Password"</h2>
            <form class="form" on:submit=submit>
                <label>"Current password"<input required type="password" autocomplete="current-password" bind:value=current/></label>
                <label>"New password"<input required type="password" minlength="10" autocomplete="new-password" bind:value=new/></label>
                {mutation.failure()}
                <button>"Change password"</button>
                <div role="status">{move || is_done.get().then(|| note("Changed. Your other browsers are signed out."))}</div>
            </form>
        </section>
    }
    .into_any()
}

#[component]
pub fn AccountPage() -> impl IntoView {
    browser::set_title("Account");
    let mutation = Mutation::new();
    let sign_out = move |_| {
        mutation.run(api::delete("/session"), |()| {
            Draft::forget_all();
            let _ = location().replace(&href("/sign-in"));
        });
    };
    let content = CurrentUser::get().0.show(move |session| match session.account {
        Some(account) => view! {
            <div class="toolbar"><h1>{account.name}</h1><span class="actions"><button on:click=sign_out>"Sign out"</button></span></div>
            {mutation.failure()}
            {tokens::section(None)}
            {account.has_password.then(password)}
        }
        .into_any(),
        None if session.has_accounts => {
            redirect_to_sign_in();
            ().into_any()
        }
        None => note("This server has no accounts."),
    });
    view! { <TopBar/><main class="page settings">{content}</main> }
}
