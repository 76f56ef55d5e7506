//! GTK 4 and libadwaita. GTK exposes every internal widget, so many of them must be folded into the
//! controls that they make up.

mod actions;
pub(crate) mod before_4_12;
mod before_4_15;
mod controls;
mod geometry;
mod list;
mod padding;
mod paging;
mod password;
pub(super) mod quirks;
mod raw_bounds;
mod structure;
mod unlisted_rows;
mod widget;
