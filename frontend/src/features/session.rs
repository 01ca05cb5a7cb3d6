//! Who is signed in.

use crate::api;
use crate::widgets::Remote;

use tracedock_shared::team::Session;

/// Who is using the page. Signing in or out reloads the page, so the session is fetched once.
#[derive(Clone, Copy)]
pub struct CurrentUser(pub Remote<Session>);

thread_local! {
    static CURRENT_USER: std::cell::OnceCell<CurrentUser> = const { std::cell::OnceCell::new() };
}

impl CurrentUser {
    pub fn provide() {
        CURRENT_USER.with(|me| _ = me.set(Self(Remote::new(|| api::get("/session")))));
    }

    pub fn get() -> Self {
        CURRENT_USER.with(|me| *me.get().expect("the app provides it first"))
    }

    pub fn has_accounts(self) -> bool {
        self.0.with(|session| session.has_accounts) == Some(true)
    }

    pub fn is_admin(self) -> bool {
        self.0
            .with(|session| !session.has_accounts || session.account.as_ref().is_some_and(|own| own.is_admin))
            == Some(true)
    }

    /// The paths and titles of the top bar.
    pub fn links(self) -> Vec<(&'static str, String)> {
        let Some(session) = self.0.get() else { return Vec::new() };
        let common =
            [("/", "Library"), ("/trends", "Trends"), ("/projects", "Projects"), ("/rules", "Rules")]
                .map(|(path, title)| (path, title.to_owned()));
        match session.account {
            None if session.has_accounts => vec![("/sign-in", "Sign in".to_owned())],
            None => common.into(),
            Some(own) => {
                let admin = own.is_admin.then(|| ("/admin", "Admin".to_owned()));
                common
                    .into_iter()
                    .chain(admin)
                    .chain([("/account", tracedock_shared::text::shortened(&own.name, 20).into_owned())])
                    .collect()
            }
        }
    }
}
