//! `cargo xtask film`: makes the README's GIF by having the server record its own work.

use std::time::Duration;

use a11y_tests::{Mcp, TestDesktop, Toolkit, root};
use anyhow::{Result, ensure};
use serde_json::json;
use xshell::{Shell, cmd};

use crate::setup;

/// The pause between steps, so that a viewer can follow them.
const STEP_DELAY: Duration = Duration::from_millis(800);

pub(crate) fn run(shell: &Shell) -> Result<()> {
    setup::packages(
        shell,
        &[setup::DESKTOP, &["python3-gi", "gir1.2-gtk-3.0", "librsvg2-common"]],
    )?;
    cmd!(shell, "cargo build --locked -p mcp-server").run()?;
    let desk = TestDesktop::start();
    let _form = desk.form(Toolkit::Gtk3);
    let mut mcp =
        Mcp::start(desk.command(setup::target(shell).join("debug/a11y-mcp")).arg("--cursor"));
    let path = root().join("docs/demo.gif");
    for (tool, arguments) in [
        ("wait", json!({"until": "idle", "window": "contacts"})),
        (
            "record",
            json!({"action": "start", "path": path, "window": "contacts", "overwrite": true}),
        ),
        ("set", json!({"target": "textbox 'Full name'", "value": "Zoë Ångström"})),
        ("type", json!({"target": "'City'", "text": "Bergen", "delay_ms": 70})),
        ("set", json!({"target": "checkbox 'Subscribe'", "value": true})),
        ("set", json!({"target": "slider", "value": 70})),
        ("set", json!({"target": "combobox 'Country'", "value": "Norway"})),
        ("click", json!({"target": "button 'Ask'"})),
        ("click", json!({"target": "button 'Replace'"})),
        ("click", json!({"target": "button 'Save'"})),
        ("wait", json!({"until": "idle"})),
        ("record", json!({"action": "stop"})),
    ] {
        let reply = mcp.call(tool, arguments);
        println!("{}", reply.text);
        ensure!(!reply.is_error, "the film failed");
        std::thread::sleep(STEP_DELAY);
    }
    Ok(())
}
