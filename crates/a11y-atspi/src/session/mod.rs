//! The list of apps, and the conversation with one of them: queries, commands and events.

mod command;
pub(crate) mod context;
pub(crate) mod listener;
pub(crate) mod namespace;
mod open;
pub(crate) mod peer;
mod query;
pub(crate) mod registry;
pub(crate) mod tape;
