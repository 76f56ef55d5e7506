//! Swing and AWT, through the Java ATK Wrapper 0.40.

mod actions;
mod header;
mod items;
mod popups;
pub(super) mod quirks;
mod refine;
mod scrolling;
mod text;
mod transient;
