//! Works out a sum in GNOME Calculator by pressing its buttons.
//!
//! Run it with `cargo run --example calculator`. It starts a calculator of its own, and ends it.

#![allow(clippy::print_stdout)]

use std::process::{Command, Stdio};
use std::time::Duration;

use a11y_desktop::{Desktop, Until, Window, quote};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut app = Command::new("gnome-calculator").stderr(Stdio::null()).spawn()?;
    let sum = add(&Desktop::new().window(format!("pid:{}", app.id())));
    app.kill()?;
    println!("12 + 30 = {}", sum?);
    Ok(())
}

fn add(calculator: &Window) -> a11y_desktop::Result<String> {
    calculator.locator(r#"button "=""#).timeout(Duration::from_secs(60)).wait(Until::Enabled)?;
    for key in ["1", "2", "+", "3", "0", "="] {
        println!("{}", calculator.locator(format!("button {}", quote(key))).click()?);
    }
    Ok(calculator.locator("textbox[editable]").read()?.text.unwrap_or_default())
}
