//! Qt 5 and 6. Qt has no bulk read, so the aim is to make few calls for each object.

mod actions;
mod cache;
mod cell_widgets;
mod controls;
mod file_dialog;
mod group_box;
mod item_states;
mod menu;
mod prefetch;
mod quick;
pub(super) mod quirks;
mod table;
mod unlisted;
mod unshown;
mod untyped;
