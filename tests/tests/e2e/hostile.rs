//! Apps and clients that send too much, or nonsense. Time and memory stay bounded.

use std::time::Duration;

use a11y_tests::{Mcp, TestDesktop, binary};
use serde_json::json;

const MAX_REPLY_TIME: Duration = Duration::from_secs(30);

fn survives(fault: &str, max_mib: f64) {
    let desk = TestDesktop::start();
    let (app, mut mcp) = (desk.python("hostile.py", &[fault]), desk.mcp());
    let id = mcp.call("events", json!({"action": "start", "window": "hostile"})).ref_after("");
    let replies = [
        mcp.call("tree", json!({"window": "hostile"})),
        mcp.find("button"),
        mcp.call("read", json!({"target": "button 'Fine'"})),
        mcp.call("wait", json!({"target": "link", "timeout_ms": 3000})),
        mcp.call("events", json!({"action": "poll", "id": id})),
    ];
    replies[0].starts("window \"Hostile\"");
    replies[3].starts("error timeout: ");
    mcp.click(&replies[1].ref_after("button \"Fine\"")).starts("unchanged: ");
    app.logs("click");
    for reply in replies {
        assert!(
            reply.lacks("internal").took < MAX_REPLY_TIME && reply.text.len() < 25_000,
            "{:?}, {} bytes",
            reply.took,
            reply.text.len()
        );
    }
    assert!(mcp.memory("VmHWM:") < max_mib, "{} MiB", mcp.memory("VmHWM:"));
}

#[test]
fn a_cycle() {
    survives("cycle", 100.0);
}

#[test]
fn ten_thousand_levels() {
    survives("deep", 100.0);
}

#[test]
fn seconds_spent_filling_its_cache() {
    let desk = TestDesktop::start();
    let app = desk.python("hostile.py", &["slow"]);
    desk.mcp().call("tree", json!({"window": app.window()})).has("button \"Fine\"");
}

#[test]
fn a_name_of_50_mb() {
    survives("huge", 400.0);
}

#[test]
fn invalid_replies() {
    survives("invalid", 100.0);
}

#[test]
fn ten_thousand_events_a_second() {
    survives("flood", 100.0);
}

#[test]
fn arguments_past_the_limits_are_refused_under_a_memory_cap() {
    let desk = TestDesktop::start();
    let mut mcp =
        Mcp::start(desk.command("prlimit").arg("--data=100000000").arg(binary("a11y-mcp")));
    let floods = [
        ("\"", "x".repeat(1_000_000), 120, "\""),
        ("[", "0,".repeat(1_000_000), 1, "0]"),
        ("", "[".repeat(100_000) + &"]".repeat(100_000), 1, ""),
    ];
    for (start, piece, times, end) in floods {
        mcp.write_raw(&format!(r#"{{"jsonrpc":"2.0","method":"tools/call","params":{{"name":"type","arguments":{{"text":{start}"#));
        (0..times).for_each(|_| mcp.write_raw(&piece));
        mcp.write_raw(&format!("{end}}}}},\"id\":\"big\"}}\n"));
        let refusal = mcp.message(|message| message["id"] == "big");
        assert!(refusal["error"]["message"].as_str().unwrap().contains("at most"), "{refusal}");
    }
    let long = |piece: &str| piece.repeat(2_000_000 / piece.len());
    let calls = [
        ("find", json!({"selector": long("a ")})),
        ("find", json!({"selector": ":not(".repeat(500)})),
        ("find", json!({"selector": "[name=/((a{999}){999}){999}/]"})),
        ("key", json!({"keys": long("a ")})),
        ("type", json!({"text": long("a")})),
        ("menu", json!({"path": long("a>")})),
        ("read", json!({"target": "*", "range": long("9")})),
        ("run", json!({"steps": vec![json!({"tool": "apps"}); 20_000]})),
        ("run", json!({"steps": long("[")})),
        ("run", json!({"path": desk.write("long.yaml", &"#".repeat(20_000_000))})),
        (
            "run",
            json!({"path": desk.write("deep.yaml", &format!("version: 1\nsteps: {}", "[".repeat(100_000)))}),
        ),
    ];
    for (tool, arguments) in calls {
        let reply = mcp.call(tool, arguments);
        assert!(
            reply.starts("error invalid_argument: ").took < MAX_REPLY_TIME
                && reply.text.len() < 5000,
            "{tool}"
        );
    }
}
