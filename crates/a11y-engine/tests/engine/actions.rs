use std::time::Duration;

use a11y_core::backend::{Button, Click};
use a11y_engine::Place;
use insta::assert_snapshot;

use crate::{Bench, at, text, window};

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
    let bench = Bench::new(FORM);
    let values = [("Name", "Zoë"), ("Web", "new"), ("Password", "hunter2"), ("Age", "42"), ("News", "on"), ("News", "true"), ("Size", "l"), ("Country", "chile"), ("Fruit", "Pear")];
    assert_snapshot!(values.map(|(name, value)| bench.set(&format!("{name:?}"), value)).join("\n"), @"");
    assert_snapshot!(bench.fake.log().join("\n"), @"");
}

#[test]
fn a_refusal_sends_nothing() {
    let bench = Bench::new(FORM);
    let values = [("Serial", "x"), ("Age", "101"), ("Age", "1,5"), ("News", "maybe"), ("S", "false"), ("Country", "Mars"), ("Country", "Atlantis"), ("Name", "a\nb"), ("Password", "a\0b"), ("Delete", "x"), ("Form", "L")];
    assert_snapshot!(values.map(|(name, value)| bench.set(&format!("{name:?}"), value)).join("\n"), @"");
    bench.sent(&[]);
}

#[test]
fn the_same_number_in_another_format_counts_but_other_text_does_not() {
    for (wanted, kept, verdict) in [
        ("42", "42.00", "verified"),
        ("ABCDEF", "ABCD", "error mismatch"),
        ("007", "7", "error mismatch"),
        ("12345678901234567891", "12345678901234567890", "error mismatch"),
    ] {
        let bench = Bench::new(FORM);
        bench.fake.on("Name", move |fake| fake.put("Name", kept));
        let reply = bench.set(r#""Name""#, wanted);
        assert!(reply.starts_with(verdict) && reply.contains(kept), "{reply}");
    }
}

#[test]
fn a_modal_dialog_comes_first_and_blocks_the_rest() {
    let bench = Bench::new(r#"
        window "Main"
          button "OK" id=main-ok
          button "Save"
        dialog "Sure?" modal
          button "OK" id=dialog-ok
    "#);
    assert_snapshot!([bench.tree(), bench.click(r#""Save""#), bench.click(r#""Oko""#)].join("\n"), @"");
    bench.click(r#"button "OK""#);
    bench.sent(&["Activate dialog-ok"]);
}

#[test]
fn like_elements_are_told_apart_and_none_is_picked() {
    let bench = Bench::new(r#"
        window "W"
          group "Billing"
            button "Edit"
          table
            | No | Do |
            | INV-1 | button "Edit" |
          button "Edit"
    "#);
    assert_snapshot!(bench.click(r#"button "Edit""#), @"");
    bench.sent(&[]);
}

#[test]
fn the_pointer_is_the_last_rung_and_never_lands_on_something_else() {
    let bench = Bench::new(r#"
        window "W"
          checkbox "Plain" inert at=10,10,20,20
          checkbox "Covered" inert at=10,50,20,20
          button "Banner" at=0,40,800,40
          checkbox "Away" inert offscreen at=10,900,20,20
          checkbox "Nowhere" inert
          listbox
            option "Row" inert at=0,100,80,20
              button "Delete" at=30,100,20,20
    "#);
    let names = ["Plain", "Covered", "Away", "Nowhere", "Row"];
    assert_snapshot!(names.map(|name| bench.click(&format!("{name:?}"))).join("\n"), @"");
    let double = Click { button: Button::Right, count: 2, ..Click::default() };
    _ = bench.call().click(&at("button \"Banner\""), Some(&double), &bench.options).unwrap();
    bench.sent(&["Left click x1 at 1020,1020", "Left click x1 at 1020,1110", "Right click x2 at 1400,1060"]);
}

#[test]
fn typing_is_read_back_and_a_password_is_never_echoed() {
    let bench = Bench::new(FORM);
    let type_into = |name: &str, typed| text(bench.call().type_text(&at(name), typed, Duration::ZERO, &bench.options));
    let spelt = || text(bench.call().key(&at("[password]"), "h u n t", Duration::ZERO, &bench.options));
    let replies = [type_into("'Name'", "er"), type_into("'Serial'", "x"), type_into("[password]", "hunter2"), spelt()];
    assert_snapshot!(replies.join("\n"), @"");
}

#[test]
fn keys_go_to_a_named_window_and_never_to_a_guess() {
    let bench = Bench::new("window \"One\"\nwindow \"Two\"\nwindow \"Game\" app=game pid=2 notree");
    let key = |place: &Place| text(bench.call().key(place, "Enter", Duration::ZERO, &bench.options));
    assert_snapshot!(key(&Place::default()), @"");
    bench.sent(&[]);
    assert_snapshot!(key(&window("game")), @"");
    bench.sent(&["press [] Enter"]);
}

#[test]
fn an_action_waits_for_its_target_to_be_usable() {
    let mut bench = Bench::new("window \"W\"\n  checkbox \"Late\" disabled");
    bench.options.timeout = Some(Duration::from_secs(30));
    let reads = std::sync::atomic::AtomicUsize::new(0);
    bench.fake.before_each_read(move |fake| {
        if reads.fetch_add(1, std::sync::atomic::Ordering::Relaxed) == 3 {
            fake.replace(" disabled", "");
        }
    });
    assert_snapshot!(bench.set("checkbox", "true"), @"");
}

#[test]
fn an_unanswered_action_is_in_doubt_and_is_not_sent_again() {
    let bench = Bench::new("window \"W\"\n  button \"Pay\" at=0,0,50,20\nwindow \"Other\" app=other pid=2");
    bench.fake.on("Pay", |fake| fake.freeze(1));
    assert_snapshot!([bench.click("button"), bench.click("button"), text(bench.call().apps())].join("\n"), @"");
    bench.sent(&["Activate Pay"]);
}
