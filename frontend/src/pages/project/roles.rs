//! The roles that a project gives to people, and to groups of the identity provider.

use crate::features::revocation::{self, Departure};
use crate::widgets::{Mutation, Remote, note, on_submit, options, select};
use crate::{api, browser};
use leptos::prelude::*;
use tracedock_shared::api::List;
use tracedock_shared::team::{Member, Role};

const ROLES: [(&str, &str); 3] = [("viewer", "Viewer"), ("member", "Member"), ("admin", "Admin")];

#[derive(Clone, Copy, PartialEq)]
pub enum Holders {
    People,
    Groups,
}

struct Wording {
    route: &'static str,
    title: &'static str,
    explanation: &'static str,
    name_label: &'static str,
    placeholder: &'static str,
    role_label: &'static str,
    add: &'static str,
}

impl Holders {
    fn wording(self) -> Wording {
        match self {
            Self::People => Wording {
                route: "members",
                title: "People",
                explanation: "Viewers read and download. Members also upload, comment, share and delete. Admins also manage the project, as the installation's admins do.",
                name_label: "Account to add",
                placeholder: "An account's name",
                role_label: "Role to give",
                add: "Add",
            },
            Self::Groups => Wording {
                route: "groups",
                title: "Groups",
                explanation: "Whoever is in one of these groups at their single sign-on gets its role. Of several roles, the highest counts.",
                name_label: "Group to add",
                placeholder: "As the provider names it",
                role_label: "Role of the group",
                add: "Add group",
            },
        }
    }
}

/// `project` is the project's path in the API.
pub fn section(holders: Holders, project: StoredValue<String>, is_admin: bool) -> AnyView {
    let Wording { route, title, explanation, name_label, placeholder, role_label, add } = holders.wording();
    let mutation = Mutation::new();
    let departure = RwSignal::new(None);
    let name = RwSignal::new(String::new());
    let role = RwSignal::new("member".to_owned());
    let members = Remote::new(move || {
        mutation.track();
        async move { api::get::<List<Member>>(&format!("{}/{route}", project.get_value())).await }
    });
    let path_of = move |name: &str| format!("{}/{route}/{}", project.get_value(), api::encoded(name.trim()));
    let put_role = move |of: &str, role: &str| {
        let path = path_of(of);
        let body =
            api::json(&Member { name: of.to_owned(), role: Role::named(role).unwrap_or(Role::Viewer) });
        async move { api::put::<Member>(&path, body).await.map(drop) }
    };
    // Adding someone again would change their role, and could end their links.
    let submit = on_submit(move || {
        let typed = name.get().trim().to_owned();
        let put = put_role(&typed, &role.get());
        let list = format!("{}/{route}", project.get_value());
        let request = async move {
            let wanted = if holders == Holders::People { typed.to_lowercase() } else { typed };
            match api::get::<List<Member>>(&list).await?.items.iter().find(|member| member.name == wanted) {
                Some(member) => Err(api::problem(format!(
                    "{wanted} already has the role {}. To change that, choose another role in the list.",
                    member.role.as_str()
                ))),
                None => put.await,
            }
        };
        mutation.run(request, move |()| name.set(String::new()));
    });
    let entry = move |member: Member| {
        let name = StoredValue::new(member.name);
        let role = member.role.as_str();
        let confirm = Callback::new(move |()| {
            let path = path_of(&name.get_value());
            mutation.run_for(&name.get_value(), async move { api::delete(&path).await }, drop);
        });
        let remove = move |_| {
            let name = name.get_value();
            if holders == Holders::People {
                let kept = "Their captures and comments stay, and so does all that they have in other projects. A token for all their projects loses only this one.";
                departure.set(Some(Departure {
                    action: format!("Remove {name}"),
                    preview: format!("{}/revocation", path_of(&name)),
                    kept,
                    confirm,
                }));
            } else if browser::confirm(&format!(
                "Remove the group {name}? The tokens and share links that rest on its role stop for good."
            )) {
                confirm.run(());
            }
        };
        let tools = if is_admin {
            let choice = select("Role", options(&ROLES), mutation.held(role.to_owned()), move |chosen| {
                let question = format!(
                    "Make {} a viewer? Their share links in this project stop for good.",
                    name.get_value()
                );
                if chosen != Role::Viewer.as_str() || browser::confirm(&question) {
                    mutation.run_for(&name.get_value(), put_role(&name.get_value(), &chosen), drop);
                } else {
                    mutation.cancel();
                }
            });
            view! { {choice}<button on:click=remove>"Remove"</button> }.into_any()
        } else {
            view! { <span class="tag">{role}</span> }.into_any()
        };
        view! { <li><strong>{name.get_value()}</strong><span class="actions">{tools}</span></li> }
    };
    view! {
        <section>
            <h2>{title}</h2>
            {note(explanation)}
            {members.show(move |list| view! { <ul class="entries">{list.items.into_iter().map(entry).collect_view()}</ul> }.into_any())}
            <form class="toolbar" class:absent=!is_admin on:submit=submit>
                <input required aria-label=name_label placeholder=placeholder bind:value=name/>
                {select(role_label, options(&ROLES), role.into(), move |value| role.set(value))}
                <button>{add}</button>
            </form>
            {mutation.floating_failure()}
            {revocation::dialog(departure)}
        </section>
    }
    .into_any()
}
