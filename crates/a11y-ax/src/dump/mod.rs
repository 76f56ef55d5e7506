//! Saves an app's raw tree, and reads it back as if the app were running.

mod format;
mod recorded;
#[cfg(unix)]
pub(crate) mod recorder;
#[cfg(unix)]
mod redact;
pub(crate) mod replay;
