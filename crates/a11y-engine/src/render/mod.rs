//! Turns reports into text and JSON. This is the only layer that words a successful reply.

pub(crate) mod app_output;
pub(crate) mod capture;
pub(crate) mod change;
pub(crate) mod concern;
pub(crate) mod content;
pub(crate) mod csv;
pub(crate) mod desktop;
pub(crate) mod dump;
pub(crate) mod events;
pub(crate) mod label;
pub(crate) mod note;
pub(crate) mod outcome;
pub(crate) mod pick;
pub(crate) mod reading;
pub(crate) mod redact;
pub(crate) mod reply;
pub(crate) mod summary;
pub(crate) mod tree;
