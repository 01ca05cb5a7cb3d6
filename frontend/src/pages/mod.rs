//! One module for each page.

mod account;
mod admin;
mod capture;
mod compare;
mod library;
mod project;
mod projects;
mod report;
mod rules;
mod sign_in;
mod trends;

pub use account::AccountPage;
pub use admin::AdminPage;
pub use capture::CapturePage;
pub use compare::ComparePage;
pub use library::LibraryPage;
pub use project::ProjectPage;
pub use projects::ProjectsPage;
pub use report::ReportPage;
pub use rules::RulesPage;
pub use sign_in::{SignInPage, WelcomePage};
pub use trends::TrendsPage;
