//! The commands that change nothing.

pub(crate) mod apps;
pub(crate) mod assert;
pub(crate) mod content;
pub(crate) mod doctor;
pub(crate) mod dump;
pub(crate) mod element;
pub(crate) mod elements;
pub(crate) mod expect;
pub(crate) mod find;
pub(crate) mod formats;
pub(crate) mod gaps;
pub(crate) mod pick;
pub(crate) mod probing;
pub(crate) mod search;
pub(crate) mod sheet_search;
pub(crate) mod table;
pub(crate) mod text;
pub(crate) mod tree;
pub(crate) mod wait;
pub(crate) mod whole_text;
