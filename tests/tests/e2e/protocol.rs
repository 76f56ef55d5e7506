//! The MCP server as clients see it.

use a11y_tests::{Mcp, Toolkit, binary, eventually};
use serde_json::{Value, json};

use crate::{Form, server_without_environment};

#[test]
fn the_official_python_sdk_lists_and_calls_the_tools() {
    let form = Form::open(Toolkit::Qt6);
    let mut client = form.desk.command(a11y_tests::python_with_sdk());
    client
        .arg(a11y_tests::TestDesktop::fixture("sdk_client.py"))
        .arg(binary("a11y-mcp"))
        .arg(form.app.window());
    let output = client.output().expect("the SDK is missing; run `cargo xtask test`");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let seen: Value = serde_json::from_slice(&output.stdout).unwrap();
    let tools = [
        "apps",
        "tree",
        "find",
        "read",
        "wait",
        "events",
        "screenshot",
        "ocr",
        "doctor",
        "click",
        "set",
        "type",
        "key",
        "menu",
        "perform",
        "scroll",
        "hover",
        "drag",
        "window",
        "open",
        "choose_file",
        "clipboard",
        "run",
        "save_flow",
        "record",
    ];
    assert_eq!(seen["tools"], json!(tools));
    let (set, refused) = (&seen["replies"][1], &seen["replies"][2]);
    assert_eq!((&set[1], &set[2]["verdict"]), (&json!(false), &json!("verified")));
    assert_eq!((&refused[1], &refused[2]["code"]), (&json!(true), &json!("disabled")));
    form.app.logs("name \"From the SDK\"");
}

#[test]
fn schemas_are_flat_and_small() {
    let listed = server_without_environment(0).request("tools/list", json!({}));
    assert!(listed.to_string().len() <= 24_000);
    for tool in listed["tools"].as_array().unwrap() {
        let schema = &tool["inputSchema"];
        assert_eq!(schema["type"], "object");
        let hints = ["readOnlyHint", "destructiveHint"]
            .map(|hint| tool["annotations"][hint].as_bool().unwrap());
        match tool["name"].as_str().unwrap() {
            "apps" | "tree" | "find" => assert_eq!(hints, [true, false]),
            "hover" | "scroll" => assert_eq!(hints, [false, false]),
            "click" | "screenshot" => assert_eq!(hints, [false, true]),
            _ => assert_ne!(hints, [true, true]),
        }
        assert!(
            schema
                .as_object()
                .unwrap()
                .keys()
                .all(|key| ["type", "properties", "required"].contains(&&**key))
        );
        for (name, property) in schema["properties"].as_object().unwrap() {
            let plain = ["type", "description", "enum", "items", "additionalProperties"];
            assert!(
                property.as_object().unwrap().keys().all(|key| plain.contains(&&**key)),
                "{name}"
            );
            assert!(property["type"].is_string() && property["description"] != "", "{name}");
        }
    }
}

#[test]
fn with_no_desktop_it_starts_and_each_call_names_the_fix() {
    let mut mcp = server_without_environment(0);
    for (tool, arguments) in [
        ("apps", json!({})),
        ("tree", json!({})),
        ("find", json!({"selector": "*"})),
        ("read", json!({"target": "*"})),
        ("wait", json!({"window": "x", "until": "gone"})),
        ("click", json!({"target": "e1"})),
        ("set", json!({"target": "*", "value": ""})),
        ("type", json!({"text": "x"})),
        ("key", json!({"keys": "x"})),
        ("run", json!({"steps": [{"tool": "apps"}]})),
    ] {
        mcp.call(tool, arguments)
            .starts("error no_desktop: ")
            .has("DBUS_SESSION_BUS_ADDRESS")
            .has("a11y headless");
    }
    mcp.call("doctor", json!({})).has("FAIL accessibility bus").has("FAIL display").has("fix: ");
    assert!(mcp.close().success());
}

#[test]
fn with_no_display_element_actions_work_and_real_input_names_the_fix() {
    let form = Form::open(Toolkit::Qt6);
    let mut mcp = Mcp::start(form.desk.command(binary("a11y-mcp")).env("DISPLAY", ""));
    mcp.call("set", json!({"target": "'City'", "value": "Lima", "window": "Contact"}))
        .starts("sent: ")
        .has("DISPLAY is not set");
    form.app.logs("city \"Lima\"");
    mcp.call("key", json!({"keys": "x"})).starts("error no_desktop: DISPLAY is not set");
}

#[test]
fn structured_content_is_added_only_when_asked_for() {
    let mut form = Form::open(Toolkit::Gtk3);
    assert!(form.mcp.tree().result["structuredContent"].is_null());
    let mut mcp = form.desk.mcp_with(&["--structured"]);
    let found =
        mcp.call("find", json!({"selector": "radio[checked]", "window": "contacts"})).result;
    assert_eq!(found["structuredContent"]["matches"][0]["name"], "Small");
}

#[test]
fn a_long_call_reports_progress_and_a_cancelled_action_never_fires() {
    let mut form = Form::open(Toolkit::Gtk3);
    let arguments = json!({"target": "listitem 'INV-8' button", "timeout_ms": 600_000});
    let id = form.mcp.send(
        "tools/call",
        json!({"name": "click", "arguments": arguments, "_meta": {"progressToken": 7}}),
    );
    eventually("progress", || {
        form.mcp.request("ping", json!({}));
        form.mcp.unread.iter().any(|message| message["params"]["progressToken"] == 7).then_some(())
    });
    form.mcp.notify("notifications/cancelled", json!({"requestId": id}));
    form.mcp.click("'Recycle'").starts("changed: ");
    assert_eq!(form.log(), ["click \"Recycle\""]);
    assert!(form.mcp.close().success());
}

#[test]
fn a_cancelled_run_tells_its_steps_in_the_next_reply() {
    let mut form = Form::open(Toolkit::Gtk3);
    let steps = json!([
        {"tool": "set", "target": "'Code'", "value": "1"},
        {"tool": "set", "target": "'City'", "value": "Lima"},
        {"tool": "click", "target": "'Never'", "timeout_ms": 600_000},
    ]);
    let (id, _) = form.mcp.begin("run", json!({"steps": steps}));
    form.app.logs("city \"Lima\"");
    form.mcp.notify("notifications/cancelled", json!({"requestId": id}));
    let told = eventually("the cancellation", || {
        Some(form.mcp.call("apps", json!({}))).filter(|reply| reply.text.contains("was cancelled"))
    });
    told.has("1. verified: textbox \"Code\" = \"1\"").has("\n2. ");
}

#[test]
fn callers_that_share_a_server_each_keep_their_own_app() {
    let desk = a11y_tests::TestDesktop::start();
    let (apps, mut mcp) = (["one", "two"].map(|name| crate::tally(&desk, &[name])), desk.mcp());
    for name in ["one", "two"] {
        mcp.call("tree", json!({"window": name, "caller": name}));
    }
    for (caller, target) in [("one", "'A'"), ("two", "'B'")] {
        mcp.call("click", json!({"target": target, "caller": caller})).starts("changed: ");
    }
    assert_eq!([apps[0].logs("click A").len(), apps[1].logs("click B").len()], [1, 1]);
}

#[test]
fn a_client_that_drops_only_xauthority_still_reaches_the_display() {
    let form = Form::open(Toolkit::Gtk3);
    let mut client = form.desk.command("sh");
    client.args(["-c", r#"env -u XAUTHORITY "$0"; true"#]).arg(binary("a11y-mcp"));
    let typed = json!({"text": "1", "target": "'Code'", "window": "contacts"});
    Mcp::start(&mut client).call("type", typed).starts("verified: ");
    form.app.logs("code \"1\"");
}
