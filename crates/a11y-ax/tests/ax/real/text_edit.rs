//! TextEdit as it first starts. A document app that uses iCloud shows an Open panel and no document
//! (brunophilipe/Noto, issue 3). The panel's subrole and identifier are from AeroSpace's
//! `intellij_native_open_window`, and a dialog that is not modal is its `xcode_settings`.

use crate::apps::{App, button, entry, field, menu, opener, window};
use crate::stand_in::{Data, Id, Item, world};
use crate::{Harness, at, has, logged, within};

/// Returns the menu that File opens.
fn file_menu(root: Id) -> Id {
    let mut world = world();
    let bar = world.add(root, Item::new("AXMenuBar", ""));
    let file = world.add(bar, opener("AXMenuBarItem", "File").with("AXSelected", false));
    let new = entry("New", move |world, _, _| {
        world.note("new document");
        let document = world.open(root, window("Untitled").at(50, 500, 400, 300));
        world.add(document, field("AXTextArea", "", ""));
    });
    menu(&mut world, file, [new])
}

#[test]
fn the_first_open_panel_has_the_menus() {
    let (harness, mut app) = (Harness::new(), App::new("Open"));
    world().set(app.window, "AXSubrole", "AXDialog");
    world().set(app.window, "AXIdentifier", "open-panel");
    app.add(button("New Document"));
    file_menu(app.root);
    has(&harness.menu(&at(""), "File > New"), &["chose "]);
    logged(&["new document"]);
}

#[test]
fn a_dialog_that_cannot_be_the_main_window_has_the_menus_unless_it_is_modal() {
    let (harness, app) = (Harness::new(), App::new("Notes"));
    file_menu(app.root);
    let settings = window("General").with("AXSubrole", "AXDialog").with("cannotBeMain", true);
    let settings = world().open(app.root, settings.at(600, 500, 300, 300));
    world().add(settings, button("Restore Defaults"));
    world().set(settings, "AXModal", true);
    has(&harness.menu(&within("General", ""), "File > New"), &["error "]);
    world().set(settings, "AXModal", false);
    for title in ["General", "Notes"] {
        has(&harness.menu(&within(title, ""), "File > New"), &["chose "]);
        logged(&["new document"]);
    }
}

/// Whether a real menu keeps its frame is not known. lahfir/agent-desktop goes by whether its title
/// is selected, in `crates/macos/src/tree/surfaces.rs`.
#[test]
fn a_menu_that_keeps_its_frame_when_it_closes_is_opened_again() {
    let (harness, mut app) = (Harness::new(), App::new("Notes"));
    app.add(button("Share"));
    let menu = file_menu(app.root);
    world().set(menu, "AXSize", Data::Size([150.0, 100.0]));
    assert!(!harness.tree().contains("New"));
    has(&harness.menu(&at(""), "File > New"), &["chose "]);
    logged(&["new document"]);
}
