//! Passwords, named secrets and the user's own clipboard, in real toolkits.

use a11y_tests::{App, Mcp, Reply, TestDesktop, Toolkit, binary, eventually};
use serde_json::json;

crate::for_each!(
    Toolkit [gtk3 Gtk3, gtk4 Gtk4]:
    no_route_leaves_a_password_in_any_output, an_app_that_asks_before_it_pastes_never_gets_the_persons_clipboard
);

fn login(toolkit: Toolkit) -> (Mcp, App, TestDesktop) {
    let desk = TestDesktop::start();
    let app = desk.python("login.py", &[if toolkit == Toolkit::Gtk4 { "4" } else { "3" }]);
    (desk.mcp_on(&app, "button 'Show'"), app, desk)
}

fn no_route_leaves_a_password_in_any_output(toolkit: Toolkit) {
    let ((_, app, desk), mut random) = (login(toolkit), fastrand::Rng::with_seed(1));
    for route in 0..6 {
        let secret: String = std::iter::repeat_with(|| random.lowercase()).take(12).collect();
        let keys = secret.chars().map(String::from).collect::<Vec<_>>().join(" ");
        let copy = json!({"tool": "clipboard", "text": secret});
        let steps = match route {
            0 => json!([{"tool": "set", "target": "textbox 'Key'", "value": secret}]),
            1 => json!([{"tool": "type", "target": "textbox 'Key'", "text": secret}]),
            2 => json!([{"tool": "key", "target": "textbox 'Key'", "keys": keys}]),
            3 => json!([copy, {"tool": "key", "target": "textbox 'Key'", "keys": "Cmd+V"}]),
            4 => json!([copy, {"tool": "click", "target": "button 'Wklej'"}]),
            _ => {
                json!([{"tool": "key", "target": "textbox 'Code'", "keys": format!("1 2 3 4 {keys}")}])
            }
        };
        let (mut mcp, flow) = (desk.mcp_on(&app, "button 'Show'"), desk.0.home().join("flow.yaml"));
        let entered = mcp.call("run", json!({"steps": steps, "confirm": true}));
        app.logs(&format!("Key {secret}"));
        let shown = mcp.click("button 'Show'");
        app.logs(&format!("shown {secret}"));
        let tree = mcp.tree();
        tree.has("Wrong: ••••");
        let replies = [
            entered,
            shown,
            tree,
            mcp.call("read", json!({"target": "textbox 'Key'"})),
            mcp.call("clipboard", json!({})),
            mcp.call("save_flow", json!({"path": flow, "overwrite": true})),
        ];
        let written = replies.map(|reply| reply.result.to_string()).join("\n");
        let written = written + &std::fs::read_to_string(flow).unwrap();
        assert!(!written.contains(&secret[2..10]), "route {route}: {written}");
        mcp.click("button 'Hide'");
        app.logs("Key ");
    }
}

#[test]
fn a_field_that_moves_on_to_a_password_field_stops_the_typing() {
    let (mut mcp, app, _desk) = login(Toolkit::Gtk3);
    let typed = json!({"target": "textbox 'Code'", "text": "1234w1nter-m00n"});
    mcp.call("type", typed).starts("error ").lacks("w1nter");
    mcp.click("button 'Show'");
    app.logs("shown ");
}

#[test]
fn a_password_that_enter_takes_away_at_once_is_still_kept_out_of_a_flow() {
    let (mut mcp, app, desk) = login(Toolkit::Gtk4);
    for (tool, text, secret) in [
        ("type", json!({"text": "w1nter-m00n\n", "target": "textbox 'Key'"}), "w1nter-m00n"),
        (
            "type",
            json!({"text": "12\tsummer-5un\n", "confirm": true, "target": "textbox 'Code'"}),
            "summer-5un",
        ),
        (
            "key",
            json!({"keys": "a u t u m n 4 2 Enter", "confirm": true, "target": "textbox 'Key'"}),
            "autumn42",
        ),
    ] {
        mcp.call(tool, text).lacks(secret);
        app.logs(&format!("entered {secret}"));
    }
    mcp.call("save_flow", json!({"path": "flow.yaml"})).starts("verified: ");
    let saved = std::fs::read_to_string(desk.0.home().join("flow.yaml")).unwrap();
    assert!(["m00n", "5un", "u m n"].iter().all(|part| !saved.contains(part)), "{saved}");
}

#[test]
fn a_masked_field_is_a_password_field_whatever_its_role() {
    let (mut mcp, app, desk) = login(Toolkit::Gtk4);
    let typed = json!({"target": "textbox 'Key'", "text": "w1nter-m00n-42", "confirm": true});
    mcp.call("type", typed);
    app.logs("Key w1nter-m00n-42");
    let page = desk.browser("web_masked.html");
    for app in [&app, &page] {
        // This server did not see the password being entered.
        let mut other = desk.mcp();
        other.call(
            "wait",
            json!({"window": app.window(), "target": "textbox 'Key'", "timeout_ms": 60_000}),
        );
        other.tree().has("textbox \"Key\"").lacks("m00n");
        other.call("read", json!({"target": "textbox 'Key'"})).lacks("m00n");
        other.set("textbox 'Key'", "x").starts("error confirmation_required: ");
    }
}

fn an_app_that_asks_before_it_pastes_never_gets_the_persons_clipboard(toolkit: Toolkit) {
    let (mut mcp, app, desk) = login(toolkit);
    let mut person = desk.mcp();
    person.call("clipboard", json!({"text": "the person's own"})).starts("verified: ");
    let paste = json!({"target": "textbox 'Notes'", "text": "ours", "paste": true});
    mcp.call("type", paste).has("has not taken the text");
    mcp.click("button 'OK'").lacks("person");
    assert_eq!(app.logs("Notes ours"), ["Notes ours"]);
    person.call("clipboard", json!({})).has("the person's own");
}

#[test]
fn a_named_secret_comes_from_a_variable_or_the_keyring() {
    let (_, app, desk) = login(Toolkit::Gtk3);
    let password = std::fs::File::open(desk.write("unlock", "test")).unwrap();
    let mut keyring = desk.command("gnome-keyring-daemon");
    keyring.args(["--daemonize", "--unlock", "--components=secrets"]).stdin(password);
    assert!(keyring.stdout(std::process::Stdio::null()).status().unwrap().success());
    let stored = desk.write("stored", "fr0m-the-keyring");
    eventually("the keyring", || {
        let mut store = desk.command("secret-tool");
        store.args(["store", "--label=ERP", "service", "erp", "username", "ada"]);
        store.stdin(std::fs::File::open(&stored).unwrap()).status().unwrap().success().then_some(())
    });
    let config = desk.write(
        "a11y.toml",
        "[secrets.one]\nenv = 'ONE'\napps = ['login']\n[secrets.two]\nkeyring = 'erp/ada'\napps = ['login']\n",
    );
    let command = |program: &str| {
        let mut command = desk.command(binary(program));
        command.env("A11Y_CONFIG", &config).env("ONE", "fr0m-a-variable");
        command
    };
    let mut mcp = Mcp::start(&mut command("a11y-mcp"));
    for (name, value) in [("one", "fr0m-a-variable"), ("two", "fr0m-the-keyring")] {
        let write = json!({"window": "login", "target": "textbox 'Key'", "secret": name});
        assert!(!mcp.call("set", write).lacks("fr0m").is_error);
        app.logs(&format!("Key {value}"));
        mcp.click("button 'Show'").has(&format!("Wrong: ${{secret:{name}}}")).lacks("fr0m");
        mcp.click("button 'Hide'");
    }
    let words = ["set", "textbox 'Notes'", "--secret", "one", "-w", "login"];
    Reply::of_command(command("a11y").args(words)).starts("verified: ").lacks("fr0m");
    app.logs("Notes fr0m-a-variable");
}
