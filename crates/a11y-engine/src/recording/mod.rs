//! Describes what an action did in terms that a flow can repeat.

pub(crate) mod effect;
pub(crate) mod recorder;
pub(crate) mod target;
