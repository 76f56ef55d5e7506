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
