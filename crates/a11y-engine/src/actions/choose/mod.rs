//! `set` on a control whose value is one of several: a combo box, a list, tabs or radio buttons.

mod combobox;
mod inside;
pub(crate) mod options;
mod page;
mod page_list;

pub(crate) use combobox::choose_in_combobox;
pub(crate) use inside::choose_inside;
pub(crate) use page::{choose_in_open_list, choose_in_page};
