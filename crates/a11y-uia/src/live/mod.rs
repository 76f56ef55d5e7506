//! The part that calls Windows.

mod act;
pub(crate) mod backend;
mod client;
mod com;
pub(crate) mod host;
mod text_range;
mod worker;
