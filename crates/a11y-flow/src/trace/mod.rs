//! Traces: one HTML page that shows what each step has done.

pub(crate) mod page;
pub(crate) mod recorder;
pub(crate) mod timeline;
