//! Actions, and what they give back.

use std::time::Duration;

use a11y_desktop::{
    Button, Change, Click, Code, EventKind, Modifier, Role, Span, State, Until, Verdict, expect,
};

use crate::{INVOICES, connect, fails};

#[test]
fn an_action_gives_every_change_as_data_whatever_its_lines_leave_out() {
    let (fake, app) = connect(INVOICES);
    let added: String =
        (0..600).map(|number| format!("      link \"A new link, number {number}\"\n")).collect();
    fake.on("Paid only", move |fake| {
        fake.replace("3  invoices", "none");
        fake.replace("      button \"Delete all\" id=delete\n", &added);
    });
    let outcome = app.locator("checkbox").set(true).unwrap();
    assert!(outcome.changes.len() < 600);
    let count = |role| outcome.diff.iter().filter(|change| change.element().role() == role).count();
    assert_eq!(count(Role::Link), 600);
    let others = outcome.diff.iter().filter_map(|change| match change {
        Change::Removed { element } => Some(format!("{} went", element.name)),
        Change::Modified { before, element } if element.role() == Role::Checkbox => {
            Some(format!("{} to {}", before.is(State::Checked), element.is(State::Checked)))
        }
        Change::Modified { before, element } => {
            Some(format!("{} to {}", before.name, element.name))
        }
        _ => None,
    });
    let mut others: Vec<_> = others.collect();
    others.sort();
    assert_eq!(others, ["3  invoices to none", "Delete all went", "false to true"]);
}

#[test]
fn an_event_has_its_change_as_data() {
    let (fake, app) = connect(INVOICES);
    let events = app.events(&[EventKind::Value]).unwrap();
    fake.replace(r#"= "Ada""#, r#"= "Bob""#);
    let event = loop {
        if let Some(event) = events.poll(Duration::from_secs(1)).unwrap().events.pop() {
            break event;
        }
    };
    let Some(Change::Modified { before, element }) = event.diff else { panic!("{event:?}") };
    assert_eq!([before.value.unwrap(), element.value.unwrap()], ["Ada", "Bob"]);
}

#[test]
fn options_reach_the_app_and_shape_the_reply() {
    let (fake, app) = connect("window\n  checkbox \"A\" at=0,0,20,20\n  text \"old\"");
    fake.on("A", |fake| fake.replace("old", "new"));
    let outcome = app.locator("checkbox").quiet().with_screenshot().set(true).unwrap();
    assert!(
        outcome.verdict == Verdict::Verified
            && outcome.changes.is_empty()
            && outcome.diff.is_empty()
    );
    assert!(outcome.screenshot.unwrap().bytes.starts_with(b"\x89PNG"));
    fake.log();
    let click = Click { button: Button::Middle, count: 3, modifiers: vec![Modifier::Shift] };
    fake.on("A", |_| {});
    _ = app.locator("checkbox").click_with(click).unwrap();
    assert!(fake.log().iter().any(|line| line.starts_with("Middle click x3 ")));
}

#[test]
fn ranges_count_from_one_and_a_value_cannot_spill_into_another_cell() {
    let spans = [
        Span::cell(7, 2),
        Span::cells(1..=20, 26..=27),
        (3..=40).into(),
        (3..).into(),
        "B:B".into(),
    ];
    assert_eq!(spans.map(|span| span.to_string()), ["B7", "Z1:AA20", "3:40", "3:", "B:B"]);
    let (fake, app) = connect(INVOICES);
    let table = app.locator("table");
    assert_eq!(table.read_range(Span::cell(2, 1)).unwrap().to_string().matches("INV-2").count(), 1);
    for span in [Span::cell(0, 1), Span::cell(1, 0), (0..=3).into()] {
        fails(table.read_range(span), Code::InvalidArgument, &["is not a range"]);
    }
    fails(table.set_rows("A1", [["a"], ["b\tc"]]), Code::InvalidArgument, &["row 2"]);
    assert_eq!(fake.log(), [""; 0]);
}

#[test]
fn every_call_waits_for_its_target_as_long_as_it_is_told_to() {
    let (fake, app) = connect(INVOICES);
    let folder = tempfile::tempdir().unwrap();
    for seconds in [0, 45] {
        let missing = app.clone().timeout(Duration::from_secs(seconds)).locator("slider");
        let calls: [(&str, &dyn Fn() -> bool); 11] = [
            ("click", &|| missing.click().is_err()),
            ("read", &|| missing.read().is_err()),
            ("tree", &|| missing.tree().is_err()),
            ("snapshot", &|| missing.snapshot().is_err()),
            ("table", &|| missing.table().is_err()),
            ("wait", &|| missing.wait(Until::Present).is_err()),
            ("expect", &|| expect(&missing).to_be_visible().is_err()),
            ("screenshot", &|| missing.camera().screenshot().is_err()),
            ("save", &|| missing.camera().save(folder.path().join("a.png")).is_err()),
            ("ocr", &|| missing.camera().ocr().is_err()),
            ("drag", &|| missing.drag_by(1, 1).is_err()),
        ];
        for (name, fails) in calls {
            let start = fake.elapsed();
            assert!(fails(), "{name}");
            assert_eq!((fake.elapsed() - start).as_secs(), seconds, "{name}");
        }
    }
    fails(
        app.timeout(Duration::MAX).locator("checkbox").camera().ocr(),
        Code::InvalidArgument,
        &["at most"],
    );
}

#[test]
fn an_error_says_whether_anything_was_sent() {
    let (fake, app) = connect(INVOICES);
    assert!(!fails(app.locator("slider").click(), Code::NotFound, &[]).was_sent());
    assert!(fails(app.locator("checkbox").expect("dialog").click(), Code::Timeout, &[]).was_sent());
    assert_eq!(fake.log().len(), 1);
}
