//! Chooses the page for the address.

use crate::features::session::CurrentUser;
use crate::features::uploads::Uploads;
use crate::pages::{
    AccountPage, AdminPage, CapturePage, ComparePage, LibraryPage, ProjectPage, ProjectsPage, ReportPage,
    RulesPage, SignInPage, TrendsPage, WelcomePage,
};
use crate::router::Router;
use crate::widgets::ignore_repeated_input;
use leptos::prelude::*;

#[component]
pub fn App() -> impl IntoView {
    let router = Router::provide();
    ignore_repeated_input();
    CurrentUser::provide();
    Uploads::provide(router);
    let path = Memo::new(move |_| router.path());
    move || match path.get().split('/').collect::<Vec<_>>()[1..] {
        ["c", id] => view! { <CapturePage id=id.to_owned()/> }.into_any(),
        ["c", id, "report"] => view! { <ReportPage id=id.to_owned()/> }.into_any(),
        ["rules"] => view! { <RulesPage name=None/> }.into_any(),
        ["rules", name] => view! { <RulesPage name=Some(name.to_owned())/> }.into_any(),
        ["compare"] => view! { <ComparePage/> }.into_any(),
        ["trends"] => view! { <TrendsPage/> }.into_any(),
        ["sign-in"] => view! { <SignInPage/> }.into_any(),
        ["welcome"] => view! { <WelcomePage/> }.into_any(),
        ["account"] => view! { <AccountPage/> }.into_any(),
        ["admin"] => view! { <AdminPage/> }.into_any(),
        ["projects"] => view! { <ProjectsPage/> }.into_any(),
        ["projects", name] => view! { <ProjectPage name=name.to_owned()/> }.into_any(),
        _ => view! { <LibraryPage/> }.into_any(),
    }
}
