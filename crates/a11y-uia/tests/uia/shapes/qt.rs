//! Qt's tables, after `qwindowsuiautils.cpp` and `itemviews.cpp` in qt/qtbase.

use a11y_engine::TreeCommand;
use uiautomation::types::{ControlType as C, UIProperty as P};

use super::{grid, in_grid, with_value};
use crate::apps::{App, LEFT, selectable};
use crate::stand_in::Item;
use crate::{Harness, at, has, text};

/// The corner, each header and each cell are children of the table, and a header is a Header.
fn table_widget() -> App {
    let mut app = App::of("Stock", "Qt", "");
    let table = app.add(grid(Item::new(C::Table, "Stock").of("Qt", "QTableWidget"), 2, 2));
    app.desktop.place(table, LEFT, 180, 300, 100);
    let add = |item: Item| app.desktop.add(Some(table), item.of("Qt", ""));
    add(Item::new(C::Pane, ""));
    add(Item::new(C::Header, "Part"));
    add(Item::new(C::Header, "Count"));
    for (row, texts) in (0..).zip([["Bolt", "5"], ["Nut", "7"]]) {
        add(Item::new(C::Header, &(row + 1).to_string()));
        for (column, text) in (0..).zip(texts) {
            let cell = in_grid(with_value(selectable(C::DataItem, text), ""), row, column);
            add(cell.with(P::SelectionItemIsSelected, false).at(
                LEFT + 100 * column,
                200 + 20 * row,
                100,
                20,
            ));
        }
    }
    app
}

#[test]
fn headers_that_lie_among_the_cells_find_their_places() {
    let harness = Harness::new(&table_widget().desktop);
    has(
        &harness.tree(),
        &[
            "2 rows, 2 columns",
            "\n    | Part | Count |\n    | Bolt | 5 | [e2]\n    | Nut | 7 | [e3]",
        ],
    );
    has(&text(harness.call().tree(&at("e3"), &TreeCommand::default())), &["| Nut | 7 |"]);
    has(&harness.click("e3"), &["verified: ", "| Nut | 7 | selected"]);
}
