//! What a read gives, and what it costs the app.

use a11y_engine::{ReadCommand, TreeCommand};

use crate::apps::{App, LEFT, PID, button, contact_form, field, label, orders};
use crate::stand_in::{Data, Item, world};
use crate::{Harness, at, has, logged, text};

#[test]
fn the_form_reads_as_it_does_on_linux() {
    let (harness, _app) = (Harness::new(), contact_form());
    let wanted = r#"window "Contact" [w1] app=contacts pid=200
  textbox "Full name" = "old" [e1]
  textbox "Serial" = "S-1" readonly [e2]
  textbox "Password" password [e3]
  textbox "Notes" = "one 😀\ntwo" [e4]
  checkbox "Subscribe" unchecked [e5]
  combobox "Country" = "Peru" [e6]
  slider "Volume" = "0" [e7]
  tablist [e8]
    tab "General" selected [e9]
    tab "Advanced" [e10]
  text "General settings"
  button "Pay" [e11]
  text "Not saved"
  button "Rebuild" [e12]
  button "Save" [e13]
  button "Delete" disabled [e14]
  button "Nothing" [e15]
  button "Ask" [e16]"#;
    assert_eq!(harness.tree(), wanted);
    has(&text(harness.call().find(&at("[id=name]"), None)), &["\"Full name\"", "at=10,65,200,20"]);
    has(
        &text(harness.call().apps()),
        &["window \"Contact\" [w1] at=-1800,60,1600,1800", "shell:dock"],
    );
}

#[test]
fn a_node_takes_one_trip_and_the_trips_are_spread_over_threads() {
    let (harness, mut app) = (Harness::new(), App::new("Grid"));
    for row in 0..250 {
        let group = app.add(Item::new("AXGroup", ""));
        for item in [label(&format!("Row {row}")), button("Pay"), button("Drop")] {
            app.add_to(group, item);
        }
    }
    let whole = TreeCommand { budget: Some(1_000_000), ..TreeCommand::default() };
    has(&text(harness.call().tree(&at(""), &whole)), &["\"Row 249\""]);
    let world = world();
    assert!(
        (1000..1020).contains(&world.trips) && world.threads.len() >= 4,
        "{} trips",
        world.trips
    );
}

#[test]
fn a_long_table_costs_no_more_than_a_shorter_one_and_any_row_can_be_read() {
    let trips = |rows| {
        let harness = Harness::new();
        orders(&App::new("Shop"), rows);
        has(
            &harness.tree(),
            &[
                &format!("table \"Orders\" {rows} rows, 2 columns"),
                "\n    | Id | Customer |\n    | No. 1 | Customer 1 | [e",
            ],
        );
        let (trips, last) = (
            world().trips,
            ReadCommand { range: Some(format!("{rows}:{rows}")), ..ReadCommand::default() },
        );
        has(
            &text(harness.call().read(&at("table"), &last)),
            &[&format!("| No. {rows} | Customer {rows} |")],
        );
        has(&harness.click("row:has(cell 'No. 3')"), &["verified: ", "Customer 3 | selected"]);
        trips
    };
    trips(12);
    assert_eq!(trips(300), trips(5000));
}

#[test]
fn electron_and_chrome_are_woken_once() {
    for (bundle, switch) in [
        ("com.example.chat", "AXManualAccessibility"),
        ("com.google.Chrome", "AXEnhancedUserInterface"),
    ] {
        let (harness, App { root, window, .. }) = (Harness::new(), App::new("Shop"));
        let mut own = world();
        own.app_of(root).process.bundle = bundle.into();
        own.items[root] = own.items[root].clone().takes(&[switch]).on(move |world, _, cause| {
            world.note(cause);
            let page = world.add(
                window,
                Item::new("AXWebArea", "Cart")
                    .with("AXURL", Data::Url("https://example.com/".into())),
            );
            let main =
                world.add(page, Item::new("AXGroup", "").with("AXSubrole", "AXLandmarkMain"));
            world.add(
                main,
                field("AXTextField", "Note", "")
                    .with("AXInvalid", "true")
                    .with("AXDOMIdentifier", "note"),
            );
        });
        drop(own);
        harness.tree();
        has(
            &harness.tree(),
            &[
                "document \"Cart\" = \"https://example.com/\" [e1]\n    main [e2]\n      textbox \"Note\" invalid",
            ],
        );
        has(&harness.set("[id=note]", "Zoë"), &["verified: "]);
        // Tab takes the focus out of the field, which commits it.
        logged(&[switch, "key 0x30"]);
    }
}

#[test]
fn nonsense_from_an_app_costs_only_its_own_element() {
    let (harness, mut app) = (Harness::new(), App::new("Odd"));
    let odd = [
        Data::Number(f64::NAN),
        Data::Error(-1),
        vec![app.window].into(),
        Data::Point([1e300, -1e300]),
        Data::Size([1e300; 2]),
        Data::Range(9..99),
    ];
    for value in odd {
        let names = [
            "AXTitle",
            "AXValue",
            "AXEnabled",
            "AXPosition",
            "AXSize",
            "AXSelectedTextRange",
            "AXTitleUIElement",
        ];
        world().add(
            app.window,
            names
                .into_iter()
                .fold(field("AXTextArea", "Odd", ""), |item, name| item.with(name, value.clone())),
        );
    }
    world().add(
        app.window,
        button("Far")
            .with("AXPosition", Data::Point([1e300; 2]))
            .with("AXSize", Data::Size([1e300; 2])),
    );
    let (circle, gone) = (app.add(Item::new("AXGroup", "")), app.add(button("Gone")));
    world().items[circle].children.push(app.window);
    world().items[gone].is_gone = true;
    let deepest = (0..300).fold(app.window, |outer, _| {
        world().add(outer, Item::new("AXGroup", "").at(LEFT, 50, 9, 9))
    });
    app.add_to(deepest, button("Deep"));
    app.add(button("Plain"));
    let tree =
        text(harness.call().tree(&at(""), &TreeCommand { bounds: true, ..TreeCommand::default() }));
    has(&tree, &["button \"Plain\"", "past the limit"]);
    assert!(!tree.contains("Gone"));
}

#[test]
fn a_frozen_app_leaves_the_others_readable() {
    let (harness, _app) = (Harness::new(), contact_form());
    world().freeze(100, true);
    has(&harness.click("'Save'"), &["changed: "]);
    world().freeze(PID, true);
    has(&harness.tree(), &["error not_responding: "]);
}
