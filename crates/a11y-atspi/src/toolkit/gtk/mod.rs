//! What all versions of GTK have in common.

pub(super) mod order;
pub(super) mod wheel;
