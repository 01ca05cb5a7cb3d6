//! The installation's accounts, and its audit log.

use crate::features::audit;
use crate::features::revocation::{self, Departure};
use crate::features::session::CurrentUser;
use crate::features::top_bar::TopBar;
use crate::widgets::{Dialog, Mutation, Remote, on_submit, secret};
use crate::{api, browser};
use leptos::prelude::*;
use tracedock_shared::api::List;
use tracedock_shared::team::{Account, AccountChange, Invitation, NewAccount};

#[derive(Clone, Copy)]
struct Accounts {
    mutation: Mutation,
    invited: RwSignal<Option<Invitation>>,
    departure: RwSignal<Option<Departure>>,
    /// The name of the account that is being renamed.
    renamed: RwSignal<Option<String>>,
}

fn path_of(name: &str) -> String {
    format!("/accounts/{}", api::encoded(name))
}

impl Accounts {
    fn change(self, name: &str, change: AccountChange) {
        let path = path_of(name);
        self.mutation.run_for(
            name,
            async move { api::patch::<Account>(&path, api::json(&change)).await },
            move |_| self.invited.set(None),
        );
    }

    fn invite(self, name: &str) {
        let path = format!("{}/invitation", path_of(name));
        self.mutation.run_for(name, async move { api::post(&path, String::new()).await }, move |link| {
            self.invited.set(Some(link))
        });
    }

    fn delete(self, name: &str) {
        let path = path_of(name);
        self.mutation
            .run_for(name, async move { api::delete(&path).await }, move |()| self.invited.set(None));
    }

    fn entry(self, account: Account) -> AnyView {
        let name = StoredValue::new(account.name);
        let depart = move |verb: &str, kept, confirm| {
            let name = name.get_value();
            self.departure.set(Some(Departure {
                action: format!("{verb} {name}"),
                preview: format!("{}/revocation", path_of(&name)),
                kept,
                confirm,
            }));
        };
        let set_disabled = move |is_disabled| {
            self.change(
                &name.get_value(),
                AccountChange { is_disabled: Some(is_disabled), ..AccountChange::default() },
            )
        };
        let disable = Callback::new(move |()| set_disabled(true));
        let delete = Callback::new(move |()| self.delete(&name.get_value()));
        let toggle_disabled = move |_| {
            if account.is_disabled {
                set_disabled(false);
            } else {
                depart(
                    "Disable",
                    "Their roles, captures and comments stay, and the account can be enabled again.",
                    disable,
                );
            }
        };
        let toggle_admin = move |_| {
            let question = format!(
                "Remove {} as admin? These stop for good: their tokens for all projects, the password links that they made, and their tokens and share links where they have no role.",
                name.get_value()
            );
            if account.is_admin && !browser::confirm(&question) {
                return;
            }
            self.change(
                &name.get_value(),
                AccountChange { is_admin: Some(!account.is_admin), ..AccountChange::default() },
            )
        };
        let ask_to_delete = move |_| {
            depart(
                "Delete",
                "Their captures and comments stay. The account and its roles cannot be brought back.",
                delete,
            )
        };
        let tags = [
            (account.is_admin, "admin"),
            (account.is_disabled, "disabled"),
            (account.uses_single_sign_on, "single sign-on"),
            (!account.has_password && !account.uses_single_sign_on, "no password yet"),
        ];
        let link = move || {
            let link = self.invited.get().filter(|link| link.name == name.get_value())?;
            let remark = format!(
                "Send this to {}. It sets their password, once, within a week. Earlier links no longer work.",
                link.name
            );
            Some(secret("Invitation", link.url, remark))
        };
        view! {
            <li>
                <strong>{name.get_value()}</strong>
                {tags.into_iter().filter(|(applies, _)| *applies).map(|(_, tag)| view! { <span class="tag">{tag}</span> }).collect_view()}
                <span class="actions">
                    <button disabled=account.is_disabled on:click=move |_| self.invite(&name.get_value())>"Password link"</button>
                    <button on:click=move |_| self.renamed.set(Some(name.get_value()))>"Rename"</button>
                    <button on:click=toggle_admin>{if account.is_admin { "Remove admin" } else { "Make admin" }}</button>
                    <button on:click=toggle_disabled>{if account.is_disabled { "Enable" } else { "Disable" }}</button>
                    <button on:click=ask_to_delete>"Delete"</button>
                </span>
                {link}
            </li>
        }
        .into_any()
    }

    fn rename_dialog(self, name: String) -> AnyView {
        let mutation = Mutation::new();
        let path = StoredValue::new(path_of(&name));
        let new_name = RwSignal::new(name.clone());
        let close = Callback::new(move |()| self.renamed.set(None));
        let submit = on_submit(move || {
            let body = api::json(&AccountChange { name: Some(new_name.get()), ..AccountChange::default() });
            mutation.run(async move { api::patch::<Account>(&path.get_value(), body).await }, move |_| {
                close.run(())
            });
        });
        view! {
            <Dialog title="Rename the account" on_close=close>
                <h2>{format!("Rename {name}")}</h2>
                <form class="form" on:submit=submit>
                    <label>"New name, with which they sign in"<input required bind:value=new_name/></label>
                    {mutation.failure()}
                    <p><button class="primary" disabled=mutation.is_running>"Save"</button></p>
                </form>
            </Dialog>
        }
        .into_any()
    }
}

#[component]
pub fn AdminPage() -> impl IntoView {
    browser::set_title("Admin");
    let mutation = Mutation::new();
    let accounts = Accounts {
        mutation,
        invited: RwSignal::new(None),
        departure: RwSignal::new(None),
        renamed: RwSignal::new(None),
    };
    let name = RwSignal::new(String::new());
    let is_admin = Memo::new(|_| CurrentUser::get().is_admin());
    let list = Remote::new(move || {
        mutation.track();
        accounts.renamed.track();
        api::get::<List<Account>>("/accounts")
    });
    let submit = on_submit(move || {
        let body = api::json(&NewAccount { name: name.get(), is_admin: false });
        mutation.run(api::post("/accounts", body), move |link| {
            accounts.invited.set(Some(link));
            name.set(String::new());
        });
    });
    view! {
        <TopBar/>
        <main class="page settings">
            <h1>"Admin"</h1>
            <section>
                <h2>"Accounts"</h2>
                {list.show(move |list| view! { <ul class="entries">{list.items.into_iter().map(|account| accounts.entry(account)).collect_view()}</ul> }.into_any())}
                <form class="toolbar" class:absent=move || list.is_client_error() on:submit=submit>
                    <input required aria-label="Name of the account" placeholder="Name or e-mail address" bind:value=name/>
                    <button disabled=mutation.is_running>"Add account"</button>
                </form>
                {mutation.floating_failure()}
            </section>
            {move || is_admin.get().then(|| audit::section("/audit".to_owned()))}
            {revocation::dialog(accounts.departure)}
            {move || accounts.renamed.get().map(|name| accounts.rename_dialog(name))}
        </main>
    }
}
