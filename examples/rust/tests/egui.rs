#![cfg(target_os = "linux")]

use a11y_desktop::{Desktop, Launch, expect};

const APP: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../egui/target/debug/expenses");

#[test]
fn enter_adds_an_expense() -> a11y_desktop::Result<()> {
    let desktop = Desktop::builder().private().build()?;
    let app = desktop.launch(Launch::new(APP))?;
    app.locator("spinbutton 'Amount'").set(3.2)?;
    let description = app.locator("textbox 'Description'");
    description.type_text("Tea")?;
    app.key("Enter")?;
    expect(&description).to_have_value("")?;
    expect(&app.locator("text 'Total: 3.20'")).to_be_visible()
}
