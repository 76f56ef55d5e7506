//! Native windows and their pixels, without any tree.

pub(crate) mod camera;
pub(crate) mod denied;
pub(crate) mod frames;
pub(crate) mod placement;
pub(crate) mod stack;
