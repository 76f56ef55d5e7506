//! Runs a flow once for each row of a CSV file, so that no row is entered twice.

pub(crate) mod columns;
pub(crate) mod entry;
pub(crate) mod job;
pub(crate) mod lock;
pub(crate) mod rejections;
pub(crate) mod results;
pub(crate) mod sheet;
pub(crate) mod summary;
