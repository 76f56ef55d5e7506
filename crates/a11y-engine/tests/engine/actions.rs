mod posted_clicks;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use a11y_core::backend::{Button, Click};
use a11y_engine::TargetSpec;
use a11y_engine::Typing;
use insta::assert_snapshot;

use crate::{Harness, at, text, window};

const FORM: &str = r#"
    window "Form"
      textbox "Name" = "old"
      textbox "Web" = "old" inert
      textbox "Serial" = "S-1" readonly
      textbox "Password" password
      spinbutton "Age" = "1"
      checkbox "News"
      radiogroup "Size"
        radio "S" checked
        radio "L"
      combobox "Country" = "Peru"
        listbox hidden
          option "Peru"
          option "Chile"
          option "Atlantis" disabled
      listbox "Fruit"
        option "Apple"
        option "Pear" offscreen
      button "Delete" disabled
"#;

#[test]
fn set_reads_each_kind_back() {
    let harness = Harness::new(FORM);
    let values = [
        ("Name", "Zoë"),
        ("Web", "new"),
        ("Password", "hunter2"),
        ("Age", "42"),
        ("News", "on"),
        ("News", "true"),
        ("Size", "l"),
        ("Country", "chile"),
        ("Fruit", "Pear"),
    ];
    assert_snapshot!(values.map(|(name, value)| harness.set(&format!("{name:?}"), value)).join("\n"), @r#"
    verified: textbox "Name" = "Zoë" focused [e1]
    verified: textbox "Web" = "new" focused [e2] (used the keyboard, as the app has no other sure way)
    sent: set textbox "Password" [e4], which cannot be read back
    verified: spinbutton "Age" = "42.00" focused [e5]
    verified: checkbox "News" checked [e6]
    verified: checkbox "News" checked [e6] (it was so already; nothing was sent)
    verified: radio "L" checked [e9]
    ~ radio "S" unchecked [e8]
    verified: combobox "Country" = "Chile" [e10]
    verified: option "Pear" selected [e13]
    "#);
    assert_snapshot!(harness.fake.log().join("\n"), @r#"
    Focus Name
    SetText("Zoë") Name
    Focus Web
    press [Cmd] Char('a')
    type new
    Focus Password
    SetText("hunter2") Password
    Focus Age
    SetNumber(42.0) Age
    Activate News
    Activate L
    Choose Chile
    Reveal Pear
    Select Pear
    "#);
}

#[test]
fn a_refusal_sends_nothing() {
    let harness = Harness::new(FORM);
    let values = [
        ("Serial", "x"),
        ("Age", "101"),
        ("Age", "1,5"),
        ("News", "maybe"),
        ("S", "false"),
        ("Country", "Mars"),
        ("Country", "Atlantis"),
        ("Name", "a\nb"),
        ("Password", "a\0b"),
        ("Delete", "x"),
        ("Form", "L"),
    ];
    assert_snapshot!(values.map(|(name, value)| harness.set(&format!("{name:?}"), value)).join("\n"), @r#"
    error read_only: textbox "Serial" [e3] is read-only
    next: pick a control that can be edited
    error invalid_argument: spinbutton "Age" [e5] takes 0 to 100, not 101
    error invalid_argument: spinbutton "Age" [e5] takes a number, not "1,5"
    next: write it as in -1234.5, with no unit and no thousands separator
    error invalid_argument: this control takes true or false, not "maybe"
    error invalid_argument: radio "S" [e8] cannot be unchecked
    next: set another of its group
    error not_found: combobox "Country" [e10] has no choice "Mars"
    choices: "Peru", "Chile", "Atlantis"
    error disabled: "Atlantis" is disabled in combobox "Country" [e10]
    next: do what enables it, then try again
    error invalid_argument: textbox "Name" [e1] holds one line, and the value has a line break
    next: leave it out, and press Enter with key
    error invalid_argument: character 2 of value is a control character
    next: press such keys with key
    error disabled: button "Delete" [e14] is disabled
    next: do what enables it, then try again
    error unsupported: window "Form" [w1] holds no value that can be set
    next: click it, or set a control inside it
    "#);
    harness.sent(&[]);
}

#[test]
fn the_same_number_in_another_format_counts_but_other_text_does_not() {
    for (wanted, kept, verdict) in [
        ("42", "42.00", "verified"),
        ("1.10", "1.1", "error mismatch"),
        ("100", "1000", "error mismatch"),
        ("ABCDEF", "ABCD", "error mismatch"),
        ("007", "7", "error mismatch"),
        ("12345678901234567891", "12345678901234567890", "error mismatch"),
    ] {
        let harness = Harness::new(FORM);
        harness.fake.on("Name", move |fake| fake.put("Name", kept));
        let reply = harness.set(r#""Name""#, wanted);
        assert!(reply.starts_with(verdict) && reply.contains(kept), "{reply}");
    }
}

#[test]
fn a_modal_dialog_comes_first_and_blocks_the_rest() {
    let harness = Harness::new(
        r#"
        window "Main"
          button "OK" id=main-ok
          button "Save"
        dialog "Sure?" modal
          button "OK" id=dialog-ok
    "#,
    );
    assert_snapshot!([harness.tree(), harness.click(r#""Save""#), harness.click(r#""Oko""#)].join("\n"), @r#"
    dialog "Sure?" modal [w1] app=app pid=1
      button "OK" [e1]
    window "Main" [w2]
      button "OK" [e2]
      button "Save" [e3]
    error blocked: button "Save" [e3] is behind the modal dialog "Sure?" [w1]
    in it: button "OK" [e1]
    next: answer the dialog first
    error not_found: nothing matches `"Oko"` in dialog "Sure?" [w1]
    near: button "OK" [e1]
    near: button "OK" [e2]
    "#);
    harness.click(r#"button "OK""#);
    harness.sent(&["Activate dialog-ok"]);
}

#[test]
fn like_elements_are_told_apart_and_none_is_picked() {
    let harness = Harness::new(
        r#"
        window "W"
          group "Billing"
            button "Edit"
          table
            | No | Do |
            | INV-1 | button "Edit" |
          button "Edit"
    "#,
    );
    assert_snapshot!(harness.click(r#"button "Edit""#), @r#"
    error ambiguous: 3 elements match `button "Edit"` in window "W" [w1]
    match: button "Edit" [e2] is `group "Billing" button "Edit"`
    match: button "Edit" [e5] is `row:has(cell "INV-1") button "Edit"`
    match: button "Edit" [e6] is `button "Edit":nth(3)`
    "#);
    harness.sent(&[]);
}

#[test]
fn the_pointer_waits_for_a_list_to_sort_a_renamed_item() {
    let listing = |[first, second]: [&str; 2]| {
        format!(
            r#"
            window "Files"
              button "Rename"
              listbox
                option "{first}" id=first inert at=0,0,80,20
                option "{second}" id=second inert at=0,20,80,20
            "#
        )
    };
    let harness = Harness::new(&listing(["a", "b"]));
    harness.fake.on("Rename", move |fake| fake.show(&listing(["z", "b"])));
    assert!(harness.click("button").starts_with("changed: "));
    harness.fake.log();
    let reads = AtomicUsize::new(0);
    harness.fake.before_each_read(move |fake| {
        if reads.fetch_add(1, Ordering::Relaxed) == 1 {
            fake.show(&listing(["b", "z"]));
        }
    });
    let reply = harness.click("option 'z'");
    assert!(reply.starts_with(r#"verified: option "z" selected"#), "{reply}");
    harness.sent(&["Left click x1 at 1040,1030"]);
}

#[test]
fn a_row_that_a_disabled_field_fills_can_be_clicked() {
    let harness = Harness::new(
        r#"
        window "Notes"
          listbox
            option "Note" inert at=0,0,80,20
              textbox disabled at=0,0,60,20
              button "Delete" at=60,0,20,20
    "#,
    );
    harness.click("option");
    harness.sent(&["Left click x1 at 1040,1010"]);
}

#[test]
fn the_pointer_is_the_last_rung_and_never_lands_on_something_else() {
    let harness = Harness::new(
        r#"
        window "W"
          checkbox "Plain" inert at=10,10,20,20
          checkbox "Covered" inert at=10,50,20,20
          button "Banner" at=0,40,800,40
          checkbox "Away" inert offscreen at=10,900,20,20
          checkbox "Nowhere" inert
          listbox
            option "Row" inert at=0,100,80,20
              button "Delete" at=30,100,20,20
    "#,
    );
    let names = ["Plain", "Covered", "Away", "Nowhere", "Row"];
    assert_snapshot!(names.map(|name| harness.click(&format!("{name:?}"))).join("\n"), @r#"
    changed: clicked checkbox "Plain" [e1] (used the pointer, as it has no action of its own)
    ~ checkbox "Plain" checked [e1]
    error occluded: button "Banner" [e3] lies over checkbox "Covered" [e2]
    next: move or close what is in the way
    error occluded: checkbox "Away" [e4] is scrolled out of view
    next: scroll to it first
    error unsupported: the app does not say for certain where checkbox "Nowhere" [e5] is
    next: use keys
    verified: option "Row" selected [e7] (used the pointer, as the app has no sure way to select it)
    "#);
    assert!(harness.click("window").starts_with("error invalid_argument"));
    let double = Click { button: Button::Right, count: 2, ..Click::default() };
    _ = harness.call().click(&at("button \"Banner\""), Some(&double), &harness.options).unwrap();
    harness.sent(&[
        "Left click x1 at 1020,1020",
        "Left click x1 at 1020,1110",
        "Right click x2 at 1400,1060",
    ]);
}

#[test]
fn typing_is_read_back_and_a_password_is_never_echoed() {
    let harness = Harness::new(FORM);
    let type_into = |name: &str, typed| {
        text(harness.call().type_text(
            &at(name),
            typed,
            Typing::Keys(Duration::ZERO),
            &harness.options,
        ))
    };
    let spelt =
        || text(harness.call().key(&at("[password]"), "h u n t", Duration::ZERO, &harness.options));
    let replies = [
        type_into("'Name'", "er"),
        type_into("'Serial'", "x"),
        type_into("[password]", "hunter2"),
        spelt(),
    ];
    assert_snapshot!(replies.join("\n"), @r#"
    verified: textbox "Name" = "older" focused [e1]
    error read_only: textbox "Serial" [e3] is read-only
    next: pick a control that can be edited
    sent: typed 7 characters into textbox "Password" [e4], which cannot be read back
    sent: pressed 4 keys in textbox "Password" [e4], which cannot be read back
    "#);
}

#[test]
fn keys_go_to_a_named_window_and_never_to_a_guess() {
    let harness =
        Harness::new("window \"One\"\nwindow \"Two\"\nwindow \"Game\" app=game pid=2 notree");
    let key = |place: &TargetSpec| {
        text(harness.call().key(place, "Enter", Duration::ZERO, &harness.options))
    };
    assert_snapshot!(key(&TargetSpec::default()), @r#"
    error ambiguous: the app has several windows that could be meant
    match: window "One" [w1]
    match: window "Two" [w2]
    next: give window as a title or a ref
    "#);
    harness.sent(&[]);
    assert_snapshot!(key(&window("game")), @r#"sent: pressed Enter in window "Game" [w3], which cannot be read back (no pixel has changed yet)"#);
    harness.sent(&["press [] Enter"]);
}

#[test]
fn keys_for_a_named_window_do_not_go_to_its_dialog() {
    let harness = Harness::new("window \"Notes\"\ndialog \"Find\"");
    let key =
        |name| text(harness.call().key(&window(name), "F5", Duration::ZERO, &harness.options));
    assert!(key("Find").contains("in dialog \"Find\""));
    assert!(key("app").contains("in dialog \"Find\""));
    assert!(key("w1").contains("in window \"Notes\""));
    harness.fake.replace("\"Find\"", "\"Find\" modal");
    assert!(key("w1").starts_with("error blocked"));
}

#[test]
fn an_action_waits_for_its_target_to_be_usable() {
    let mut harness = Harness::new("window \"W\"\n  checkbox \"Late\" disabled");
    harness.options.timeout = Some(Duration::from_secs(30));
    let reads = std::sync::atomic::AtomicUsize::new(0);
    harness.fake.before_each_read(move |fake| {
        if reads.fetch_add(1, std::sync::atomic::Ordering::Relaxed) == 3 {
            fake.replace(" disabled", "");
        }
    });
    assert_snapshot!(harness.set("checkbox", "true"), @r#"verified: checkbox "Late" checked [e1]"#);
}

#[test]
fn an_unanswered_action_is_in_doubt_and_is_not_sent_again() {
    let harness = Harness::new(
        "window \"W\"\n  button \"Pay\" at=0,0,50,20\nwindow \"Other\" app=other pid=2",
    );
    harness.fake.on("Pay", |fake| fake.freeze(1));
    assert_snapshot!([harness.click("button"), harness.click("button"), text(harness.call().apps())].join("\n"), @r#"
    error in_doubt: the action was sent, but the app has not answered
    next: do not repeat it: read the window to see whether it took effect
    error not_responding: app=app pid=1 does not answer
    next: wait for the app, then try again
    app app pid=1 toolkit=fake not responding
      window "W"
    app other pid=2 toolkit=fake
      window "Other" [w2] at=1000,1000,800,600
    display fake at=0,0,4000,3000
    pointer at=0,0
    "#);
    harness.sent(&["Activate Pay"]);
}

#[test]
fn a_near_number_is_not_taken_for_the_one_wanted() {
    let harness = Harness::new("window\n spinbutton = \"99.123451\"");
    assert!(harness.set("spinbutton", "99.123452").starts_with("error mismatch"));
    harness.sent(&["Focus ", "SetNumber(99.123452) "]);
}

#[test]
fn keys_that_a_field_rejects_are_not_verified() {
    let harness = Harness::new("window\n textbox \"Price\" = \"1.5\"");
    harness.fake.on("Price", |fake| fake.put("Price", "1.5"));
    let reply = harness.call().type_text(
        &at("textbox"),
        "0",
        Typing::Keys(Duration::ZERO),
        &harness.options,
    );
    assert!(text(reply).starts_with("error mismatch"));
}

#[test]
fn a_dialog_in_another_windows_page_draws_no_keys() {
    let harness = Harness::new("window \"A\"\n document\n  dialog \"Cookies\" modal\nwindow \"B\"");
    let reply =
        text(harness.call().key(&window("B"), "Tab s e c", Duration::ZERO, &harness.options));
    assert!(reply.contains("pressed 4 keys in window \"B\""), "{reply}");
}

#[test]
fn a_typed_password_is_left_by_a_key_that_cannot_overtake_it() {
    let harness = Harness::new("window\n textbox \"Key\" password inert\n button \"OK\" focusable");
    harness.set("textbox", "hunter2");
    let log = harness.fake.log();
    let typed = log.iter().position(|entry| entry == "type hunter2").unwrap();
    assert_eq!(log.get(typed + 1).map(String::as_str), Some("press [] Tab"), "{log:?}");
}
