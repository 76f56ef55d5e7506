//! What only the steps of a run need.

pub(crate) mod aftermath;
pub(crate) mod answer;
pub(crate) mod condition;
pub(crate) mod disappearance;
pub(crate) mod journal;
pub(crate) mod pixel_text;
