//! Corrections that apply to web pages in every browser engine.

pub(super) mod engine;
pub(super) mod forms;
mod items;
pub(super) mod refine;
