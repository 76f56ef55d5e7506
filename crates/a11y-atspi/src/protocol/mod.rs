//! AT-SPI's calls, replies and events as data. This layer does no I/O.

pub(crate) mod batch;
pub(crate) mod call;
pub(crate) mod constants;
pub(crate) mod event;
pub(crate) mod flags;
pub(crate) mod key;
pub(crate) mod reply;
