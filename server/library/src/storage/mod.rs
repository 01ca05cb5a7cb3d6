//! Where the bytes are: the database, the object store, and the indexes on this machine.

pub mod database;
mod folders;
mod index_cache;
mod pairing;
mod pooler;
mod store;

pub use folders::{fresh_folder, make_data_folder};
pub use index_cache::Indexes;
pub use pairing::require_own_store;
pub use store::{Received, Store, Upload, hash_rest, original_key};
