//! Validates each kind of message that the server writes against the specification's schema for
//! each revision.

use std::path::PathBuf;

use a11y_tests::{Mcp, Reply, binary, root};
use serde_json::{Value, json};

use crate::Risky;

const REVISIONS: [&str; 5] = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", STATELESS];
const STATELESS: &str = "2026-07-28";

fn tool(variable: &str, default: &str) -> PathBuf {
    std::env::var_os(variable).map_or_else(|| root().join("target/tools").join(default), Into::into)
}

/// Makes the server send every kind of message.
fn converse(mcp: &mut Mcp, revision: &str) {
    let (is_stateless, capabilities) =
        (revision == STATELESS, json!({"elicitation": {"form": {}}}));
    let client = json!({"name": "a11y-tests", "version": "0"});
    let send = |mcp: &mut Mcp, method: &str, mut params: Value| {
        params["_meta"] = json!({"progressToken": method});
        if is_stateless {
            params["_meta"]["io.modelcontextprotocol/protocolVersion"] = revision.into();
            params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = capabilities.clone();
        }
        mcp.send(method, params)
    };
    let answered = |mcp: &mut Mcp, id: u64| {
        mcp.message(|message| message["id"] == id && message["method"].is_null())
    };
    let ask = |mcp: &mut Mcp, method: &str, params: Value| {
        let id = send(mcp, method, params);
        answered(mcp, id)
    };
    let call = |name: &str, arguments: Value| json!({"name": name, "arguments": arguments});
    if is_stateless {
        let known = ask(mcp, "server/discover", json!({}))["result"]["supportedVersions"].take();
        assert_eq!(known, json!(REVISIONS), "each revision that is accepted must be tested");
        let wanted = json!({"resourceSubscriptions": ["a11y://events"]});
        send(mcp, "subscriptions/listen", json!({"notifications": wanted}));
    } else {
        let hello = json!({"protocolVersion": revision, "capabilities": capabilities, "clientInfo": client});
        assert_eq!(mcp.request("initialize", hello)["protocolVersion"], revision);
        mcp.notify("notifications/initialized", json!({}));
        ask(mcp, "ping", json!({}));
        ask(mcp, "resources/subscribe", json!({"uri": "a11y://events"}));
    }
    ask(mcp, "tools/list", json!({}));
    ask(mcp, "tools/call", call("events", json!({"action": "start", "window": "risky"})));
    let steps = json!([{"tool": "type", "target": "'Text'", "text": "a"}, {"tool": "screenshot"}]);
    ask(mcp, "tools/call", call("run", json!({"steps": steps, "window": "risky"})));
    mcp.message(|message| message["method"] == "notifications/resources/updated");
    let waiting =
        send(mcp, "tools/call", call("wait", json!({"target": "'Never'", "timeout_ms": 60_000})));
    mcp.message(|message| message["method"] == "notifications/progress");
    mcp.notify("notifications/cancelled", json!({"requestId": waiting}));
    ask(mcp, "tools/call", call("no_such_tool", json!({})));
    ask(mcp, "no/such_method", json!({}));
    ask(mcp, "resources/list", json!({}));
    ask(mcp, "resources/templates/list", json!({}));
    ask(mcp, "resources/read", json!({"uri": "a11y://events"}));
    ask(mcp, "resources/read", json!({"uri": "a11y://nothing"}));
    let erase = send(mcp, "tools/call", call("click", json!({"target": "'Erase everything'"})));
    if is_stateless || revision < "2025-06-18" {
        answered(mcp, erase);
    } else {
        let question = mcp.message(|message| message["method"] == "elicitation/create");
        mcp.notify("notifications/cancelled", json!({"requestId": erase}));
        let withdrawn = mcp.message(|message| message["method"] == "notifications/cancelled");
        assert_eq!(withdrawn["params"]["requestId"], question["id"]);
    }
}

#[test]
fn every_message_fits_the_schema_of_its_revision() {
    let risky = Risky::open();
    for revision in REVISIONS {
        let [sent, written] = ["sent", "written"].map(|name| risky.desk.write(name, ""));
        let mut server = risky.desk.command("sh");
        server.args(["-c", r#"tee "$1" | "$0" --structured | tee "$2""#]).arg(binary("a11y-mcp"));
        let mut mcp = Mcp::without_handshake(server.args([&sent, &written]));
        converse(&mut mcp, revision);
        mcp.close();

        let schema = tool("A11Y_TEST_SCHEMAS", "mcp-schemas").join(revision).join("schema.json");
        let mut validator = risky.desk.command(tool("A11Y_TEST_PYTHON", "python/bin/python"));
        validator.arg(a11y_tests::TestDesktop::fixture("validate_mcp.py")).arg(schema);
        let kinds = Reply::of_command(validator.args([&sent, &written]));
        assert!(!kinds.is_error, "{revision}: {kinds:?}");
        kinds.has("CallToolResult").has("notifications/progress").has("\nerror\n");
        if revision == STATELESS {
            kinds.has("InputRequiredResult");
        }
    }
    assert!(risky.log().iter().all(|line| line.starts_with("Text ")));
}
