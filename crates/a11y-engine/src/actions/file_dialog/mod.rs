//! Completes Open and Save dialogs.

pub(crate) mod choose_file;
pub(crate) mod entry;
