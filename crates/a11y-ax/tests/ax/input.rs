//! The ladder below actions: posted keys, then real input.

use std::time::Duration;

use a11y_core::Cancel;
use a11y_core::backend::{Button, Click, Direction};
use a11y_engine::{Destination, Scroll, Typing, Via};

use crate::apps::{App, LEFT, PID, contact_form, field, orders, window};
use crate::stand_in::{wait_until, world};
use crate::{Harness, at, has, logged, text, within};

#[test]
fn keys_are_posted_to_an_app_in_the_background() {
    let (harness, _app) = (Harness::new(), contact_form());
    let typed = harness
        .call()
        .type_text(&at("'Full name'"), " 日😀", Typing::Keys(Duration::ZERO), &harness.options)
        .unwrap();
    has(&typed.to_string(), &["verified: textbox \"Full name\" = \"old 日😀\"", "posted the keys"]);
    has(&harness.key("'Full name'", "F5"), &["posted the keys"]);
    logged(&["name \"old \"", "name \"old 日\"", "name \"old 日😀\"", "key 0x60"]);
    assert_eq!((typed.via, world().front), (Via::Posted, 100));
}

#[test]
fn a_shortcut_takes_real_keys_and_is_found_on_any_layout() {
    let (harness, _app) = (Harness::new(), contact_form());
    world().is_azerty = true;
    has(
        &harness.key("'Notes'", "Cmd+A"),
        &["used real keys, as an app in the background has its shortcuts disabled"],
    );
    has(
        &harness.type_text("'Notes'", "new"),
        &["verified: textbox \"Notes\" = \"new\"", "used real keys, as its window is in front"],
    );
    has(&harness.key("", "Cmd+ж"), &["error unsupported: the keyboard has no key"]);
    has(&harness.set("'Password'", "hunter2"), &["sent: ", "used the keyboard"]);
    let world = world();
    assert!((0..world.items.len()).any(|id| world.text(id, "AXValue") == "hunter2"));
}

#[test]
fn keys_are_not_posted_if_another_window_of_the_app_would_get_them() {
    let (harness, app) = (Harness::new(), contact_form());
    let other = world().open(app.root, window("Other").at(600, 500, 300, 300));
    let decoy = world().add(other, field("AXTextField", "Decoy", ""));
    world().give_focus(decoy);
    has(
        &harness.type_text("'Full name'", "!"),
        &["verified: ", "\"old!\"", "posted keys would go to another window"],
    );
    assert_eq!(world().text(decoy, "AXValue"), "");
}

#[test]
fn typing_stops_when_another_app_comes_forward() {
    let (harness, mut app) = (Harness::new(), App::new("Editor"));
    let own =
        app.add(field("AXTextArea", "Text", "").on(|world, id, _| {
            _ = (world.text(id, "AXValue") == "ab").then(|| world.activate(100))
        }));
    world().activate(PID);
    has(
        &harness.type_text("'Text'", "abcd"),
        &["error occluded: app=Terminal", "2 of 4 characters were sent"],
    );
    assert_eq!(world().text(own, "AXValue"), "ab");
    logged(&[]);
}

#[test]
fn a_held_key_is_let_go_when_the_call_is_cancelled() {
    let (harness, _app, cancel) = (Harness::new(), contact_form(), Cancel::default());
    let call = a11y_driver::Driver::on(a11y_engine::Executor::new(
        &harness.engine,
        &harness.caller,
        cancel.clone(),
    ));
    std::thread::scope(|threads| {
        threads.spawn(|| {
            wait_until("both keys", |world| world.keys_down.len() >= 2);
            cancel.cancel();
        });
        _ = call.key(&at(""), "Shift+F5", Duration::from_secs(300), &harness.options);
    });
    assert_eq!(world().keys_down, [0; 0]);
}

#[test]
fn a_paste_is_marked_and_puts_every_type_back() {
    let (harness, _app) = (Harness::new(), contact_form());
    let before =
        vec![vec![("public.png".to_owned(), vec![1, 2]), ("public.tiff".to_owned(), vec![3])]];
    world().pasteboard = before.clone();
    has(
        &text(harness.call().type_text(&at("'Full name'"), "er", Typing::Paste, &harness.options)),
        &["verified: ", "\"older\""],
    );
    logged(&[
        "pasteboard utf8-plain-text TransientType ConcealedType, private",
        "name \"older\"",
        "pasteboard png tiff",
    ]);
    assert_eq!(world().pasteboard, before);
}

#[test]
fn the_pointer_finds_its_element_on_a_retina_display_and_comes_back() {
    let (harness, app) = (Harness::new(), contact_form());
    let twice = Click { count: 2, ..Click::default() };
    text(harness.call().click(&at("'Save'"), Some(&twice), &harness.options));
    logged(&["press 1 on Save", "release 1 on Save", "press 2 on Save", "release 2 on Save"]);
    let to = Destination::Target(at("'Pay'"));
    let dragged = text(harness.call().drag(
        &at("'Nothing'"),
        &to,
        Button::Left,
        Duration::from_millis(50),
        &harness.options,
    ));
    has(&dragged, &["dragged"]);
    logged(&["press 1 on Nothing", "release 1 on Pay"]);
    orders(&app, 100);
    text(harness.call().scroll(&at("table"), &Scroll::Pages(Direction::Down, 1), &harness.options));
    assert_eq!(world().log[0], "wheel -60,0");
    assert_eq!(world().pointer.map(|at| (at.x, at.y)), Some((500, 990)));
}

#[test]
fn a_click_never_reaches_a_window_that_is_in_the_way() {
    let (harness, _app) = (Harness::new(), contact_form());
    let terminal = world().apps[&100].root;
    world().open(terminal, window("Floating").at(LEFT, 30, 500, 800));
    world().panes[0].layer = 3;
    let click = harness.call().click(
        &within("Contact", "'Save'"),
        Some(&Click::default()),
        &harness.options,
    );
    has(&text(click), &["error occluded: window \"Floating\" of Terminal is in the way"]);
    logged(&[]);
}

/// The window server lists such a window like any other, and only the hit test sees through it:
/// github.com/anthropics/claude-code/issues/85110 and /50719.
#[test]
fn a_click_passes_through_an_invisible_overlay_but_not_through_what_is_under_it() {
    let (harness, _app) = (Harness::new(), contact_form());
    let utility = world().launch(300, "LanguageTool", "org.languagetool.desktop");
    world().open(utility, window("").with("ignoresMouseEvents", true).at(-1000, 0, 1000, 1000));
    world().panes[0].layer = 3;
    let click =
        || text(harness.call().click(&at("'Save'"), Some(&Click::default()), &harness.options));
    click();
    logged(&["press 1 on Save", "release 1 on Save"]);
    world().open(utility, window("Tips").at(LEFT, 30, 500, 800));
    world().panes[0].layer = 3;
    has(&click(), &["error occluded: window \"Tips\" of LanguageTool is in the way"]);
    logged(&[]);
}

#[test]
fn typing_does_not_list_the_desktop_for_each_character() {
    let (harness, _app) = (Harness::new(), contact_form());
    let listings_for = |typed: &str| {
        world().system.window_listings = 0;
        has(&harness.type_text("'Notes'", typed), &["verified: "]);
        world().system.window_listings
    };
    let (few, many) = (listings_for("a"), listings_for(&"b".repeat(40)));
    assert!(many < few + 20, "{few} for one character, and {many} for 40");
}

#[test]
fn posted_typing_stops_when_another_window_of_the_app_takes_the_keys() {
    let (harness, mut app) = (Harness::new(), App::new("Editor"));
    let root = app.root;
    app.add(field("AXTextArea", "Text", "").on(move |world, id, _| {
        if world.text(id, "AXValue").len() == 70 {
            let other = world.open(root, window("Other").at(600, 500, 300, 300));
            let decoy = world.add(
                other,
                field("AXTextField", "Decoy", "").on(|world, _, _| world.note("decoy")),
            );
            world.give_focus(decoy);
        }
    }));
    has(
        &harness.type_text("'Text'", &"a".repeat(80)),
        &["error occluded: ", "70 of 80 characters"],
    );
    logged(&[]);
}

#[test]
fn a_click_is_posted_to_a_covered_window_but_not_under_another_of_its_app() {
    let (harness, mut app) = (Harness::new(), App::new("Editor"));
    for name in ["First", "Second"] {
        let own = field("AXTextField", "", "").with("AXTitle", name);
        app.add(own.on(|world, id, _| world.give_focus(id)));
    }
    let terminal = world().apps[&100].root;
    world().open(terminal, window("Cover").at(LEFT, 30, 500, 800));
    let clicked = harness.call().click(&at("'First'"), None, &harness.options).unwrap();
    has(&clicked.to_string(), &["verified: ", "posted a click"]);
    logged(&["posted click on First"]);
    let front = world().front;
    let pointer = world().pointer;
    assert_eq!((clicked.via, front, pointer), (Via::Posted, 100, None));
    world().open(app.root, window("Other").at(LEFT, 30, 500, 800));
    text(harness.call().click(&within("Editor", "'Second'"), None, &harness.options));
    logged(&["press 1 on Second", "release 1 on Second"]);
}
