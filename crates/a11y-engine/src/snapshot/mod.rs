//! Reads apps into snapshots, and gives their elements refs.

pub(crate) mod cache;
pub(crate) mod changes;
pub(crate) mod elements;
pub(crate) mod errors;
pub(crate) mod labels;
pub(crate) mod listing;
pub(crate) mod model;
pub(crate) mod password_fields;
pub(crate) mod passwords;
pub(crate) mod probe;
pub(crate) mod read;
pub(crate) mod reader;
pub(crate) mod redrawn;
pub(crate) mod refs;
pub(crate) mod rows;
pub(crate) mod shown;
pub(crate) mod survey;
pub(crate) mod window;
