//! From steps to commands, and from their reports to one reply.

pub(crate) mod aftermath;
pub(crate) mod arguments;
pub(crate) mod check;
pub(crate) mod context;
pub(crate) mod evidence;
pub(crate) mod forms;
pub(crate) mod info;
pub(crate) mod junit;
pub(crate) mod limit;
pub(crate) mod log;
pub(crate) mod play;
pub(crate) mod playback;
pub(crate) mod step;
pub(crate) mod suite;
