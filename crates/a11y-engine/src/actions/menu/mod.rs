//! Lists menus, and chooses from them.

pub(crate) mod entries;
pub(crate) mod navigate;
pub(crate) mod open;
pub(crate) mod trail;
