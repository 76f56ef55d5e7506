//! A socket around the table of tools, so that refs outlive one shell command. Programs depend on
//! `a11y-desktop`, not on this crate.

mod address;
mod client;
mod launching;
#[cfg_attr(unix, path = "os/unix.rs")]
#[cfg_attr(windows, path = "os/windows.rs")]
mod os;
mod protocol;
mod server;

pub use client::{Command, status, stop};
pub use server::serve;
