//! Assertions that retry.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use a11y_desktop::{Code, Expectation, Result, State, Text, expect};

use crate::{INVOICES, connect, fails, with_large_table};

type Check = fn(Expectation) -> Result<()>;

#[test]
fn what_is_true_passes_and_its_negation_fails_with_what_was_seen() {
    let (_fake, app) = connect(INVOICES);
    let cases: [(&str, Check, &str); 11] = [
        ("checkbox", |it| it.to_be_visible(), r#"checkbox "Paid only""#),
        ("link", |it| it.to_be_hidden(), "nothing matches"),
        ("checkbox", |it| it.to_be(State::Unchecked), "unchecked"),
        ("'Customer'", |it| it.to_have_value("Ada"), r#"= "Ada""#),
        ("'Customer'", |it| it.to_have_value(Text::regex("^a.a$").ignore_case()), r#"= "Ada""#),
        ("checkbox", |it| it.to_have_name(Text::containing("Paid")), "Paid only"),
        ("text", |it| it.to_have_text("3 invoices"), "3  invoices"),
        ("row:has('INV-1')", |it| it.to_have_text("INV-1 overdue Pay"), "INV-1 overdue Pay"),
        ("table", |it| it.to_contain_text("INV-3"), "INV-2"),
        ("button 'Pay'", |it| it.to_have_count(3), "it has 3 matches"),
        ("table", |it| it.to_match_outline("| INV-1 |\n| INV-3 | * |"), "matches it"),
    ];
    for (selector, check, seen) in cases {
        let locator = app.locator(selector);
        check(expect(&locator)).unwrap();
        let error = fails(check(expect(&locator).not()), Code::AssertionFailed, &[selector, seen]);
        assert!(!error.was_sent());
    }
    expect(&app).to_have_name("Invoices").unwrap();
    expect(&app).to_contain_text("Customer").unwrap();
    fails(expect(&app.locator("'Customer'")).to_have_value("Ada "), Code::AssertionFailed, &[]);
    fails(expect(&app.locator("button")).to_be(State::Enabled), Code::Ambiguous, &[]);
    fails(expect(&app).to_have_text(Text::regex("(")), Code::InvalidArgument, &["unclosed"]);
}

#[test]
fn what_cannot_be_told_passes_in_neither_direction() {
    let (_fake, form) = connect(INVOICES);
    let (_fake, ledger) = connect(&with_large_table(40));
    let cases: [(_, Check); 8] = [
        (form.locator("'Key'"), |it| it.to_have_value("")),
        (form.locator("'Key'"), |it| it.to_have_text("")),
        (form.locator("text"), |it| it.to_be(State::Checked)),
        (form.locator("'Delete all'"), |it| it.to_have_value("x")),
        (form.locator("slider"), |it| it.to_have_value("x")),
        (ledger.locator("'Large'"), |it| it.to_contain_text("No. 30")),
        (ledger.locator("'Large'"), |it| it.to_match_outline("| No. 30 |")),
        (ledger.locator("cell 'No. 30'"), |it| it.to_have_count(0)),
    ];
    for (locator, check) in cases {
        fails(check(expect(&locator)), Code::AssertionFailed, &[]);
        fails(check(expect(&locator).not()), Code::AssertionFailed, &[]);
    }
    fails(
        expect(&ledger.locator("cell 'No. 30'")).to_be_hidden(),
        Code::AssertionFailed,
        &["out of view"],
    );
}

#[test]
fn an_element_of_an_app_that_is_not_there_is_not_hidden() {
    let (fake, app) = connect(INVOICES);
    fake.show("");
    fails(expect(&app.locator("dialog")).to_be_hidden(), Code::AssertionFailed, &[]);
    fails(expect(&app.locator("dialog")).to_have_count(0), Code::AssertionFailed, &[]);
    expect(&app).to_be_hidden().unwrap();
}

#[test]
fn it_reads_again_until_its_timeout() {
    let (fake, app) = connect(INVOICES);
    let customer = app.locator("'Customer'");
    fails(
        expect(&customer).timeout(Duration::from_secs(20)).to_have_value("Bob"),
        Code::AssertionFailed,
        &["after 20000 ms"],
    );
    assert_eq!(fake.elapsed().as_secs(), 20);
    let reads = AtomicUsize::new(0);
    fake.before_each_read(move |fake| {
        if reads.fetch_add(1, Ordering::Relaxed) == 3 {
            fake.replace(r#"= "Ada""#, r#"= "Bob""#);
        }
    });
    expect(&customer).to_have_value("Bob").unwrap();
}

#[test]
fn a_drop_down_that_hides_its_value_is_probed() {
    let (_fake, app) = connect("window\n  combobox \"Mode\" = \"Dark\" probed");
    expect(&app.locator("combobox")).to_have_value("Dark").unwrap();
}

#[test]
fn a_whole_outline_has_no_refs_or_focus_and_notices_any_difference() {
    let long = "x".repeat(900);
    let (fake, app) =
        connect(&format!("window \"W\"\n  textbox \"A\" = \"{long}1\" focused\n  button \"B\""));
    let saved = app.snapshot().unwrap().outline;
    assert_eq!(saved, format!("window \"W\"\n  textbox \"A\" = \"{long}1\"\n  button \"B\""));
    let as_saved_on_windows = format!("\u{feff}{}\r\n\r\n", saved.replace('\n', " \r\n"));
    let as_in_a_program = format!("\n    {}\n    ", saved.replace('\n', "\n    "));
    for outline in [&saved, &as_saved_on_windows, &as_in_a_program] {
        expect(&app).to_have_outline(outline).unwrap();
    }
    fake.replace("x1", "x2");
    fails(expect(&app).to_have_outline(&saved), Code::AssertionFailed, &["from line 2", "x2"]);
    fake.replace("x2\" focused", "x1\"\n  link \"New\"");
    let error = fails(expect(&app).to_have_outline(&saved), Code::AssertionFailed, &[]);
    assert_eq!(error.seen(), [r#"+   link "New""#]);
}
