//! A stand-in for macOS: the C symbols of Core Foundation and accessibility, and the host, backed
//! by in-memory apps. It follows Apple's headers on ownership, error codes, missing attributes and
//! timeouts, and counts the round trips to each app.

#![allow(unsafe_code, non_snake_case, non_upper_case_globals)]

mod foundation;
mod host;
mod input;
mod run_loop;
mod server;
mod world;

pub(crate) use foundation::live_objects;
pub(crate) use host::StandIn;
pub(crate) use world::{Data, Id, Item, World, wait_until, world};
