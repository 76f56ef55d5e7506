//! What a11y's HTTP servers share, and the viewer of private desktops. Programs depend on
//! `a11y-desktop`, not on this crate.

mod guard;
mod listener;
#[cfg(target_os = "linux")]
pub mod viewer;

pub use guard::{AllowedHosts, is_same_secret};
pub use listener::{Request, Response, bind, header, read_body, respond, serve, text};
