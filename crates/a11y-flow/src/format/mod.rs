//! The flow file.

pub(crate) mod bindings;
pub(crate) mod file;
pub(crate) mod parameters;
pub(crate) mod script;
pub(crate) mod yaml;
