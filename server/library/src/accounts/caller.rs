//! What the sender of a request may do.

use std::collections::BTreeMap;
use tracedock_shared::team::{Account, Role, Token, TokenScope};

#[derive(Clone)]
pub enum Caller {
    /// On loopback with no accounts, being on the machine is the credential.
    Local,
    Anonymous,
    Person(Box<Person>),
}

#[derive(Clone)]
pub struct Person {
    pub account: Account,
    pub roles: BTreeMap<String, Role>,
    /// Set where a token speaks for the account.
    pub token: Option<Token>,
}

impl Person {
    /// Before the token's scope is applied.
    fn own_role(&self, project: &str) -> Option<Role> {
        let is_in_reach = self.token.iter().flat_map(|token| &token.project).all(|own| own == project);
        if !is_in_reach {
            None
        } else if self.account.is_admin {
            Some(Role::Admin)
        } else {
            self.roles.get(project).copied()
        }
    }
}

impl Caller {
    pub fn person(&self) -> Option<&Person> {
        if let Self::Person(person) = self { Some(person) } else { None }
    }

    pub fn token(&self) -> Option<&Token> {
        self.person()?.token.as_ref()
    }

    pub fn role_in(&self, project: &str) -> Option<Role> {
        match self {
            Self::Local => Some(Role::Admin),
            Self::Anonymous => None,
            Self::Person(person) => person
                .own_role(project)
                .min(self.token().map_or(Some(Role::Admin), |token| token.scope.highest_role())),
        }
    }

    pub fn may_upload_to(&self, project: &str) -> bool {
        let is_for_uploads = self.token().is_some_and(|token| token.scope == TokenScope::Upload);
        let role = if is_for_uploads {
            self.person().and_then(|person| person.own_role(project))
        } else {
            self.role_in(project)
        };
        role >= Some(Role::Member)
    }

    pub fn may_upload_somewhere(&self) -> bool {
        self.may_upload_to("") || self.named_projects().any(|project| self.may_upload_to(project))
    }

    /// No project has an empty name, so a right there is one in all the others.
    pub fn named_projects(&self) -> impl Iterator<Item = &String> {
        self.person()
            .into_iter()
            .flat_map(|person| person.roles.keys())
            .chain(self.token().and_then(|token| token.project.as_ref()))
    }

    /// Of the whole installation.
    pub fn is_admin(&self) -> bool {
        let is_unlimited =
            self.token().is_none_or(|token| token.scope == TokenScope::Admin && token.project.is_none());
        matches!(self, Self::Local)
            || self.person().is_some_and(|person| person.account.is_admin && is_unlimited)
    }

    /// `None` for all of them.
    pub fn readable_projects(&self) -> Option<Vec<String>> {
        if self.role_in("").is_some() {
            return None;
        }
        Some(self.named_projects().filter(|project| self.role_in(project).is_some()).cloned().collect())
    }

    /// Tells uploads and their retries apart.
    pub fn id(&self) -> &str {
        self.person().map_or("", |person| person.token.as_ref().map_or(&person.account.id, |token| &token.id))
    }

    /// For the audit log.
    pub fn title(&self) -> String {
        match (self, self.token()) {
            (Self::Local, _) => "(local)".to_owned(),
            (Self::Anonymous, _) => "(anonymous)".to_owned(),
            (Self::Person(person), None) => person.account.name.clone(),
            (Self::Person(person), Some(token)) => format!("{} (token {})", person.account.name, token.name),
        }
    }
}
