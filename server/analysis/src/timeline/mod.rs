//! How a capture is shown: the titles, labels and colours of things, the outline of its tracks, and its tiles.

mod details;
mod labels;
mod outline;
mod pattern;
mod ranks;
mod relatives;
mod repeats;
mod tiles;
mod titles;
mod work_facts;

pub use details::{event_near, slice_at, slice_details};
pub use labels::{Labels, category_title, gap_title};
pub use outline::{outline, tracks_named};
pub use pattern::{Pattern, PatternError};
pub use repeats::repeated_tracks;
pub use tiles::Timeline;
pub use titles::{Titles, all_titles, device_titles};
