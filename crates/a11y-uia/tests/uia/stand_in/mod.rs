//! A stand-in for UI Automation, which Wine lacks: COM objects with the real interfaces, backed by
//! in-memory apps. It follows Microsoft's documentation on caching, null results, default values,
//! errors and blocking, and counts the calls that would cross into another process.

#![allow(unsafe_code)]

mod client;
mod desktop;
mod object;
mod patterns;
mod system;

pub(crate) use desktop::{
    COLUMN_HEADER, Desktop, GIVES_NO_CELLS, HAS_ONLY_NAME, Id, Item, PID, Value,
};
