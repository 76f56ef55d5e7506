//! Writes the cells of tables and sheets.

pub(crate) mod block;
pub(crate) mod editor;
pub(crate) mod set;
pub(crate) mod write;
