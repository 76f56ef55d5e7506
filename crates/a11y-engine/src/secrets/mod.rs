//! Knows which texts are secrets, and masks them.

pub(crate) mod detect;
pub(crate) mod mask;
pub(crate) mod store;
