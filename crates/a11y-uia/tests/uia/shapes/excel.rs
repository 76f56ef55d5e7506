//! Excel of Microsoft 365. Its grid and the setter that only seems to work are from
//! `spikes/S1-windows-uia/NOTES.md` of wrapper755/Chaeksas. The quoted address and the table inside
//! the grid are from `source/NVDAObjects/UIA/excel.py` of nvaccess/nvda.

use a11y_core::range::column_name;
use uiautomation::types::{ControlType as C, UIProperty as P};

use super::{grid, in_grid, with_value};
use crate::apps::{App, LEFT, button, selectable};
use crate::stand_in::{Desktop, Item};
use crate::{Harness, has, lacks};

/// Three rows and three columns are in view, from `first_row` and `first_column` on. The grid
/// counts them from the corner of the view, with the headers.
pub(crate) fn excel(first_row: i32, first_column: usize) -> App {
    let mut app = App::of("Book1 - Excel", "Win32", "XLMAIN");
    let desktop = app.desktop.clone();
    app.add(button("Paste"));
    let scroll_bar = app.add(Item::new(C::Pane, "Vertical").of("Win32", "NUIScrollbar"));
    desktop.add(Some(scroll_bar), button("Line up"));
    let pane = app.add(Item::new(C::Pane, "Sheet Sheet1").of("", ""));
    let sheet =
        app.add_to(pane, grid(Item::new(C::DataGrid, "Grid").of("", "XLSpreadsheetGrid"), 4, 4));
    for view in [pane, sheet] {
        desktop.place(view, LEFT, 280, 400, 100);
    }
    let header = |class, name: &str, row, column| {
        desktop.add(Some(sheet), in_grid(Item::new(C::DataItem, name).of("", class), row, column));
    };
    header("XLSelectAllHeader", "Select All", 0, 0);
    (0..3).for_each(|nth| {
        header("XLGridColumnHeader", &column_name(first_column + nth), 0, nth as i32 + 1)
    });
    let table = desktop.add(Some(sheet), Item::new(C::Table, "Sales").of("", ""));
    for row in 0..3 {
        let number = first_row + row + 1;
        header("XLGridRowHeader", &number.to_string(), row + 1, 0);
        for nth in 0..3 {
            let letter = column_name(first_column + nth as usize);
            let kind = if (row, nth) == (0, 2) { C::HeaderItem } else { C::DataItem };
            let cell =
                selectable(kind, &format!("\"{letter}\" {number}")).of("", "XLSpreadsheetCell");
            let cell = with_value(
                cell.on(Desktop::focus).with(P::AutomationId, format!("{letter}{number}")),
                &format!("{} {number}", letter.to_lowercase()),
            );
            let cell =
                in_grid(cell, row + 1, nth + 1).at(LEFT + 100 * nth, 300 + 20 * row, 100, 20);
            desktop.add(Some(if nth == 2 { table } else { sheet }), cell);
        }
    }
    app
}

#[test]
fn a_cell_of_excel_is_found_by_its_address() {
    let harness = Harness::new(&excel(0, 0).desktop);
    let rows = "\n      |  | A | B | C |\n      | 1 | a 1 | b 1 | c 1 | [e";
    has(&harness.tree(), &[rows, "not read: what is scrolled out of view"]);
    let read = harness.read("table", "B3");
    has(&read, &["| 3 | b 3 | [e"]);
    lacks(&read, &["a 2", "a 3", "b 2"]);
}

#[test]
fn a_scrolled_sheet_gives_no_other_cell_in_place_of_one_out_of_view() {
    let harness = Harness::new(&excel(99, 25).desktop);
    has(&harness.read("table", "AA101"), &["|  | AA |\n", "| 101 | aa 101 | [e"]);
    for range in ["B2", "B101", "AA2", "AA200"] {
        has(&harness.read("table", range), &["error unsupported: ", "in view"]);
    }
}

#[test]
fn the_setter_of_a_cell_of_excel_is_never_used() {
    let app = excel(0, 0);
    let harness = Harness::new(&app.desktop);
    for reply in [harness.set_cells("B2", "999"), harness.set("cell[id=B2]", "999")] {
        has(&reply, &["error unsupported: ", "click the cell, type the value"]);
    }
    has(&harness.click("cell[id=B2]"), &["changed: "]);
    harness.logged(&["pointer on \"B\" 2"]);
    assert!(!app.desktop.world().calls.contains(&"SetValue"));
}

/// screenpipe/screenpipe's pull request 4511 reports the crash in Outlook, and `uia/mod.rs` of
/// trycua/cua the hang in LibreOffice.
#[test]
fn apps_that_a_subtree_request_harms_never_get_one() {
    let with_button = |class| {
        let mut app = App::of("Mail", "Win32", class);
        let pane = app.add(Item::new(C::Pane, ""));
        app.add_to(pane, button("Paste"));
        app
    };
    for app in [excel(0, 0), with_button("rctrl_renwnd32"), with_button("SALFRAME")] {
        let harness = Harness::new(&app.desktop);
        let tree = harness.tree();
        has(&tree, &["button \"Paste\""]);
        lacks(&tree, &["Line up"]);
        harness.click("'Paste'");
        harness.logged(&["click \"Paste\""]);
        assert_eq!(app.desktop.world().subtree_requests, [0; 0]);
    }
}
