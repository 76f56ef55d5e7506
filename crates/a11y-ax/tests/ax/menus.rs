//! The menu bar, context menus, extras and the Dock.

use a11y_engine::TreeOptions;

use crate::apps::{App, button, drop_down, entry, log_click, menu, opener, window};
use crate::stand_in::{Item, world};
use crate::{Bench, at, has, logged, text, within};

fn all_are_closed() -> bool {
    world().panes.iter().all(|pane| pane.layer != 101)
}

#[test]
fn the_menu_bar_acts_on_the_window_that_was_named() {
    let (bench, app) = (Bench::new(), App::new("First"));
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
        &bench.menu(&first, "File"),
        &["verified: ", "\"Revert\" disabled\n  \"Wrap\" checked\n  \"Export\" >"],
    );
    has(&bench.menu(&first, "File > Revert"), &["error disabled: "]);
    has(&bench.menu(&first, "File > Export > Word"), &["error not_found: ", "\"PDF…\""]);
    assert!(all_are_closed());
    has(&bench.menu(&first, "File > Wrap"), &["verified: ", "now unchecked"]);
    has(&bench.menu(&first, "File > Export > PDF"), &["chose \"File\" > \"Export\" > \"PDF…\""]);
    has(&bench.menu(&within("Second", ""), "File > Export > PDF"), &["chose "]);
    logged(&["exported First", "exported Second"]);
}

#[test]
fn a_context_menu_is_opened_without_the_pointer() {
    let (bench, mut app) = (Bench::new(), App::new("Files"));
    let file = app.add(button("Report").does("AXShowMenu").on(drop_down));
    menu(&mut world(), file, [entry("Rename", log_click)]);
    has(&bench.menu(&at("'Report'"), ""), &["verified: ", "\"Rename\""]);
    assert!(all_are_closed());
    has(&bench.menu(&at("'Report'"), "Rename"), &["chose "]);
    logged(&["click \"Rename\""]);
    assert_eq!(world().pointer, None);
}

#[test]
fn the_extra_of_an_app_with_no_window_and_the_dock_are_operated() {
    let (bench, _app) = (Bench::new(), App::new("Files"));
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
    has(&bench.menu(&tray, "Sync"), &["verified: ", "\"Pause\""]);
    assert!(all_are_closed());
    has(&bench.menu(&tray, "Sync > Pause"), &["chose "]);
    text(bench.call().click(&within("shell:dock", "button 'Finder'"), None, &bench.options));
    logged(&["click \"Pause\"", "click \"Finder\""]);
    world().freeze(100, true);
    has(
        &text(bench.call().tree(&tray, &TreeOptions::default())),
        &["\"Sync\"", "an app that does not answer"],
    );
}
