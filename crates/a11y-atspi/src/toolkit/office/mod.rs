//! LibreOffice with its GTK 3 front end. The dialogs and menus are GTK widgets, and everything else
//! is LibreOffice's own.

mod attribute_run;
mod cells;
mod cursor;
mod drop_down;
mod editing;
mod export;
mod flow;
mod format;
mod formula_bar;
mod formulas;
mod geometry;
mod import_preview;
mod lines;
mod merges;
mod name_box;
mod omitted;
mod pages;
mod pane_reader;
mod panes;
mod paragraphs;
mod parts;
pub(super) mod quirks;
mod refine;
mod rewriting;
mod runs;
mod scroller;
mod selection;
mod sheet;
mod shown;
mod superscripts;
mod table_parts;
mod text_table;
mod view;
mod whole_sheet;
mod writer;
