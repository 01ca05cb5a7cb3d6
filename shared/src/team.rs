//! Accounts, projects and the rights that go with them. Times are milliseconds since 1970.

use serde::{Deserialize, Serialize};

/// A capture's id that starts like this is a share link's secret, which stands for the id.
pub const SHARE_PREFIX: &str = "share_";

/// Within a project. Each may do all that the one before may.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Viewer,
    Member,
    Admin,
}

impl Role {
    pub const ALL: [Self; 3] = [Self::Viewer, Self::Member, Self::Admin];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Viewer => "viewer",
            Self::Member => "member",
            Self::Admin => "admin",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|role| role.as_str() == name)
    }
}

/// A person's token never has more rights than their account has now.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum TokenScope {
    /// Uploads, and reads the status and report of what it uploaded.
    Upload,
    Read,
    Write,
    Admin,
}

impl TokenScope {
    pub const ALL: [Self; 4] = [Self::Upload, Self::Read, Self::Write, Self::Admin];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Upload => "upload",
            Self::Read => "read",
            Self::Write => "write",
            Self::Admin => "admin",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|scope| scope.as_str() == name)
    }

    pub fn highest_role(self) -> Option<Role> {
        match self {
            Self::Upload => None,
            Self::Read => Some(Role::Viewer),
            Self::Write => Some(Role::Member),
            Self::Admin => Some(Role::Admin),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Account {
    pub id: String,
    pub name: String,
    /// An admin of every project, of the accounts, and of the rule packs.
    pub is_admin: bool,
    pub is_disabled: bool,
    pub has_password: bool,
    pub uses_single_sign_on: bool,
}

/// Who is asking, and how one signs in here.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Session {
    pub has_accounts: bool,
    pub has_single_sign_on: bool,
    /// There is no admin yet.
    pub needs_setup: bool,
    pub account: Option<Account>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Credentials {
    pub name: String,
    pub password: String,
}

/// Uses a one-time link. `name` is only for the first admin.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Welcome {
    pub ticket: String,
    #[serde(default)]
    pub name: String,
    pub password: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct PasswordChange {
    pub current: String,
    pub new: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct NewAccount {
    pub name: String,
    #[serde(default)]
    pub is_admin: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct AccountChange {
    pub name: Option<String>,
    pub is_admin: Option<bool>,
    pub is_disabled: Option<bool>,
}

/// What stops for good when someone is disabled, deleted or taken out of a project.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Revocation {
    pub sessions: u64,
    /// The names of their own tokens.
    pub tokens: Vec<String>,
    pub share_links: u64,
    pub password_links: u64,
    /// The names of the projects' tokens that they made, and so have seen. These do not stop.
    pub project_tokens: Vec<String>,
}

/// A one-time link with which someone chooses their password.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Invitation {
    pub name: String,
    pub url: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Member {
    /// The account's, or the group's. It is ignored where the address names it.
    #[serde(default)]
    pub name: String,
    pub role: Role,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct NewProject {
    pub name: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Move {
    /// The project to move it into.
    pub project: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Retention {
    /// Null keeps captures for ever.
    pub days: Option<u16>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct QuotaChange {
    /// In MiB. Null for no limit.
    // Without this, an empty body would lift the limit.
    #[serde(deserialize_with = "Option::deserialize")]
    pub mb: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Quota {
    /// In MiB. Null for no limit.
    pub mb: Option<u32>,
    /// The project's originals, deleted ones too, and its unfinished uploads.
    pub used_bytes: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct NewToken {
    pub name: String,
    pub scope: TokenScope,
    /// Null for all of the account's projects.
    pub project: Option<String>,
    /// The token is then the project's, and outlives its maker. Only an admin of the project makes one.
    #[serde(default)]
    pub belongs_to_project: bool,
    /// Null for one that never expires.
    pub days: Option<u16>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Token {
    pub id: String,
    pub name: String,
    /// Its owner. For a project's token, its maker, or empty once that account is deleted.
    pub account: String,
    pub belongs_to_project: bool,
    pub scope: TokenScope,
    pub project: Option<String>,
    /// For a token of all projects, those that its owner has left since. It stays out of them for good.
    #[serde(default)]
    pub lost_projects: Vec<String>,
    pub created_at: i64,
    pub expires_at: Option<i64>,
    pub used_at: Option<i64>,
    /// Only in the answer that creates it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub secret: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub struct NewShare {
    /// A week by default, and at most a year.
    pub hours: Option<f64>,
    pub allows_original: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Share {
    pub id: String,
    pub account: Option<String>,
    pub allows_original: bool,
    pub created_at: i64,
    pub expires_at: i64,
    /// Only in the answer that creates it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct AuditEntry {
    pub created_at: i64,
    /// As it was named then.
    pub actor: String,
    /// The id of that account, or of a project's token.
    pub actor_id: Option<String>,
    pub address: String,
    pub action: String,
    pub project: Option<String>,
    pub target: Option<String>,
    /// Where `target` starts with a capture's id, the name that the capture had.
    pub capture_name: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct AuditLog {
    /// The newest first.
    pub items: Vec<AuditEntry>,
    pub next: Option<String>,
}
