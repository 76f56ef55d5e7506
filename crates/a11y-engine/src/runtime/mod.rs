//! What every command needs: its caller, deadline, ids, leases, files and log.

pub(crate) mod activity;
pub(crate) mod call;
pub(crate) mod files;
pub(crate) mod folders;
pub(crate) mod ids;
pub(crate) mod leases;
pub(crate) mod log;
pub(crate) mod per_app;
pub(crate) mod poll;
pub(crate) mod processes;
pub(crate) mod profile;
pub(crate) mod user;
