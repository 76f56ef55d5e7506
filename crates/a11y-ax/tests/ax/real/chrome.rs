//! Chrome. What a write does is from `ax_platform_node_cocoa.mm` and `browser_accessibility_cocoa.mm`
//! in Chromium's `ui/accessibility/platform/`: the focus arrives late, and only a string is taken as a
//! value.

use std::time::Duration;

use a11y_core::Deadline;
use a11y_core::backend::{Accessibility, Action, Delivery, FetchOptions};
use a11y_engine::Typing;

use crate::apps::{App, LEFT, PID, drop_down, entry, field, label, menu, window};
use crate::stand_in::{Data, Id, Item, StandIn, world};
use crate::{Harness, Turn, at, has, logged, text, within};

/// Returns the app and its page.
pub(crate) fn chrome() -> (App, Id) {
    let app = App::new("New Tab - Google Chrome");
    let page =
        Item::new("AXWebArea", "Order").with("AXURL", Data::Url("https://example.com/".into()));
    let page = world().add(app.window, page.at(LEFT, 60, 800, 800));
    (app, page)
}

/// As in `html/select-expected-mac.txt`: a closed select has only its chosen option, named by its value.
#[test]
fn a_select_is_opened_to_choose_another_option() {
    let (harness, (mut app, page)) = (Harness::new(), chrome());
    let root = app.root;
    let select =
        Item::new("AXPopUpButton", "").with("AXDescription", "Size").with("AXValue", "Small");
    let select = select.does("AXPress").on(move |world, select, cause| {
        let option = |name: &'static str| {
            entry(name, move |world, id, _| {
                world.note(format!("size {name}"));
                world.set(select, "AXValue", name);
                world.remove(world.items[id].parent.unwrap());
            })
        };
        menu(world, root, ["Small", "Large"].map(option));
        drop_down(world, root, cause);
        world.is_tracking = false;
    });
    let select = app.add_to(page, select);
    world().add(select, Item::new("AXMenuItem", "").with("AXValue", "Small"));
    has(&harness.set("combobox", "Large"), &["verified: "]);
    logged(&["size Large"]);
}

/// As in `html/input-number-expected-mac.txt`. The number is in single precision, and is 0 while the
/// field is empty.
#[test]
fn a_number_field_is_given_text_and_is_not_taken_to_hold_0_while_it_is_empty() {
    let (harness, (mut app, page)) = (Harness::new(), chrome());
    let number =
        Item::new("AXIncrementor", "Amount").with("AXValue", 0).with("AXNumberOfCharacters", 0);
    let number = number.with("isInRenderer", true).takes(&["AXFocused", "AXValue"]);
    app.add_to(
        page,
        number.on(|world, id, _| {
            let sent = world.text(id, "sentValue").to_owned();
            world.set(id, "AXValue", Data::Number(sent.parse::<f32>().unwrap_or(0.0).into()));
            world.set(id, "AXNumberOfCharacters", sent.len() as i32);
            world.note(format!("amount {sent:?}"));
        }),
    );
    for amount in ["0", "19.99"] {
        has(&harness.set("spinbutton", amount), &["verified: "]);
        assert!(world().log.contains(&format!("amount {amount:?}")));
    }
}

#[test]
fn a_text_field_is_written_although_its_focus_arrives_late() {
    let (_turn, (mut app, page)) = (Turn::take(), chrome());
    let note = field("AXTextField", "Note", "").with("isInRenderer", true);
    app.add_to(page, note.on(|world, id, _| world.note(world.text(id, "sentValue").to_owned())));
    let (mac, long) = (
        a11y_ax::Mac::with_host(std::sync::Arc::new(StandIn)),
        Deadline::after(Duration::from_secs(60)),
    );
    let own = mac.apps(&long).unwrap().into_iter().find(|app| app.pid == PID).unwrap();
    let tree = mac
        .fetch(&[&mac.windows(own.id, &long).unwrap()[0]], &FetchOptions::default(), &long)
        .unwrap();
    let note = &tree[0].find(&|element| element.name == "Note").unwrap().element;
    assert_eq!(
        mac.perform(note, &Action::SetText("Zoë".into()), &long).unwrap(),
        Delivery::Accepted
    );
    logged(&["Zoë"]);
}

/// As in AeroSpace's `chrome_find_in_page`.
#[test]
fn the_find_bar_belongs_to_its_window_and_gets_the_keys() {
    let (harness, (app, page)) = (Harness::new(), chrome());
    let mut own = world();
    own.add(page, label("Hello"));
    let bar = own.add(app.root, Item::new("AXMenuBar", ""));
    own.add(bar, Item::new("AXMenuBarItem", "File"));
    let find = window("Find in page\n    New Tab")
        .with("AXSubrole", "AXUnknown")
        .with("cannotBeMain", true);
    let find = own.open(app.root, find.at(LEFT + 350, 116, 403, 84));
    let query = own.add(find, field("AXTextField", "Find", ""));
    own.give_focus(query);
    own.activate(PID);
    drop(own);
    let tree = text(harness.call().tree(&within("New Tab", ""), &Default::default()));
    has(&tree, &["dialog \"Find in page", "text \"Hello\""]);
    assert_eq!(tree.matches("menubar").count(), 1, "{tree}");
    text(harness.call().type_text(&at(""), "he", Typing::Keys(Duration::ZERO), &harness.options));
    assert_eq!(world().text(query, "AXValue"), "he");
}

/// In order, the shapes are from `html/ol`, `html/dl`, `aria/aria-tree`, `aria/aria-menuitemcheckbox`,
/// `aria/aria-pressed`, `aria/aria-tab`, `html/select`, `aria/aria-combobox` and `aria/aria-sort-html-table`.
#[test]
fn a_page_keeps_its_numbers_states_and_roles() {
    let (harness, (mut app, page)) = (Harness::new(), chrome());
    let mut nest =
        |items: Vec<Item>| items.into_iter().fold(page, |outer, item| app.add_to(outer, item));
    let plain = |role| Item::new(role, "");
    let list = |subrole| plain("AXList").with("AXSubrole", subrole);
    let item = nest(vec![list("AXContentList"), plain("AXGroup")]);
    world().add(item, plain("AXListMarker").with("AXValue", "10. "));
    world().add(item, label("Android"));
    nest(vec![list("AXDefinitionList"), plain("AXGroup").with("AXSelected", false), label("Term")]);
    let dog = Item::new("AXRow", "Dog").with("AXValue", 1);
    nest(vec![plain("AXOutline"), Item::new("AXRow", "Animals"), plain("AXGroup"), dog]);
    nest(vec![plain("AXMenu"), Item::new("AXMenuItem", "Bold").with("AXValue", 2)]);
    nest(vec![
        Item::new("AXCheckBox", "Mute").with("AXSubrole", "AXToggleButton").with("AXValue", 1),
    ]);
    nest(vec![plain("AXTabGroup"), Item::new("AXRadioButton", "Tab 1").with("AXValue", 1)]);
    nest(vec![
        plain("AXList"),
        plain("AXMenuItem").with("AXValue", "Option 1").with("AXEnabled", false),
    ]);
    nest(vec![plain("AXList"), label("Alabama")]);
    let header = plain("AXCell").with("AXSortDirection", "AXDescendingSortDirection");
    let title = nest(vec![plain("AXTable"), plain("AXRow"), header, label("Alphabet")]);
    let outer: Vec<_> = world().ancestors(title).collect();
    world().set(outer[3], "AXColumnHeaderUIElements", vec![outer[1]]);
    let tree = harness.tree();
    has(
        &tree,
        &[
            "\"10. Android\"",
            "treeitem \"Dog\" checked",
            "menuitemcheckbox \"Bold\" mixed",
            "button \"Mute\" checked",
            "tab \"Tab 1\" selected",
            "option \"Option 1\" disabled",
            "option \"Alabama\"",
            "Alphabet [descending]",
        ],
    );
    assert!(!tree.contains("option \"Term\""), "{tree}");
    has(&text(harness.call().find(&at("columnheader"), None)), &["Alphabet"]);
}

/// As in `html/meter-expected-mac.txt`.
#[test]
fn a_window_that_shows_only_a_value_is_no_canvas() {
    let (harness, mut app) = (Harness::new(), App::new("Battery"));
    app.add(Item::new("AXLevelIndicator", "").with("AXValue", 2));
    assert!(harness.tree().ends_with("meter = \"2\" [e1]"), "{}", harness.tree());
}
