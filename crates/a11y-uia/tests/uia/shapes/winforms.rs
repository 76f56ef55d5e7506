//! Windows Forms. The files named here are in dotnet/winforms, under
//! `src/System.Windows.Forms/System/Windows/Forms/Controls`.

use std::sync::Arc;

use a11y_core::backend::Direction;
use a11y_engine::Scroll;
use parking_lot::Mutex;
use uiautomation::types::{ControlType as C, UIProperty as P};

use super::{edit_cells_with_f2, grid, in_grid, with_value};
use crate::apps::{App, LEFT, button, closed, field, orders};
use crate::stand_in::{COLUMN_HEADER, Desktop, GIVES_NO_CELLS, Id, Item};
use crate::{Harness, at, has, lacks, text};

const ROWS_IN_VIEW: usize = 10;
const LEGACY_SELECTED: i32 = 0x2;
const TOP: i32 = 100;

fn item(kind: C, name: &str) -> Item {
    Item::new(kind, name).of("WinForm", "")
}

/// A row that is out of view has no bounds.
fn scroll_to(desktop: &Desktop, rows: &[Id], first: usize) {
    for (number, &row) in rows.iter().enumerate() {
        let is_in_view = (first..first + ROWS_IN_VIEW).contains(&number);
        let (y, height) =
            (TOP + 20 * (number as i32 - first as i32 + 1), if is_in_view { 20 } else { 0 });
        desktop.place(row, LEFT, y, 500, height);
        desktop.set(row, P::IsOffscreen, !is_in_view);
        for (x, cell) in (0..).zip(desktop.children(row)) {
            desktop.place(cell, LEFT + 100 * x, y, 100, height);
            desktop.set(cell, P::IsOffscreen, !is_in_view);
        }
    }
}

/// `DataGridView/*AccessibleObject.cs`. Every header cell is a Header. The grid has no Scroll
/// pattern, and a cell has no SelectionItem or ScrollItem. Its name says where it is, an empty
/// one has the value "(null)", and asking it to take the focus does nothing.
pub(crate) fn data_grid_view(count: i32, first_in_view: usize) -> (App, Vec<Id>) {
    let app = App::of("Orders", "WinForm", "");
    let desktop = app.desktop.clone();
    let table = grid(item(C::DataGrid, "DataGridView"), count, 4).at(LEFT, TOP, 500, 220);
    let table = desktop.add(Some(app.window), table);
    let top = desktop.add(Some(table), item(C::Custom, "Top Row"));
    desktop.add(Some(top), item(C::Header, "Top Left Header Cell"));
    for name in ["Item", "Count", "Paid", "Action"] {
        desktop.add(Some(top), item(C::Header, name).has(&[COLUMN_HEADER]));
    }
    let add_row = |row: i32| {
        let name = format!("Row {}", row + 1);
        let id = desktop.add(Some(table), item(C::Custom, &name));
        desktop.add(Some(id), with_value(item(C::Header, &name), ""));
        let (part, count) = (format!("Part {}", row + 1), if row == 1 { "(null)" } else { "5" });
        let cells = [
            (C::DataItem, "Item", &*part),
            (C::DataItem, "Count", count),
            (C::CheckBox, "Paid", "False"),
            (C::Button, "Action", "Ship"),
        ];
        for (column, (kind, header, value)) in (0..).zip(cells) {
            let cell =
                in_grid(with_value(item(kind, &format!("{header} {name}")), value), row, column);
            let cell = cell
                .with(P::ValueIsReadOnly, column == 0)
                .with(P::IsTogglePatternAvailable, kind == C::CheckBox);
            let cell = cell
                .with(P::ToggleToggleState, 0)
                .on_set_focus(|_, _| {})
                .on_legacy_select(Desktop::focus);
            desktop.add(Some(id), cell);
        }
        id
    };
    let rows: Vec<_> = (0..count).map(add_row).collect();
    scroll_to(&desktop, &rows, first_in_view);
    desktop.set(desktop.children(rows[0])[1], P::HasKeyboardFocus, true);
    let (first, all) = (Mutex::new(first_in_view), rows.clone());
    desktop.world().on_wheel = Some(Arc::new(move |desktop, direction, notches| {
        let first = &mut *first.lock();
        *first = match direction {
            Direction::Up => first.saturating_sub(3 * notches),
            _ => (*first + 3 * notches).min(all.len() - ROWS_IN_VIEW),
        };
        scroll_to(desktop, &all, *first);
    }));
    edit_cells_with_f2(&desktop, "WinForm");
    (app, rows)
}

#[test]
fn each_value_of_a_data_grid_view_is_under_its_header() {
    for count in [15, 300] {
        let (app, rows) = data_grid_view(count, 0);
        app.desktop.set(rows[2], P::LegacyIAccessibleState, LEGACY_SELECTED);
        let harness = Harness::new(&app.desktop);
        let tree = harness.tree();
        has(
            &tree,
            &[
                &format!("{count} rows, 4 columns"),
                "\n    | Item | Count | Paid | Action |\n    | Part 1 | 5 | checkbox",
            ],
        );
        has(&tree, &["| Part 2 |  | checkbox", "| button \"Ship\" [e"]);
        assert!(
            tree.lines().any(|line| line.contains("| Part 3 |") && line.contains("| selected")),
            "{tree}"
        );
        has(&harness.read("table", "A1"), &["| Item |\n", "| Part 1 |"]);
        has(&harness.read("table", "A15"), &["| Part 15 |"]);
    }
}

#[test]
fn a_large_data_grid_view_is_read_where_it_is_scrolled() {
    let harness = Harness::new(&data_grid_view(300, 150).0.desktop);
    let tree = harness.tree();
    has(&tree, &["| Part 151 |", "| Part 160 |"]);
    lacks(&tree, &["| Part 1 |"]);
    let scrolled = harness.call().scroll(&at("table"), &Scroll::Row(249), &harness.options);
    has(&text(scrolled), &["verified: ", "Part 250"]);
}

#[test]
fn a_cell_of_a_small_data_grid_view_is_written_through_its_editor() {
    let harness = Harness::new(&data_grid_view(15, 0).0.desktop);
    has(&harness.set_cells("B14", "7"), &["verified: ", "| 7 |"]);
    harness.logged(&["typed \"7\"", "committed 7 to Count Row 14"]);
    has(&harness.set_cells("B13", "x"), &["error mismatch: "]);
    harness.logged(&["typed \"x\"", "cancelled"]);
    has(&harness.set_cells("A13", "Bolt"), &["error read_only: "]);
    harness.logged(&[]);
}

/// `DataGridViewCell.DataGridViewCellAccessibleObject.cs`: the current cell always has the focus.
#[test]
fn the_current_cell_does_not_take_the_focus_from_a_field() {
    let (mut app, _) = data_grid_view(15, 0);
    app.add(field(C::Edit, "Filter", "").has(&[P::HasKeyboardFocus]));
    let found = text(Harness::new(&app.desktop).call().find(&at("[focused]"), None));
    has(&found, &["textbox \"Filter\""]);
    lacks(&found, &["Part 1"]);
}

/// `ToolStrips/ToolStripDropDown.cs`: the drop-down is a window of its own, and is listed under its item.
#[test]
fn an_entry_of_a_menu_strip_is_chosen() {
    let mut app = App::of("Orders", "WinForm", "");
    let (window, bar) = (app.window, app.add(item(C::MenuBar, "menuStrip1")));
    let open = move |desktop: &Desktop, file| {
        let menu = item(C::Menu, "File DropDown").at(LEFT, 100, 200, 20);
        let menu = desktop.open(Some(file), menu, |window| window.popup = true);
        let export = button("Export").of("WinForm", "").with(P::ControlType, C::MenuItem as i32);
        desktop.add(
            Some(menu),
            export.at(LEFT, 100, 200, 20).on(move |desktop, _| {
                desktop.close_popup();
                desktop.set(window, P::Name, "Exported");
                desktop.log("exported");
            }),
        );
    };
    app.add_to(bar, closed(item(C::MenuItem, "File")).on(open));
    let harness = Harness::new(&app.desktop);
    has(&harness.menu("File > Export"), &["changed: "]);
    harness.logged(&["pointer on Export", "exported"]);
}

/// `DataGridViewCell.DataGridViewCellAccessibleObject.cs`: a cell's runtime id is its hash code.
#[test]
fn two_cells_with_one_runtime_id_keep_their_own_values() {
    let (app, rows) = data_grid_view(5, 0);
    let desktop = &app.desktop;
    let [first, second] = [(0, 1), (3, 2)].map(|(row, column)| desktop.children(rows[row])[column]);
    desktop.set(second, P::RuntimeId, desktop.get(first, P::RuntimeId));
    let harness = Harness::new(desktop);
    has(&harness.tree(), &["| Part 1 | 5 | checkbox", "| Part 4 | 5 | checkbox"]);
    has(&harness.set_cells("B4", "7"), &["verified: "]);
    harness.logged(&["typed \"7\"", "committed 7 to Count Row 4"]);
}

/// `ListView/ListView.ListViewAccessibleObject.cs` offers the Grid pattern, and leaves `GetItem` out.
#[test]
fn a_long_list_view_that_gives_no_cells_is_read_through_its_children() {
    let mut app = App::new("Shop");
    let list = orders(&mut app, 300, true);
    app.desktop.set(list, GIVES_NO_CELLS, true);
    let harness = Harness::new(&app.desktop);
    has(&harness.tree(), &["| No. 1 | Customer 1 |"]);
    has(&harness.read("table", "300"), &["| No. 300 |"]);
    app.desktop.set(list, P::GridRowCount, 301);
    has(&harness.tree(), &["not read: "]);
}

/// `PropertyGrid/PropertyGridInternal/*AccessibleObject.cs`: the view is a Table of nested TreeItems.
#[test]
fn a_property_grid_shows_its_categories_and_values() {
    let mut app = App::of("Options", "WinForm", "");
    let view = app.add(grid(item(C::Table, "Properties"), 1, 1));
    let category = app.add_to(view, in_grid(item(C::TreeItem, "Layout"), 0, 0));
    app.add_to(category, in_grid(with_value(item(C::TreeItem, "Width"), "120"), 1, 0));
    has(
        &Harness::new(&app.desktop).tree(),
        &["treeitem \"Layout\"", "treeitem \"Width\" = \"120\""],
    );
}
