//! Explorer's list of files, which the common file dialogs have too, after the recording of Windows 11
//! in `docs/design/inventory/explorer/views.json` of rizonesoft/impossible-os. That has types and
//! classes, and no patterns: those are the ones that Microsoft requires of a list with columns.

use uiautomation::types::{ControlType as C, UIProperty as P};

use super::{grid, in_grid, with_value};
use crate::apps::{App, button, selectable};
use crate::stand_in::{Id, Item};
use crate::{Harness, has};

/// A header is a split button, and a cell is an Edit that is named for its column.
pub(crate) fn details_view(count: i32) -> (App, Id) {
    let mut app = App::of("Documents", "Win32", "CabinetWClass");
    let has = [P::IsItemContainerPatternAvailable, P::IsSelectionPatternAvailable];
    let list =
        grid(Item::new(C::List, "Items View").of("DirectUI", "UIItemsView").has(&has), count, 2);
    let list = app.add(list.with(P::ScrollVerticallyScrollable, count > 2));
    let header = app.add_to(list, Item::new(C::Header, "Header").of("DirectUI", "UIViewHeader"));
    for name in ["Name", "Size"] {
        let column =
            app.add_to(header, Item::new(C::SplitButton, name).of("DirectUI", "UIColumnHeader"));
        app.add_to(column, button("Filter dropdown"));
    }
    (app, list)
}

pub(crate) fn add_file(app: &mut App, parent: Id, row: i32, name: &str) {
    let item = app.add_to(parent, selectable(C::ListItem, name).of("DirectUI", "UIItem"));
    for (column, (header, value)) in (0..).zip([("Name", name), ("Size", "1 KB")]) {
        let cell = with_value(Item::new(C::Edit, header).of("DirectUI", "UIProperty"), value);
        app.desktop.add(Some(item), in_grid(cell, row, column));
    }
}

#[test]
fn the_header_of_a_folder_is_not_its_first_file() {
    let (mut app, list) = details_view(2);
    add_file(&mut app, list, 0, "a.txt");
    add_file(&mut app, list, 1, "b.txt");
    let harness = Harness::new(&app.desktop);
    has(
        &harness.tree(),
        &["2 rows, 2 columns", "| Name button \"Filter dropdown\" [e", "| a.txt | 1 KB | [e"],
    );
    has(&harness.read("table", "A1"), &["| a.txt | [e"]);
}

#[test]
fn the_files_of_a_grouped_folder_are_rows_and_those_out_of_view_are_not_read() {
    let (mut app, list) = details_view(40);
    for (group, file) in [("Today", "a.txt"), ("Last week", "b.txt")] {
        let group = app.add_to(list, Item::new(C::Group, group).of("DirectUI", "UIGroupItem"));
        add_file(&mut app, group, 0, file);
    }
    let tree = Harness::new(&app.desktop).tree();
    has(
        &tree,
        &[
            "group \"Today\"",
            "\n    | a.txt | 1 KB | [e",
            "group \"Last week\"",
            "\n    | b.txt | 1 KB | [e",
        ],
    );
    has(&tree, &["not read: what is scrolled out of view"]);
}
