//! The menu bar, context menus, extras and the Dock.

use a11y_engine::TreeCommand;

use crate::apps::{App, button, drop_down, entry, log_click, menu, opener, window};
use crate::stand_in::{Item, world};
use crate::{Harness, at, has, logged, text, within};

fn all_are_closed() -> bool {
    world().panes.iter().all(|pane| pane.layer != 101)
}

#[test]
fn the_menu_bar_acts_on_the_window_that_was_named() {
    let (harness, app) = (Harness::new(), App::new("First"));
    let mut own = world();
    own.open(app.root, window("Second").at(600, 500, 300, 300));
    let bar = own.add(app.root, Item::new("AXMenuBar", ""));
    let file = own.add(bar, opener("AXMenuBarItem", "File"));
    let separator = Item::new("AXMenuItem", "").with("AXEnabled", false);
    let wrap = entry("Wrap", |world, id, _| world.set(id, "AXMenuItemMarkChar", ""))
        .with("AXMenuItemMarkChar", "✓");
    let items = menu(
        &mut own,
        file,
        [
            entry("Revert", log_click).with("AXEnabled", false),
            separator,
            wrap,
            opener("AXMenuItem", "Export"),
        ],
    );
    let export = own.items[items].children[3];
    menu(
        &mut own,
        export,
        [entry("PDF…", |world, id, _| {
            let main = world.app_of(id).key_window.unwrap();
            world.note(format!("exported {}", world.text(main, "AXTitle")));
        })],
    );
    drop(own);
    let first = within("First", "");
    has(
        &harness.menu(&first, "File"),
        &["verified: ", "\"Revert\" disabled\n  \"Wrap\" checked\n  \"Export\" >"],
    );
    has(&harness.menu(&first, "File > Revert"), &["error disabled: "]);
    has(&harness.menu(&first, "File > Export > Word"), &["error not_found: ", "\"PDF…\""]);
    assert!(all_are_closed());
    has(&harness.menu(&first, "File > Wrap"), &["verified: ", "now unchecked"]);
    has(&harness.menu(&first, "File > Export > PDF"), &["chose \"File\" > \"Export\" > \"PDF…\""]);
    has(&harness.menu(&within("Second", ""), "File > Export > PDF"), &["chose "]);
    logged(&["exported First", "exported Second"]);
}

#[test]
fn a_context_menu_is_opened_without_the_pointer() {
    let (harness, mut app) = (Harness::new(), App::new("Files"));
    let file = app.add(button("Report").does("AXShowMenu").on(drop_down));
    menu(&mut world(), file, [entry("Rename", log_click)]);
    has(&harness.menu(&at("'Report'"), ""), &["verified: ", "\"Rename\""]);
    assert!(all_are_closed());
    has(&harness.menu(&at("'Report'"), "Rename"), &["chose "]);
    logged(&["click \"Rename\""]);
    assert_eq!(world().pointer, None);
}

#[test]
fn the_extra_of_an_app_with_no_window_and_the_dock_are_operated() {
    let (harness, _app) = (Harness::new(), App::new("Files"));
    let mut own = world();
    let (sync, dock) =
        (own.launch(301, "Sync", "com.example.sync"), own.launch(302, "Dock", "com.apple.dock"));
    own.app_of(sync).process.is_regular = false;
    let bar = own.add(sync, Item::new("AXMenuBar", "").with("extras", true));
    let icon = own.add(bar, opener("AXMenuBarItem", ""));
    menu(&mut own, icon, [entry("Pause", log_click)]);
    let list = own.add(dock, Item::new("AXList", ""));
    own.add(list, button("Finder").with("AXRole", "AXDockItem"));
    drop(own);
    let tray = within("shell:tray", "");
    has(&harness.menu(&tray, "Sync"), &["verified: ", "\"Pause\""]);
    assert!(all_are_closed());
    has(&harness.menu(&tray, "Sync > Pause"), &["chose "]);
    text(harness.call().click(&within("shell:dock", "button 'Finder'"), None, &harness.options));
    logged(&["click \"Pause\"", "click \"Finder\""]);
    world().freeze(100, true);
    has(
        &text(harness.call().tree(&tray, &TreeCommand::default())),
        &["\"Sync\"", "an app that does not answer"],
    );
}
