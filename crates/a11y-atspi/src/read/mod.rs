//! Reads windows, trees, fields and text as the AT-SPI specification describes. This layer reaches
//! toolkits only through the `Quirks` trait.

pub(crate) mod canvas;
pub(crate) mod composite_text;
pub(crate) mod describe;
pub(crate) mod details;
pub(crate) mod fields;
pub(crate) mod grid;
pub(crate) mod hit_test;
mod labels;
mod nodes;
pub(crate) mod page_text;
mod selection_format;
pub(crate) mod text;
pub(crate) mod text_runs;
pub(crate) mod unlisted;
pub(crate) mod visibility;
pub(crate) mod walk;
pub(crate) mod windows;
