//! Who people are, what they may do, and what they did.

mod audit;
mod caller;
mod expiry;
mod passwords;
mod people;
mod revocation;
mod roles;
mod sessions;
mod shares;
mod state;
mod tickets;
mod tokens;

pub use audit::AuditFilter;
pub use caller::{Caller, Person};
pub use sessions::SESSION_MS;
pub use state::Accounts;
pub use tickets::Purpose;
