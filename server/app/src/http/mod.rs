//! The HTTP server: JSON under `/api/v1`, and the viewer.

mod access;
mod admin;
mod allowance;
mod assets;
mod body;
mod captures;
mod compare;
mod cookie;
mod endpoint;
mod openapi;
mod operation;
mod packs;
mod problem;
mod projects;
mod routes;
mod server;
mod session;
mod sharing;
mod site;
mod tus;
mod unfurl;
mod upload;
mod viewer;

pub use allowance::Allowance;
pub use server::server;
pub use site::Site;
