//! Sets dates and times from their ISO form.

mod parts;
pub(crate) mod pattern;
pub(crate) mod spin_buttons;
pub(crate) mod text;

pub(crate) use spin_buttons::set_date;
