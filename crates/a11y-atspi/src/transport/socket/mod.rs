//! The socket under a connection. Only Linux has one, but the rest of the crate compiles everywhere,
//! so that a dump can be replayed on any system.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "elsewhere.rs")]
pub(crate) mod system;
