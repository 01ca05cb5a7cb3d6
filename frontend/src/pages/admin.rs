//! The installation's accounts, and its audit log.

use crate::features::audit;
use crate::features::top_bar::TopBar;
use crate::widgets::{Mutation, Remote, on_submit, secret};
use crate::{api, browser};
use leptos::prelude::*;
use tracedock_shared::api::List;
use tracedock_shared::team::{Account, AccountChange, Invitation, NewAccount};

fn entry(account: Account, mutation: Mutation, invited: RwSignal<Option<Invitation>>) -> AnyView {
    let path = StoredValue::new(format!("/accounts/{}", api::encoded(&account.name)));
    let change = move |change: AccountChange| {
        mutation.run(async move { api::patch::<Account>(&path.get_value(), api::json(&change)).await }, drop)
    };
    let invite = move |_| {
        mutation.run(
            async move { api::post(&format!("{}/invitation", path.get_value()), String::new()).await },
            move |link| invited.set(Some(link)),
        );
    };
    let is_invited = !account.has_password && !account.uses_single_sign_on;
    let tags = [
        (account.is_admin, "admin"),
        (account.is_disabled, "disabled"),
        (account.uses_single_sign_on, "single sign-on"),
        (is_invited, "no password yet"),
    ];
    view! {
        <li>
            <strong>{account.name}</strong>
            {tags.into_iter().filter(|(applies, _)| *applies).map(|(_, tag)| view! { <span class="tag">{tag}</span> }).collect_view()}
            <span class="actions">
                <button on:click=invite>"Password link"</button>
                <button on:click=move |_| change(AccountChange { is_admin: Some(!account.is_admin), is_disabled: None })>{if account.is_admin { "Remove admin" } else { "Make admin" }}</button>
                <button on:click=move |_| change(AccountChange { is_disabled: Some(!account.is_disabled), is_admin: None })>{if account.is_disabled { "Enable" } else { "Disable" }}</button>
            </span>
        </li>
    }
    .into_any()
}

#[component]
pub fn AdminPage() -> impl IntoView {
    browser::set_title("Admin");
    let mutation = Mutation::new();
    let name = RwSignal::new(String::new());
    let invited = RwSignal::new(None::<Invitation>);
    let accounts = Remote::new(move || {
        mutation.track();
        api::get::<List<Account>>("/accounts")
    });
    let submit = on_submit(move || {
        let body = api::json(&NewAccount { name: name.get(), is_admin: false });
        mutation.run(api::post("/accounts", body), move |link| {
            invited.set(Some(link));
            name.set(String::new());
        });
    });
    let link = |link: Invitation| {
        secret(
            "Invitation",
            link.url,
            format!("Send this to {}. It sets their password, once, within a week.", link.name),
        )
    };
    view! {
        <TopBar/>
        <main class="page settings">
            <h1>"Admin"</h1>
            <section>
                <h2>"Accounts"</h2>
                {accounts.show(move |list| view! { <ul class="entries">{list.items.into_iter().map(|account| entry(account, mutation, invited)).collect_view()}</ul> }.into_any())}
                <form class="toolbar" class:absent=move || accounts.is_client_error() on:submit=submit>
                    <input required aria-label="Name of the account" placeholder="Name or e-mail address" bind:value=name/>
                    <button>"Add account"</button>
                </form>
                {mutation.failure()}
                {move || invited.get().map(link)}
            </section>
            {audit::section("/audit".to_owned())}
        </main>
    }
}
