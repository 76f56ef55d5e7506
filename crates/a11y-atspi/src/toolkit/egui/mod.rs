//! egui 0.38, whose tree AccessKit exposes.

mod combo_box;
mod containers;
mod hit_test;
pub(super) mod quirks;
mod scrolling;
