//! The Finder. In lahfir/agent-desktop, `crates/macos/src/actions/activate_descendant.rs` says that
//! a row of the sidebar accepts a selection without going there, and that its cell has `AXOpen`. In
//! trycua/cua, `platform-macos/src/tools/double_click.rs` opens the Finder's items by that action.

use crate::apps::{App, LEFT, button, field, label};
use crate::stand_in::{Data, Id, Item, World, world};
use crate::{Harness, has, logged};

fn outline(world: &mut World, window: Id, name: &str, x: i32) -> Id {
    let area = world.add(window, Item::new("AXScrollArea", "").at(x, 100, 300, 400));
    let outline = Item::new("AXOutline", "").with("AXDescription", name);
    world.add(area, outline.takes(&["AXSelectedRows"]).at(x, 100, 300, 400))
}

/// Adds a row whose first cell holds `name`, and logs what a click and `AXOpen` do.
fn row(
    world: &mut World,
    outline: Id,
    index: i32,
    name: Item,
    on_click: Option<&'static str>,
) -> Id {
    let (x, y) = (world.frame(outline).x, 130 + 20 * index);
    let row = Item::new("AXRow", "").with("AXSubrole", "AXOutlineRow").with("AXSelected", false);
    let row = world.add(outline, row.with("AXIndex", index).at(x, y, 300, 20));
    let cell = Item::new("AXCell", "").does("AXOpen").with("takesClicks", true);
    let cell = cell.at(x, y, 300, 20).on(move |world, cell, cause| {
        let name = world.text(world.items[cell].children[0], "AXValue").to_owned();
        world.set(row, "AXSelected", true);
        let effect = if cause == "AXOpen" { Some("opened") } else { on_click };
        world.log.extend(effect.map(|effect| format!("{effect} {name}")));
    });
    let cell = world.add(row, cell);
    world.add(cell, name);
    row
}

pub(crate) fn finder(columns: &[&str]) -> App {
    let app = App::new("Documents");
    let world = &mut *world();
    world.app_of(app.root).process.bundle = "com.apple.finder".into();
    let sidebar = outline(world, app.window, "sidebar", LEFT);
    world.add(sidebar, Item::new("AXColumn", ""));
    for (index, name) in (0..).zip(["Desktop", "Downloads"]) {
        row(world, sidebar, index, label(name), Some("went to"));
    }
    let list = outline(world, app.window, "list view", LEFT + 320);
    let header = world.add(list, Item::new("AXGroup", ""));
    world.set(list, "AXHeader", Data::Element(header));
    for (index, name) in columns.iter().enumerate() {
        let order = if index == 0 { "AXAscendingSortDirection" } else { "AXUnknownSortDirection" };
        world.add(
            header,
            button(name).with("AXSubrole", "AXSortButton").with("AXSortDirection", order),
        );
        world.add(list, Item::new("AXColumn", ""));
    }
    let file = row(world, list, 0, field("AXTextField", "", "Report.pdf"), None);
    for _ in 1..columns.len() {
        let cell = world.add(file, Item::new("AXCell", ""));
        world.add(cell, label("2 MB"));
    }
    app
}

fn effects() -> Vec<String> {
    let log = std::mem::take(&mut world().log).into_iter();
    log.filter(|line| line.starts_with("went") || line.starts_with("opened")).collect()
}

#[test]
fn a_click_in_the_sidebar_goes_there_and_one_on_a_file_only_selects_it() {
    let (harness, _app) = (Harness::new(), finder(&["Name", "Size"]));
    has(
        &harness.tree(),
        &["treeitem \"Downloads\"", "| Name [ascending] | Size |", "| Report.pdf | 2 MB |"],
    );
    has(&harness.click("row:has(cell 'Report.pdf')"), &["verified: "]);
    logged(&[]);
    has(&harness.click("treeitem 'Downloads'"), &["verified: "]);
    assert_eq!(effects(), ["went to Downloads"]);
}

#[test]
fn a_list_of_files_with_one_column_opens_nothing_although_it_looks_like_the_sidebar() {
    let (harness, _app) = (Harness::new(), finder(&["Name"]));
    has(&harness.click("treeitem 'Report.pdf'"), &["verified: "]);
    assert_eq!(effects(), [""; 0]);
}
