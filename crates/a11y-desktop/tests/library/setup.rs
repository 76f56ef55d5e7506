//! Settings, confirmation, cancellation and secrets.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use a11y_desktop::{CancelToken, Code, Desktop, Until, Verdict, expect};
use a11y_fake::Fake;

use crate::{INVOICES, connect_with, fails};

#[test]
fn settings_apply_over_the_config_file_and_a_wrong_one_is_refused_at_once() {
    let folder = tempfile::tempdir().unwrap();
    let config = folder.path().join("config.toml");
    std::fs::write(&config, "read_only = true\ndry_run = true").unwrap();
    let click = |builder| {
        let (fake, desktop) = connect_with(builder, INVOICES);
        let result = desktop.window("pid:1").locator("checkbox").click();
        assert_eq!(fake.log(), [""; 0]);
        result
    };
    let builder = || Desktop::builder().config(&config);
    fails(click(builder()), Code::Denied, &["read-only"]);
    assert_eq!(click(builder().read_only(false)).unwrap().verdict, Verdict::DryRun);
    fails(click(Desktop::builder().allow_titles(["Invoices, archived"])), Code::Denied, &[]);
    let wrong = Desktop::builder().deny_keys(["Ctrl+Nope"]).build_on(Fake::default().backends());
    fails(wrong, Code::InvalidArgument, &["deny_keys"]);
}

#[test]
fn the_callback_is_asked_before_anything_is_sent_and_its_no_stands() {
    let questions = Arc::new(Mutex::new(Vec::new()));
    let asked = questions.clone();
    let (fake, desktop) = connect_with(
        Desktop::builder().on_confirm(move |question| {
            let mut asked = asked.lock().unwrap();
            asked.push(question.to_owned());
            asked.len() == 1
        }),
        INVOICES,
    );
    let delete = desktop.window("pid:1").locator("'Delete all'");
    delete.click().unwrap();
    assert_eq!(fake.log().len(), 1);
    fails(delete.click(), Code::Denied, &["the answer was no"]);
    fails(delete.confirm().click(), Code::Denied, &[]);
    assert_eq!(fake.log(), [""; 0]);
    assert!(questions.lock().unwrap().iter().all(|question| question.contains("Delete all")));
}

#[test]
fn with_no_callback_an_action_must_be_marked_as_confirmed() {
    let delete =
        |builder| connect_with(builder, INVOICES).1.window("pid:1").locator("'Delete all'");
    fails(delete(Desktop::builder()).click(), Code::ConfirmationRequired, &[]);
    delete(Desktop::builder()).confirm().click().unwrap();
    delete(Desktop::builder().confirm_all()).click().unwrap();
    fails(
        delete(Desktop::builder().confirm_all().confirm_by_human()).click(),
        Code::ConfirmationRequired,
        &[],
    );
}

#[test]
fn a_token_stops_its_own_calls_and_no_others() {
    let (fake, desktop) = connect_with(Desktop::builder(), INVOICES);
    let token = CancelToken::new();
    let app = desktop.cancelled_by(&token).window("pid:1").timeout(Duration::from_secs(500));
    let canceller = token.clone();
    fake.after_each_read(move |_| canceller.cancel());
    fails(app.locator("dialog").wait(Until::Present), Code::Timeout, &["cancelled"]);
    fails(expect(&app.locator("dialog")).to_be_visible(), Code::Timeout, &["cancelled"]);
    assert!(!fails(app.locator("checkbox").click(), Code::Timeout, &["cancelled"]).was_sent());
    assert!(fake.elapsed() < Duration::from_secs(1) && fake.log().is_empty());
    desktop.window("pid:1").locator("checkbox").click().unwrap();
}

#[test]
fn a_password_that_was_entered_shows_in_no_result_and_no_error() {
    let (fake, desktop) = connect_with(Desktop::builder().confirm_all(), INVOICES);
    let app = desktop.window("pid:1");
    app.locator("'Key'").set("hunter22").unwrap();
    fake.on("Paid only", |fake| fake.replace("INV-2", "was hunter22"));
    let malformed = "[value=\"hunter22\"";
    let texts = [
        format!("{:?}", app.locator("checkbox").click().unwrap()),
        format!("{:?}", app.snapshot().unwrap()),
        format!("{:?}", app.locator("table").table().unwrap()),
        format!("{:?}", expect(&app.locator("table")).to_have_text("hunter22!")),
        format!("{:?}", app.locator(malformed).click()),
        format!("{:?}", app.locator("button").expect(malformed).click()),
        format!("{:?}", app.locator("table").scroll_to(malformed)),
        format!("{:?}", app.locator("table").set_cells("hunter22!", "1")),
        format!("{:?}", app.menu("\"hunter22")),
        format!("{:?}", app.camera().annotate(malformed).screenshot()),
    ];
    for text in texts {
        assert!(text.contains("••••") && !text.contains("hunter22"), "{text}");
    }
    expect(&app).to_have_outline(&app.snapshot().unwrap().outline).unwrap();
}
