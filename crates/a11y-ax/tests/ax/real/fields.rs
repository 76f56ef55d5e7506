//! A bound `NSTextField`. As measured on Automator in trycua/cua's issue 3852 and pull request 3858,
//! it shows whatever is written to it, and its app gets the text only when a typed edit ends.

use crate::apps::{App, bound_field, button};
use crate::stand_in::{Item, world};
use crate::{Harness, has, logged};

#[test]
fn the_only_field_of_a_window_hands_its_text_to_the_app() {
    let (harness, mut app) = (Harness::new(), App::new("Workflow"));
    app.add(bound_field("Save as", "old"));
    has(&harness.set("textbox", "notes.txt"), &["verified: "]);
    logged(&["Save as \"notes.txt\""]);
    has(&harness.set("textbox", ""), &["verified: "]);
    logged(&["Save as \"\""]);
    assert_eq!(world().front, 100);
}

#[test]
fn each_field_of_a_form_and_of_a_popover_hands_its_text_over() {
    let (harness, mut app) = (Harness::new(), App::new("Event"));
    app.add(bound_field("Title", ""));
    let details = app.add(button("Details"));
    let popover = world().add(details, Item::new("AXPopover", ""));
    app.add_to(popover, bound_field("Place", ""));
    for name in ["Title", "Place"] {
        has(&harness.set(&format!("textbox '{name}'"), "Zoë"), &["verified: "]);
        logged(&[&format!("{name} \"Zoë\"")]);
    }
}

#[test]
fn a_field_whose_edit_does_not_end_is_not_verified() {
    let (harness, mut app) = (Harness::new(), App::new("Workflow"));
    app.add(bound_field("Count", "1").on(|_, _, _| {}));
    has(&harness.set("textbox", "many"), &["sent: ", "still being edited"]);
}
