pub(crate) mod cells;
pub(crate) mod pictures;
pub(crate) mod tables;
