//! Finds the tables on a page of fixed layout. A PDF has only words and their positions, and its
//! viewer may give a table column by column.

pub(crate) mod blocks;
mod cells;
mod columns;
pub(crate) mod fragment;
mod rows;
#[cfg(test)]
mod tests;
