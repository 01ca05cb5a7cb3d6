//! What the sender of a request may do.

use crate::worker::Requester;
use std::collections::BTreeMap;
use tracedock_shared::team::{Account, Role, Token, TokenScope};

#[derive(Clone)]
pub enum Caller {
    /// On loopback with no accounts, being on the machine is the credential.
    Local,
    Anonymous,
    Person(Box<Person>),
    /// A token that belongs to its project.
    Pipeline(Box<Token>),
}

#[derive(Clone)]
pub struct Person {
    pub account: Account,
    pub roles: BTreeMap<String, Role>,
    /// Set where a token speaks for the account.
    pub token: Option<Token>,
}

impl Caller {
    pub fn person(&self) -> Option<&Person> {
        if let Self::Person(person) = self { Some(person) } else { None }
    }

    pub fn token(&self) -> Option<&Token> {
        if let Self::Pipeline(token) = self { Some(token) } else { self.person()?.token.as_ref() }
    }

    /// Before a token's scope is applied.
    fn own_role(&self, project: &str) -> Option<Role> {
        if self.token().and_then(|token| token.project.as_deref()).is_some_and(|own| own != project) {
            return None;
        }
        match self {
            Self::Anonymous => None,
            Self::Local => Some(Role::Admin),
            Self::Pipeline(_) => Some(Role::Member),
            Self::Person(person) if person.account.is_admin => Some(Role::Admin),
            Self::Person(person) => person.roles.get(project).copied(),
        }
    }

    pub fn role_in(&self, project: &str) -> Option<Role> {
        let highest = self.token().map_or(Some(Role::Admin), |token| token.scope.highest_role());
        self.own_role(project).min(highest)
    }

    pub fn may_upload_to(&self, project: &str) -> bool {
        let is_for_uploads = self.token().is_some_and(|token| token.scope == TokenScope::Upload);
        let role = if is_for_uploads { self.own_role(project) } else { self.role_in(project) };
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

    /// The token's, or else the account's. It tells uploads and their retries apart.
    pub fn id(&self) -> &str {
        self.token().map_or(self.owner_id().unwrap_or_default(), |token| &token.id)
    }

    /// The account's, or that of a project's token. All of a person's sessions and tokens have the same.
    pub fn owner_id(&self) -> Option<&str> {
        match self {
            Self::Person(person) => Some(&person.account.id),
            Self::Pipeline(token) => Some(&token.id),
            Self::Local | Self::Anonymous => None,
        }
    }

    pub fn requester(&self, project: Option<&str>) -> Requester {
        Requester { caller: self.owner_id().map(str::to_owned), project: project.map(str::to_owned) }
    }

    /// For the audit log.
    pub fn title(&self) -> String {
        match (self, self.token()) {
            (Self::Local, _) => "(local)".to_owned(),
            (Self::Anonymous, _) => "(anonymous)".to_owned(),
            (Self::Pipeline(token), _) => format!("(project token {})", token.name),
            (Self::Person(person), None) => person.account.name.clone(),
            (Self::Person(person), Some(token)) => format!("{} (token {})", person.account.name, token.name),
        }
    }
}
