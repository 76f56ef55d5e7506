//! The implementations of `Quirks`. Each workaround is in its toolkit's module, with its reason and
//! the versions that need it.

mod chromium;
mod gecko;
mod gtk;
mod gtk3;
mod gtk4;
pub(crate) mod helper_processes;
mod office;
mod qt;
pub(crate) mod select;
mod standard;
mod thunar;
mod web;
