//! The UI Automation back end of a11y, for Windows. Programs depend on `a11y-desktop`, not on this crate.
//!
//! `read` turns UI Automation's elements into ours, and gets them through a `Client`. `live` has
//! the client that calls Windows, and the actions. `dump` has one that answers from a file, so
//! all but `live` builds on every system.

mod cache;
mod client;
mod context;
mod dump;
#[cfg(windows)]
mod live;
mod node;
mod property;
mod read;
mod session;

pub use dump::replay::replay;
#[cfg(windows)]
pub use live::{backend::Uia, host::Host};
