//! Writes and selects the cells of tables and sheets.

pub(crate) mod block;
pub(crate) mod control;
pub(crate) mod editor;
pub(crate) mod meaning;
pub(crate) mod read_back;
pub(crate) mod select;
pub(crate) mod set;
pub(crate) mod sheet;
pub(crate) mod text_table;
pub(crate) mod write;
