//! LibreOffice with its GTK 3 front end. The dialogs and menus are GTK widgets, and everything else
//! is LibreOffice's own.

mod cells;
mod cursor;
mod formula_bar;
mod geometry;
mod pages;
mod paragraphs;
mod parts;
pub(super) mod quirks;
mod refine;
mod scroller;
mod sheet;
mod writer;
