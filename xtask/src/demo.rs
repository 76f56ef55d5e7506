//! `cargo xtask demo`: shows an agent's side of a short job over MCP.

use a11y_tests::{Mcp, TestDesktop};
use anyhow::{Result, ensure};
use serde_json::json;
use xshell::{Shell, cmd};

use crate::setup;

pub(crate) fn run(shell: &Shell) -> Result<()> {
    setup::packages(shell, &[setup::DESKTOP, &["gnome-calculator"]])?;
    cmd!(shell, "cargo build --locked -p mcp-server").run()?;
    println!("Starting GNOME Calculator and a11y-mcp on a private desktop.");
    let desk = TestDesktop::start();
    let _calculator = desk.app("gnome-calculator", &[]);
    let mut mcp = Mcp::start(&mut desk.command(setup::target(shell).join("debug/a11y-mcp")));
    let steps =
        ["×", "6", "="].map(|key| json!({"tool": "click", "target": format!("button \"{key}\"")}));
    let mut last = String::new();
    for (tool, arguments) in [
        ("wait", json!({"target": "button \"=\"", "window": "calculator", "timeout_ms": 60_000})),
        ("tree", json!({})),
        ("click", json!({"target": "button \"7\""})),
        ("run", json!({"steps": steps})),
        ("find", json!({"selector": "button \"Undu\""})),
        ("read", json!({"target": "textbox[editable]"})),
    ] {
        println!("\n> {tool} {arguments}");
        let reply = mcp.call(tool, arguments);
        println!("{}\n({} ms)", reply.text, reply.took.as_millis());
        ensure!(!reply.is_error, "the demo failed");
        last = reply.text;
    }
    ensure!(last.contains("= \"42\""), "the calculator does not show 42");
    Ok(())
}
