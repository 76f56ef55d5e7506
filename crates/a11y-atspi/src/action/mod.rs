//! Performs actions as the AT-SPI specification describes. This layer reaches toolkits only through
//! the `Quirks` trait.

pub(crate) mod perform;
pub(crate) mod scrollbar;
mod select_text;
