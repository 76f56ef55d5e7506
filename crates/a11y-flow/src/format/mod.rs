//! The flow file.

pub(crate) mod file;
pub(crate) mod parameters;
pub(crate) mod yaml;
