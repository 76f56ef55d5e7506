//! Serves the tools over a local socket, so that refs outlive a single shell command. Programs
//! depend on `a11y-desktop`, not on this crate.

mod address;
mod client;
#[cfg_attr(unix, path = "os/unix.rs")]
#[cfg_attr(windows, path = "os/windows.rs")]
mod os;
mod protocol;
mod remote_launch;
mod server;

pub use client::{Command, status, stop};
pub use server::serve;
