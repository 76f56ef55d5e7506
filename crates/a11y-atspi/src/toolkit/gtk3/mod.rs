//! GTK 3.

mod actions;
mod combo_box;
mod icon_view;
mod pages;
pub(super) mod quirks;
pub(super) mod refine;
mod shadow;
pub(super) mod shown;
mod socket;
mod tree_view;
mod widget;
