//! The flow file.

pub(crate) mod file;
pub(crate) mod key;
pub(crate) mod parameters;
pub(crate) mod yaml;
