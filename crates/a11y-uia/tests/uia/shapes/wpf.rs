//! WPF's DataGrid, after `DataGrid*AutomationPeer.cs` in dotnet/wpf and the recording
//! `MonsterDataGrid.snapshot` in microsoft/axe-windows.

use uiautomation::types::{ControlType as C, UIProperty as P};

use super::{edit_cells_with_f2, grid, in_grid, with_value};
use crate::apps::{App, LEFT, closed, selectable};
use crate::stand_in::{COLUMN_HEADER, HAS_ONLY_NAME, Item};
use crate::{Harness, has, lacks};

const HEADERS: [&str; 2] = ["Name", "Age"];

/// Each row starts with a HeaderItem, which has no cell above it. Only the first ten rows exist
/// until another is asked for. `order` is that of the columns on screen.
pub(crate) fn data_grid(count: i32, order: [usize; 2], row_header: fn(i32) -> String) -> App {
    let app = App::of("People", "WPF", "Window");
    let desktop = app.desktop.clone();
    let has = [P::IsItemContainerPatternAvailable, P::IsScrollPatternAvailable];
    let table = grid(Item::new(C::DataGrid, "").of("WPF", "DataGrid").has(&has), count, 2);
    let table = table
        .with(P::ScrollVerticallyScrollable, count > 10)
        .with(P::ScrollVerticalViewSize, 1000.0 / f64::from(count));
    let table = desktop.add(Some(app.window), table.at(LEFT, 100, 300, 220));
    let top = desktop
        .add(Some(table), Item::new(C::Header, "").of("WPF", "DataGridColumnHeadersPresenter"));
    for column in order {
        let header = Item::new(C::HeaderItem, HEADERS[column]).of("WPF", "DataGridColumnHeader");
        let header = desktop.add(Some(top), header.has(&[COLUMN_HEADER]));
        desktop.add(Some(header), Item::new(C::Text, HEADERS[column]).of("WPF", "TextBlock"));
        desktop.add(Some(header), Item::new(C::Thumb, "").of("WPF", "Thumb"));
    }
    for row in 0..count {
        let y = 120 + 20 * row;
        let holder =
            selectable(C::DataItem, "App.Person").of("WPF", "DataGridRow").at(LEFT, y, 300, 20);
        let holder = desktop.add(Some(table), holder.with(P::IsOffscreen, row >= 10));
        desktop.add(
            Some(holder),
            Item::new(C::HeaderItem, &row_header(row)).of("WPF", "DataGridRowHeader"),
        );
        let values = [format!("Person {}", row + 1), (20 + row).to_string()];
        for (x, column) in (0..).zip(order) {
            let name = format!("Item: App.Person, Column Display Index: {x}");
            let cell =
                with_value(Item::new(C::Custom, &name).of("WPF", "DataGridCell"), &values[column]);
            desktop.add(
                Some(holder),
                in_grid(cell, row, column as i32).at(LEFT + 100 * (x + 1), y, 100, 20),
            );
        }
    }
    desktop.keep_children(table, desktop.children(table).into_iter().take(11).collect());
    edit_cells_with_f2(&desktop, "WPF");
    app
}

#[test]
fn each_value_of_a_wpf_grid_is_under_its_header() {
    for count in [5, 100, 300] {
        let harness = Harness::new(&data_grid(count, [0, 1], |_| String::new()).desktop);
        let heading = format!("{count} rows, 2 columns");
        has(&harness.tree(), &[&heading, "\n    | Name | Age |\n    | Person 1 | 20 | [e"]);
        let last = harness.read("table", &format!("A{count}"));
        has(&last, &["| Name |\n", &format!("| Person {count} | [e")]);
    }
}

#[test]
fn columns_that_were_dragged_keep_their_headers() {
    let harness = Harness::new(&data_grid(5, [1, 0], |_| String::new()).desktop);
    has(&harness.tree(), &["\n    | Name | Age |\n    | Person 1 | 20 | [e"]);
    has(&harness.read("table", "B2"), &["| Age |\n", "| 21 | [e"]);
}

#[test]
fn a_row_header_with_text_is_shown_and_is_no_column() {
    let harness = Harness::new(&data_grid(4, [0, 1], |row| format!("Q{}", row + 1)).desktop);
    has(&harness.tree(), &["\n    |  | Name | Age |\n    | Q1 | Person 1 | 20 | [e"]);
    let read = harness.read("table", "A2");
    has(&read, &["|  | Name |\n", "| Q2 | Person 2 | [e"]);
    lacks(&read, &["21"]);
}

#[test]
fn a_cell_of_a_small_wpf_grid_is_written_through_its_editor() {
    let harness = Harness::new(&data_grid(5, [0, 1], |_| String::new()).desktop);
    has(&harness.set("cell '22'", "7"), &["verified: ", "| 7 |"]);
    harness.logged(&["typed \"7\"", "committed 7 to Item: App.Person, Column Display Index: 1"]);
}

/// `DataGridAutomationPeer.cs`: `GetItem` scrolls to its cell.
#[test]
fn the_view_of_a_large_wpf_grid_is_read_without_scrolling_it() {
    let app = data_grid(300, [0, 1], |_| String::new());
    let harness = Harness::new(&app.desktop);
    has(&harness.tree(), &["| Person 10 |", "290 more rows"]);
    assert!(!app.desktop.world().calls.contains(&"GetItem"));
    has(&harness.read("table", "200"), &["| Person 200 |"]);
    assert!(app.desktop.world().calls.contains(&"SetScrollPercent"));
}

/// `ItemAutomationPeer.cs`: an item with no container answers only for its name.
#[test]
fn a_combo_box_that_was_never_opened_has_its_value() {
    let mut app = App::of("People", "WPF", "Window");
    let combo = Item::new(C::ComboBox, "Country").of("WPF", "ComboBox");
    let combo = app.add(closed(combo).has(&[P::IsSelectionPatternAvailable]));
    app.add_to(
        combo,
        selectable(C::ListItem, "Peru").has(&[P::SelectionItemIsSelected, HAS_ONLY_NAME]),
    );
    has(&Harness::new(&app.desktop).tree(), &["combobox \"Country\" = \"Peru\""]);
}
