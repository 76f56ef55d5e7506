//! What only the steps of a run need.

pub(crate) mod aftermath;
pub(crate) mod disappearance;
pub(crate) mod journal;
pub(crate) mod pixel_text;
