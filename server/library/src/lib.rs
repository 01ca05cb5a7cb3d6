//! What a server keeps: the database of what people made, the originals, the indexes built from them, and the jobs
//! that build those. It knows no HTTP.

pub mod accounts;
pub mod background;
pub mod worker;

mod admission;
mod answers;
mod backup;
mod cache;
mod capture_packs;
mod captures;
mod clock;
mod comments;
mod comparisons;
mod conditions;
mod cursor;
mod derived;
mod error;
mod indexes;
mod jobs;
mod leases;
mod library;
mod listing;
mod metrics;
mod open;
mod originals;
mod pack_changes;
mod pack_owners;
mod packs;
mod projects;
mod random;
mod reorganisation;
mod reports;
mod reserve;
mod runner;
mod settings;
mod shared_indexes;
mod storage;
mod summaries;
mod sweep;
mod trends;
mod uploads;
mod views;

pub use backup::{Location, OriginalCounts};
pub use captures::{NewCapture, Ownership};
pub use clock::now_ms;
pub use error::{Error, Result};
pub use library::Library;
pub use listing::CaptureFilter;
pub use random::{new_secret, random_id};
pub use settings::Settings;
pub use storage::{Store, Upload, hash_rest};
pub use trends::{TrendFilter, TrendQuery};
pub use uploads::Resumable;
