//! Saves what a read gets from UI Automation, and answers a later read from that.

mod client;
mod format;
#[cfg(windows)]
pub(crate) mod record;
pub(crate) mod replay;
