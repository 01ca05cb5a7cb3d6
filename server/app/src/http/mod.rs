//! The HTTP server: JSON under `/api/v1`, and the viewer.

mod access;
mod admin;
mod assets;
mod body;
mod captures;
mod compare;
mod cookie;
mod derived_counters;
mod endpoint;
mod framing;
mod lowest_rate;
mod openapi;
mod operation;
mod packs;
mod problem;
mod projects;
mod query;
mod rate_limit;
mod routes;
mod server;
mod session;
mod sharing;
mod site;
mod summary;
mod tus;
mod unfurl;
mod upload;
mod viewer;

pub use framing::FrameOrigin;
pub use lowest_rate::LowestRate;
pub use rate_limit::RateLimit;
pub use server::server;
pub use site::Site;
