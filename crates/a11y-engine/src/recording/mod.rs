pub(crate) mod effect;
pub(crate) mod step;
pub(crate) mod target;
