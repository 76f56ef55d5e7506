//! D-Bus connections. This layer knows nothing about elements or toolkits.

pub(crate) mod bus;
pub(crate) mod command_connection;
pub(crate) mod errors;
mod socket;
pub(crate) mod wire;
