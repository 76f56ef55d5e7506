//! The macOS back end of a11y. Programs depend on `a11y-desktop`, not on this crate.
//!
//! This crate has all the logic. It also builds on Linux, where it is tested against stand-ins for
//! the C API and the [`Host`](host::Host). The code that reads a tree builds everywhere, so that any
//! system can [`replay`] a dump.

// The reading code has parts that only a running app needs.
#![cfg_attr(not(unix), allow(dead_code))]

mod app_tree;
mod cache;
mod context;
mod details;
mod dump;
mod element;
mod fetch;
pub mod host;
mod layers;
mod menu_items;
mod natives;
mod node;
mod pairing;
mod panes;
mod parallel;
mod table;
mod text;
mod translate;
mod value;
mod value_text;
mod walk;

#[cfg(unix)]
mod access;
#[cfg(unix)]
mod accessibility;
#[cfg(unix)]
mod act;
#[cfg(unix)]
mod apps;
#[cfg(unix)]
mod bundles;
#[cfg(unix)]
mod capture;
#[cfg(unix)]
mod control;
#[cfg(unix)]
mod cursor;
#[cfg(unix)]
mod ffi;
#[cfg(unix)]
mod input;
#[cfg(unix)]
mod launch;
#[cfg(unix)]
mod listing;
#[cfg(unix)]
mod mac;
#[cfg(unix)]
mod ocr;
#[cfg(unix)]
mod pasteboard;
#[cfg(unix)]
mod processes;
#[cfg(unix)]
mod shell;

#[cfg(unix)]
pub use access::request_permissions;
pub use dump::replay::{recorded_windows, replay};
#[cfg(unix)]
pub use mac::Mac;
