//! What the commands and the server share to write text and Markdown.

pub mod markdown;
pub mod terminal;
