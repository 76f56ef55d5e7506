//! Cells that an app has redrawn with another text, while the tree still gives the old one.
//!
//! Some toolkits cache a cell's text until the app reports a change, and an app may only ask for a
//! redraw. Nothing but the pixels shows that, so a picture of each cell in view is kept. A cell whose
//! picture comes to show another text while its name stays the same is marked as not read.

pub(crate) mod cells;
pub(crate) mod detect;
pub(crate) mod pictures;
pub(crate) mod tables;
