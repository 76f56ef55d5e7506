//! The library on the fake back end.

#![allow(clippy::unwrap_used)]

mod actions;
mod assertions;
mod flows;
mod locators;
mod setup;
mod trees;

use std::fmt::Debug;

use a11y_desktop::{Builder, Code, Desktop, Error, Result, Window};
use a11y_fake::Fake;

const INVOICES: &str = r#"
    window "Invoices"
      textbox "Customer" = "Ada" id=customer
      textbox "Key" password
      checkbox "Paid only" id=paid
      text "3  invoices" id=status
      button "Delete all" id=delete
      table "Open"
        | Number | Note | Action |
        | INV-1 | overdue | button "Pay" id=pay1 | id=row1
        | INV-2 | say, (hi) | button "Pay" id=pay2 | id=row2
        | INV-3 | Overdue | button "Pay" id=pay3 | id=row3
"#;

/// A window with a table of which only two rows are read unless others are asked for.
fn with_large_table(rows: usize) -> String {
    let rows: String =
        (1..=rows).map(|number| format!("    | No. {number} | {} |\n", 2 * number)).collect();
    format!(
        "window \"Ledger\"\n  button \"Add\"\n  table \"Small\"\n    | A |\n    | x |\n  table \"Large\" lazy\n    | Name | Sum |\n{rows}"
    )
}

fn connect_with(builder: Builder, outline: &str) -> (Fake, Desktop) {
    let fake = Fake::new(outline);
    let desktop = builder.build_on(fake.backends()).unwrap();
    (fake, desktop)
}

fn connect(outline: &str) -> (Fake, Window) {
    let (fake, desktop) = connect_with(Desktop::builder(), outline);
    (fake, desktop.window("pid:1"))
}

/// Asserts that the call fails with `code`, and that the error's text has each of `parts`.
#[track_caller]
fn fails<T: Debug>(result: Result<T>, code: Code, parts: &[&str]) -> Error {
    let error = result.unwrap_err();
    let text = error.to_string();
    assert!(error.code() == code && parts.iter().all(|part| text.contains(part)), "{text}");
    error
}
