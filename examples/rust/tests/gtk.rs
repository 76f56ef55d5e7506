#![cfg(target_os = "linux")]

use a11y_desktop::{Desktop, Launch, expect};

const APP: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../gtk/expenses.py");

#[test]
fn an_expense_is_saved() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let saved = folder.path().join("expenses.tsv");
    let desktop = Desktop::builder().private().confirm_all().build()?;
    let app = desktop.launch(Launch::new(APP).arg(&saved))?;
    app.locator("textbox 'Description'").set("Taxi")?;
    app.locator("spinbutton 'Amount'").set(12.5)?;
    app.locator("combobox 'Category'").set("Travel")?;
    app.locator("button 'Add'").click()?;
    app.locator("button 'Save'").click()?;
    expect(&app.locator("text 'Saved'")).to_be_visible()?;
    assert_eq!(std::fs::read_to_string(saved)?, "Taxi\t12.50\tTravel\tno\n");
    Ok(())
}
