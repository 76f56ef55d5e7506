//! Corrections that apply to web pages in every browser engine.

mod attributes;
mod clickable;
mod editors;
pub(super) mod engine;
pub(super) mod forms;
mod items;
pub(super) mod refine;
mod unbuilt_rows;
