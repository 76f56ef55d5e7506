#![cfg(target_os = "linux")]

use a11y_desktop::{Desktop, Launch, expect};

const APP: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../qt/expenses.py");

#[test]
fn an_expense_is_removed() -> a11y_desktop::Result<()> {
    let desktop = Desktop::builder().private().confirm_all().build()?;
    let app = desktop.launch(Launch::new(APP))?;
    for description in ["Lunch", "Stamps"] {
        app.locator("textbox 'Description'").set(description)?;
        app.locator("button 'Add'").click()?;
    }
    let remove = app.locator("button[name^=Remove]");
    expect(&remove).to_have_count(2)?;
    remove.first().click()?;
    expect(&remove).to_have_name("Remove Stamps")
}
