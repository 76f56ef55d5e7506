//! Reads the environment variables that describe the desktop session.

use std::env;

/// The value of an environment variable, unless it is unset or empty.
pub(crate) fn env_var(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

pub(crate) fn is_wayland() -> bool {
    env_var("WAYLAND_DISPLAY").is_some()
}
