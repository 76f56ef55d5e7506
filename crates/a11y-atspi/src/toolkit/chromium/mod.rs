//! Chromium, and the apps that are built on it.

mod cache;
pub(super) mod quirks;
mod refine;
mod shadow;
