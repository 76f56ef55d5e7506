//! What the settings deny, through the server, the shell and the library.

use a11y_tests::{Browser, Picture, SITE, TestDesktop, binary, eventually};
use serde_json::{Value, json};

use crate::{RED, Risky};

const CLICK: [&str; 4] = ["click", "'Keep'", "-w", "risky"];

#[test]
fn hidden_tools_are_unlisted_and_a_dry_run_sends_nothing() {
    let risky = Risky::open();
    let listed = |flags: &[&str]| {
        let listed = risky.serve(flags).request("tools/list", json!({}));
        listed["tools"]
            .as_array()
            .unwrap()
            .iter()
            .map(|tool| tool["name"].as_str().unwrap())
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(listed(&["--read-only"]), "apps tree find read wait events screenshot ocr doctor");
    assert_eq!(listed(&["--tools", "tree,click,key", "--exclude-tools", "key"]), "tree click");
    let typing = json!({"tool": "type", "text": "a", "target": "'Text'"});
    risky
        .serve(&["--exclude-tools", "type"])
        .call("run", json!({"steps": [typing]}))
        .starts("error denied: ");
    risky
        .serve(&["--dry-run"])
        .call("run", json!({"steps": [typing, {"tool": "menu", "path": "Edit > Delete"}]}))
        .has("2. dry_run: would");
    // The daemon applies each command's own settings.
    risky.desk.cli("", &["tree", "risky"]).starts("window");
    risky.desk.cli("", &[&CLICK[..], &["--read-only"]].concat()).starts("error denied: ");
    risky.desk.cli("", &[&CLICK[..], &["--dry-run"]].concat()).starts("dry_run: would");
    risky.desk.cli("", &["screenshot", "risky", "--read-only"]).starts("error denied: ");
    risky.logged_nothing();
}

#[test]
fn a_bad_setting_stops_the_start_and_names_itself() {
    let risky = Risky::open();
    for flags in
        [["--tools", ""], ["--tools", "tree,clik"], ["--exclude-tools", ","], ["--rate", "fast"]]
    {
        let output = risky.desk.shell(&[&["mcp"][..], &flags].concat());
        assert!(
            output.status.code() == Some(2)
                && String::from_utf8_lossy(&output.stderr).contains(flags[0]),
            "{output:?}"
        );
    }
    risky.desk.write(".config/a11y/config.toml", "# Mine\nread_onyl = true\n");
    risky
        .desk
        .cli("", &CLICK)
        .starts("error invalid_argument: ")
        .has("config.toml\": line 2")
        .has("read_onyl")
        .has("did you mean read_only");
    assert_eq!(risky.desk.command(binary("a11y-mcp")).output().unwrap().status.code(), Some(2));
    let library = risky
        .desk
        .command(binary("examples/canvas"))
        .args(["risky", "Keep", "a.gif"])
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&library.stderr).contains("read_onyl"), "{library:?}");

    risky.desk.write(".config/a11y/config.toml", "read_only = true\n");
    risky.desk.cli("", &CLICK).starts("error denied: ");
    assert_eq!(
        risky.desk.a11y("", &["apps"]).env("A11Y_READONLY", "1").output().unwrap().status.code(),
        Some(2)
    );
    risky.logged_nothing();
    let mut by_variable = risky.desk.a11y("", &CLICK);
    assert!(by_variable.env("A11Y_READ_ONLY", "0").output().unwrap().status.success());
    assert!(!by_variable.arg("--read-only").output().unwrap().status.success());
    assert_eq!(risky.app.logs("click Keep").len(), 1);
}

#[test]
fn a_password_manager_has_no_tree_takes_no_input_and_is_blanked() {
    for (name, title, flags) in
        [("keepassxc", "Vault", &[][..]), ("mail", "Payroll", &["--deny-titles", "payroll"])]
    {
        let desk = TestDesktop::start();
        let app = desk.python("risky.py", &[name, title]);
        let (x, y) = eventually("it to be drawn", || desk.screen().find(RED));
        let mut mcp = desk.mcp_with(&[flags, &["--input-unrestricted"]].concat());
        mcp.call("apps", json!({})).has("denied").lacks(title);
        let attempts = [
            ("tree", json!({})),
            ("screenshot", json!({})),
            ("ocr", json!({})),
            ("key", json!({"keys": "a", "confirm": true})),
        ];
        for (tool, mut arguments) in attempts {
            arguments["window"] = json!(app.window());
            mcp.call(tool, arguments).starts("error denied: ").lacks("Erase");
        }
        mcp.call("click", json!({"x": x, "y": y - 80, "confirm": true})).starts("error denied: ");
        assert_eq!(mcp.call("screenshot", json!({"display": "primary"})).picture().find(RED), None);
        mcp.call("record", json!({"action": "start", "display": "primary", "path": "all.gif"}))
            .starts("changed");
        mcp.call("record", json!({"action": "stop"})).starts("verified");
        assert_eq!(Picture::last_frame(&desk.0.home().join("all.gif")).find(RED), None);

        let mut trusted = desk.mcp_with(&["--deny-apps", "!keepass*"]);
        assert!(
            trusted.call("screenshot", json!({"display": "primary"})).picture().find(RED).is_some()
        );
        trusted.call("click", json!({"target": "'Keep'", "window": name})).starts("changed");
        assert_eq!(app.logs("click Keep").len(), 1);
    }
}

#[test]
fn the_lists_bind_open_however_an_app_is_named() {
    let desk = TestDesktop::start();
    let file = desk.write("notes.txt", "a");
    desk.write(
        ".config/mimeapps.list",
        "[Default Applications]\ntext/plain=org.xfce.mousepad.desktop\n",
    );
    let mut mcp = desk.mcp_with(&["--deny-apps", "mousepad"]);
    for (what, arguments) in [
        ("mousepad", &[][..]),
        ("/usr/bin/mousepad", &[]),
        ("Mousepad", &[]),
        (&file, &[]),
        ("env", &["mousepad"]),
    ] {
        mcp.call("open", json!({"what": what, "args": arguments, "confirm": true}))
            .starts("error denied: ");
    }
    let about_them = json!({"what": desk.write("keepass-and-a11y.txt", "a")});
    desk.mcp_with(&["--dry-run"]).call("open", about_them).starts("dry_run: ");
    std::os::unix::fs::symlink("/bin/sh", desk.0.home().join("harmless")).unwrap();
    for what in ["sh", "python3", "./harmless"] {
        mcp.open(what, &["-c", "echo > ran"]).starts("error confirmation_required: ");
    }
    assert!(desk.window_count() == 0 && !desk.0.home().join("ran").exists());
}

#[test]
fn a_page_is_judged_by_the_address_that_it_has_now() {
    for browser in [Browser::Chromium, Browser::Firefox] {
        let desk = TestDesktop::start();
        let (site, mut mcp) =
            (desk.install(browser), desk.mcp_with(&["--deny-urls", "localhost/order"]));
        mcp.open(&format!("{SITE}/order.html"), &[]).starts("error denied: ");
        mcp.open(&format!("{SITE}/payment.html"), &[]).starts("error confirmation_required: ");
        mcp.call(
            "open",
            json!({"what": format!("{SITE}/payment.html"), "confirm": true, "timeout_ms": 120_000}),
        )
        .starts("changed: ");
        mcp.call("wait", json!({"target": "button 'Go on'"})).starts("present");
        mcp.click("button 'Go on'").starts("error confirmation_required: ").has("payment.html");
        mcp.call("key", json!({"keys": "Tab Enter"})).starts("error confirmation_required: ");
        mcp.call("click", json!({"target": "link 'Back to the order'", "confirm": true, "expect": "heading 'New order'"})).starts("verified: ");
        mcp.call("set", json!({"target": "textbox 'Full name'", "value": "Ada", "confirm": true}))
            .starts("error denied: ");
        mcp.call("key", json!({"keys": "Tab a"})).starts("error denied: ");
        desk.cli("", &["set", "textbox 'Notes'", "end", "-w", "Order"]).starts("verified: ");
        let log = site.take_until("the notes", |line| line.contains("notes"));
        assert!(!log.iter().any(|line| line == "paid" || line.contains(" name ")), "{log:?}");
    }
}

#[test]
fn a_password_is_in_no_reply_event_log_flow_or_error() {
    const SECRET: &str = "hunter2";
    for toolkit in [
        a11y_tests::Toolkit::Gtk3,
        a11y_tests::Toolkit::Gtk4,
        a11y_tests::Toolkit::Qt6,
        a11y_tests::Toolkit::Chromium,
    ] {
        let form = crate::Form::open(toolkit);
        let mut mcp = form.desk.mcp_with(&["--audit-log", "audit.jsonl", "--structured"]);
        let id = mcp
            .call("events", json!({"action": "start", "window": form.app.window()}))
            .ref_after("");
        let (field, window) = ("textbox 'Password'", form.app.window());
        let typing = json!({"tool": "type", "target": field, "text": SECRET, "confirm": true});
        let calls = [
            ("set", json!({"target": field, "value": SECRET, "window": window})),
            ("set", json!({"target": field, "value": SECRET, "confirm": true})),
            ("type", json!({"target": field, "text": SECRET, "confirm": true, "paste": true})),
            (
                "run",
                json!({"steps": [typing, {"tool": "click", "target": "link 'None'", "timeout_ms": 0}]}),
            ),
            (
                "type",
                json!({"target": field, "text": SECRET, "confirm": true, "expect": "link 'None'", "timeout_ms": 100}),
            ),
            ("tree", json!({"hidden": true})),
            ("read", json!({"target": field})),
            ("read", json!({"target": field, "range": "1:5"})),
            ("find", json!({"selector": "[value*='hunt']"})),
            ("ocr", json!({})),
            ("events", json!({"action": "poll", "id": id})),
            ("save_flow", json!({"path": "flow.yaml"})),
        ];
        let mut said: Vec<_> = calls
            .into_iter()
            .map(|(tool, arguments)| mcp.call(tool, arguments).result.to_string())
            .collect();
        form.app.logs(&format!("password \"{}\"", SECRET.repeat(4)));
        let [log, flow] = ["audit.jsonl", "flow.yaml"]
            .map(|name| std::fs::read_to_string(form.desk.0.home().join(name)).unwrap());
        let second: Value = serde_json::from_str(log.lines().nth(2).unwrap()).unwrap();
        assert_eq!(
            [&second["tool"], &second["role"], &second["verdict"]],
            ["set", "textbox", "sent"]
        );
        said.extend([log, flow]);
        said.iter().for_each(|text| assert!(!text.contains("hunte"), "{toolkit:?}: {text}"));
    }
}
