//! A real panel with its tray, and a real notification daemon.

use a11y_tests::{App, Mcp, TestDesktop, Toolkit};
use serde_json::json;

fn wait_for(mcp: &mut Mcp, window: &str, target: &str) {
    mcp.call("wait", json!({"window": window, "target": target, "timeout_ms": 60_000}))
        .starts("present");
}

#[test]
fn a_panel_its_plug_ins_and_its_tray_are_operated() {
    let desk = TestDesktop::start();
    let mut mcp = desk.mcp();
    // Xfce 4.20 no longer has the plug-in in its default layout.
    let layout = std::fs::read_to_string("/etc/xdg/xfce4/panel/default.xml").unwrap();
    if !layout.contains("notification-plugin") {
        let layout = layout.replace(r#"value="actions""#, r#"value="notification-plugin""#);
        desk.write(".config/xfce4/panel/default.xml", &layout);
    }
    // Occasionally the panel starts without attaching a plug-in's tree to its own, and never
    // recovers, so retry.
    let _panel = (0..10)
        .find_map(|_| {
            let panel =
                App::start(desk.command("xfce4-panel").env("XFCE_PANEL_MIGRATE_DEFAULT", "1"));
            wait_for(&mut mcp, "shell:panel", "button 'Applications'");
            let joined =
                mcp.call("wait", json!({"target": "button 'Notifications'", "timeout_ms": 5000}));
            (!joined.is_error).then_some(panel)
        })
        .expect("the plug-in never showed");
    let form = desk.form(Toolkit::Gtk3);
    wait_for(&mut mcp, "shell:panel", "button 'Contact'[checked]");
    mcp.click("button 'Contact'").starts("changed: ");
    let state = desk.command("xprop").args(["-name", "Contact", "WM_STATE"]).output().unwrap();
    assert!(String::from_utf8_lossy(&state.stdout).contains("Iconic"));
    drop(form);

    // This menu belongs to another process.
    let in_plug_in = json!({"path": "Notifications > Mute", "window": "shell:panel"});
    mcp.call("menu", in_plug_in).starts("error not_found: ").has("\"Do not disturb\"");
    assert_eq!(desk.popup_count(), 0);
    mcp.menu("Applications > Accessories > Mousepad").has("chose");
    wait_for(&mut mcp, "mousepad", "textbox");

    wait_for(&mut mcp, "shell:tray", "window 'Tray'");
    let icon = desk.python("tray.py", &[]);
    wait_for(&mut mcp, "shell:tray", "button 'sync'");
    mcp.call("apps", json!({})).has("shell:panel").has("shell:dock").has("shell:tray");
    mcp.tree().has("button \"sync\" = \"Sync is on\"").has("menuitem \"Settings\"");
    mcp.menu("sync > Pause").starts("verified: ").has("now checked");
    mcp.click("button 'sync'");
    assert_eq!(icon.logs("activated"), ["Pause", "activated"]);
}

#[test]
fn a_notification_is_read_and_answered() {
    let desk = TestDesktop::start();
    let mut mcp = desk.mcp();
    mcp.call("tree", json!({"window": "shell:notification"}))
        .starts("error not_found: the desktop shows no notification");
    let sender =
        desk.app("notify-send", &["-t", "0", "-A", "show=Open", "Backup done", "12 files"]);
    wait_for(&mut mcp, "shell:notification", "button 'Open'");
    mcp.tree().has("text \"Backup done\"").has("text \"12 files\"");
    mcp.click("button 'Open'").starts("changed: ");
    sender.logs("show");
}
