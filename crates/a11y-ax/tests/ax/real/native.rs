//! What Calculator, Stocks and other native apps say, and where they say it.

use std::sync::Arc;
use std::time::Duration;

use a11y_core::Deadline;
use a11y_core::backend::Accessibility;
use a11y_engine::{ReadCommand, WaitCommand};

use crate::apps::{App, PID, button, label, orders};
use crate::stand_in::{Data, Item, StandIn, world};
use crate::{Harness, Turn, at, has, text};

/// The display is U+200E and the digits (xa11y/xa11y, `xa11y-core/src/text.rs`). The identifiers are
/// from `skills/peekaboo/SKILL.md` in steipete/Peekaboo.
#[test]
fn calculators_result_equals_the_number() {
    let (harness, mut app) = (Harness::new(), App::new("Calculator"));
    let view = app.add(Item::new("AXScrollArea", "").with("AXIdentifier", "StandardInputView"));
    let display = world().add(view, label("\u{200e}0"));
    let equals = button("").with("AXDescription", "Equals").with("AXIdentifier", "Equals");
    app.add(
        equals.on(move |world, _, _| world.set(display, "AXValue", "\u{200e}7\u{200e}×\u{200e}6")),
    );
    harness.click("'Equals'");
    for selector in ["text '7×6'", "text[name*='7×']"] {
        has(&text(harness.call().find(&at(selector), None)), &["text \"\u{200e}7"]);
    }
    let wait = WaitCommand { text: Some("7×6".into()), ..WaitCommand::default() };
    harness.call().wait(&at(""), &wait).unwrap();
}

/// The news item is as in `example_output/com.apple.stocks_last_screen.json` of MacPaw/GUIrilla, and
/// the attributed label as in AeroSpace's `karabiner_settings`.
#[test]
fn a_value_is_shown_whatever_the_role_and_a_label_whatever_its_type() {
    let (harness, mut app) = (Harness::new(), App::new("Stocks"));
    app.add(
        Item::new("AXGenericElement", "")
            .with("AXDescription", "Headline")
            .with("AXValue", "The body"),
    );
    app.add(button("").with("AXAttributedDescription", Data::Attributed("General".into())));
    app.add(Item::new("AXDateTimeArea", "Due").with("AXValue", Data::Date));
    let tree = harness.tree();
    has(
        &tree,
        &["group \"Headline\" [e1]\n    text \"The body\"", "button \"General\"", "not read"],
    );
    has(&text(harness.call().read(&at("text 'The body'"), &ReadCommand::default())), &["The body"]);
}

/// No recording of Numbers is public, so this tries each way in which a table could hold its text.
#[test]
fn a_table_gives_its_text_wherever_that_is_or_says_that_it_was_not_read() {
    let (harness, mut app) = (Harness::new(), App::new("Budget"));
    let table = orders(&app, 10);
    let all = world().subtree(table);
    let (cells, texts): (Vec<_>, Vec<_>) = {
        let world = world();
        let inner =
            all.into_iter().filter(|&id| matches!(world.role(id), "AXCell" | "AXStaticText"));
        inner.partition(|&id| world.role(id) == "AXCell")
    };
    texts.into_iter().for_each(|text| world().remove(text));
    has(&harness.tree(), &["its cells have no text"]);
    world().set(cells[0], "AXValue", "Rent");
    world().set(cells[1], "AXValue", 950);
    has(&harness.tree(), &["| Rent | 950 |"]);
    has(&harness.set("cell 'Rent'", "Food"), &["error "]);
    let rowless = app.add(Item::new("AXTable", "Totals"));
    app.add_to(rowless, Item::new("AXCell", "").with("AXValue", "Sum"));
    app.add(Item::new("AXLayoutArea", "Sheet 2"));
    has(&harness.tree(), &["Sum", "only pixels"]);
}

/// lwouis/alt-tab-macos gives an app a second, in `src/macos/api-wrappers/AXUIElement.swift`.
#[test]
fn an_app_gets_time_to_wake_from_a_nap() {
    let (_turn, app) = (Turn::take(), App::new("Notes"));
    let (mac, long) =
        (a11y_ax::Mac::with_host(Arc::new(StandIn)), Deadline::after(Duration::from_secs(60)));
    let own = mac.apps(&long).unwrap().into_iter().find(|app| app.pid == PID).unwrap();
    world().app_of(app.root).waking_time = Duration::from_millis(750);
    assert_eq!(mac.windows(own.id, &long).unwrap()[0].name, "Notes");
}
