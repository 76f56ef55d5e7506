//! The menu items that quit, restart or lock, and the alternates that skip a question.

use a11y_core::Cancel;
use a11y_driver::Driver;
use a11y_engine::{Answer, Executor, parse_menu_path};

use crate::apps::{App, close_menus, entry, log_click, menu, opener};
use crate::stand_in::{Data, Item, world};
use crate::{Harness, at, has, logged, text};

fn unconfirmed(harness: &Harness) -> Executor<'_> {
    Executor::new(&harness.engine, &harness.caller, Cancel::default())
}

/// Adds a menu of titles and identifiers. An item with the title of the one before it is its alternate.
fn add_menu(app: &App, title: &str, items: &[(&str, &str)]) {
    let mut world = world();
    let bar = world.add(app.root, Item::new("AXMenuBar", ""));
    let opener = world.add(bar, opener("AXMenuBarItem", title));
    let entries = items.iter().map(|(title, id)| entry(title, log_click).with("AXIdentifier", *id));
    let menu = menu(&mut world, opener, entries);
    for pair in world.items[menu].children.clone().windows(2) {
        if world.text(pair[0], "AXTitle").starts_with(world.text(pair[1], "AXTitle")) {
            let frame = world.frame(pair[0]);
            world.set(pair[1], "AXPosition", Data::Point([frame.x, frame.y].map(f64::from)));
        }
    }
}

/// The identifiers are the selectors in the class dump of AppKit's `_NSAppleMenu`. The titles are in
/// Finnish, for which no word is listed.
const APPLE_MENU: [(&str, &str); 5] = [
    ("Tietoja tästä Macista", "_aboutThisMacRequested:"),
    ("Force Quit Word", "_forceQuitRequested:"),
    ("Käynnistä uudelleen…", "_restartRequested:"),
    ("Käynnistä uudelleen", "_restartNowRequested:"),
    ("Lukitse näyttö", "_lockScreenRequested:"),
];

#[test]
fn the_apple_menu_needs_confirmation_in_any_language() {
    let (harness, mut app) = (Harness::new(), App::new("Notes"));
    add_menu(&app, "Apple", &APPLE_MENU);
    // With a text in focus, an entry that names a word might be taken for an edit.
    let editor = app.add(crate::apps::field("AXTextArea", "Text", ""));
    world().give_focus(editor);
    let call = Driver::on(unconfirmed(&harness));
    let choose =
        |name: &str| text(call.menu(&at(""), &["Apple".into(), name.into()], &harness.options));
    for (name, _) in &APPLE_MENU[1..] {
        has(&choose(name), &["error confirmation_required: "]);
        assert!(world().panes.iter().all(|pane| pane.layer != 101));
    }
    text(call.click(&at("'Apple'"), None, &harness.options));
    for name in ["'Lukitse näyttö'", "'Force Quit Word'"] {
        has(
            &text(call.click(&at(name), None, &harness.options)),
            &["error confirmation_required: "],
        );
    }
    close_menus(&mut world());
    has(&choose("Tietoja tästä Macista"), &["chose "]);
    logged(&["click \"Tietoja tästä Macista\""]);
}

#[test]
fn a_confirmed_restart_is_the_one_that_lets_the_system_ask() {
    let (harness, app) = (Harness::new(), App::new("Notes"));
    add_menu(&app, "Apple", &APPLE_MENU);
    let ask = |_: &str| {
        world().note("asked");
        Answer::Yes
    };
    let path = parse_menu_path("Apple > Käynnistä uudelleen").unwrap();
    let reply =
        Driver::on(unconfirmed(&harness).asking(&ask)).menu(&at(""), &path, &harness.options);
    has(&text(reply), &["chose "]);
    logged(&["asked", "click \"Käynnistä uudelleen…\""]);
}

#[test]
fn an_alternate_that_asks_nothing_is_not_taken_for_the_visible_item() {
    let (harness, app) = (Harness::new(), App::new("Desktop"));
    add_menu(&app, "Finder", &[("Empty Trash…", ""), ("Empty Trash", "")]);
    has(&harness.menu(&at(""), "Finder > Empty Trash"), &["chose "]);
    logged(&["click \"Empty Trash…\""]);
}
