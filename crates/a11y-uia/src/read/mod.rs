//! Reads windows, and turns UI Automation's elements into ours.

pub(crate) mod fetch;
mod grid;
mod sheet;
pub(crate) mod synthetic;
mod table;
pub(crate) mod text;
pub(crate) mod translate;
mod walk;
pub(crate) mod windows;
