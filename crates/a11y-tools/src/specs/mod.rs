//! Each tool's arguments, and the request that they stand for.

pub(crate) mod actions;
pub(crate) mod capture;
pub(crate) mod desktop;
pub(crate) mod events;
pub(crate) mod flows;
pub(crate) mod gestures;
pub(crate) mod programs;
pub(crate) mod reads;
pub(crate) mod shared;
