//! The implementations of `Quirks`. Each workaround is in its toolkit's module, with its reason and
//! the versions that need it.

mod chromium;
mod egui;
pub(crate) mod file_dialogs;
mod gecko;
mod gtk;
mod gtk2;
mod gtk3;
pub(crate) mod gtk4;
pub(crate) mod helper_processes;
mod interface_cache;
mod item_editor;
mod java;
mod office;
mod positional;
mod qt;
pub(crate) mod select;
mod standard;
mod thunar;
mod web;
