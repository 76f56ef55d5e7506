//! Word, after `source/NVDAObjects/UIA/wordDocument.py` of nvaccess/nvda.

use uiautomation::types::{ControlType as C, UIProperty as P};

use super::{grid, in_grid};
use crate::apps::App;
use crate::stand_in::Item;
use crate::{Harness, has};

/// Each page is an Edit, with the tables and links in it.
#[test]
fn the_tables_and_links_of_a_page_are_read() {
    let mut app = App::of("Letter - Word", "Win32", "OpusApp");
    let page = Item::new(C::Edit, "Page 1 content").has(&[P::IsTextPatternAvailable]);
    let page = app.add(page.with(P::ValueValue, "Dear Zoë"));
    app.add_to(page, Item::new(C::Hyperlink, "Terms"));
    let table = app.add_to(page, grid(Item::new(C::Table, "Prices"), 2, 1));
    app.add_to(table, in_grid(Item::new(C::HeaderItem, "Price"), 0, 0));
    app.add_to(table, in_grid(Item::new(C::DataItem, "12"), 1, 0));
    let harness = Harness::new(&app.desktop);
    has(&harness.tree(), &["link \"Terms\"", "table \"Prices\" 1 row, 1 column"]);
    has(&harness.read("table", "A1"), &["| Price |", "| 12 |"]);
}
