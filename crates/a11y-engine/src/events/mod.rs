//! Subscriptions to what changes in an app or on the desktop.

pub(crate) mod app;
pub(crate) mod desktop;
pub(crate) mod log;
pub(crate) mod subscription;
pub(crate) mod subscriptions;
