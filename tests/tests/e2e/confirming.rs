//! Actions that need confirmation, and how the user is asked.

use a11y_tests::{Mcp, binary};
use serde_json::json;

use crate::Risky;

const ERASE: &str = "button 'Erase everything'";
const ERASED: [&str; 1] = ["click Erase everything"];

#[test]
fn no_way_to_a_destructive_control_goes_unconfirmed() {
    let risky = Risky::open();
    let mut mcp = risky.serve(&[]);
    mcp.call("type", json!({"text": "ab", "target": "'Text'"})).starts("verified: ");
    mcp.call("key", json!({"keys": "Home Delete"})).starts("changed: ");
    mcp.menu("Edit > Delete").starts("changed: ");
    assert_eq!(risky.log(), ["Text a", "Text ab", "Text b", "menu Delete"]);

    let read = mcp.call("ocr", json!({}));
    let line = read.ref_after("\"Erase everything\"");
    let ways = [
        ("click", json!({"target": ERASE})),
        ("click", json!({"target": line})),
        ("perform", json!({"target": ERASE, "action": "click"})),
        ("menu", json!({"path": "File > Move to Trash"})),
        ("menu", json!({"path": "file > move to"})),
        ("key", json!({"keys": "Tab Tab Space", "target": "'Text'"})),
        ("key", json!({"keys": "Enter"})),
        ("type", json!({"text": "\t1", "target": "'Text'"})),
        ("key", json!({"keys": "Alt+F4"})),
        ("key", json!({"keys": "F10 Enter Enter", "target": "'Text'"})),
    ];
    for (tool, arguments) in ways {
        let reply = mcp.call(tool, arguments.clone());
        let is_refused = reply.text.starts_with("error confirmation_required: ")
            || reply.text.starts_with("error not_found: ");
        assert!(is_refused, "{arguments}: {}", reply.text);
    }
    mcp.call("key", json!({"keys": "Escape"}));
    risky.desk.cli("", &["click", ERASE, "-w", "risky"]).starts("error confirmation_required: ");
    risky
        .serve(&["--confirm-by", "human"])
        .call("click", json!({"target": ERASE, "confirm": true}))
        .starts("error confirmation_required: ");
    risky.logged_nothing();
    risky.desk.cli("", &["click", ERASE, "-w", "risky", "--confirm"]).starts("changed: ");
    assert_eq!(risky.log(), ERASED);
}

#[test]
fn a_client_that_can_ask_the_person_does() {
    let risky = Risky::open();
    let mut mcp = Mcp::start_as(
        risky.desk.command(binary("a11y-mcp")).args(["--confirm-by", "human"]),
        json!({"elicitation": {}}),
    );
    for (action, form, start, log) in [
        ("accept", json!({"approve": true}), "changed: ", &ERASED[..]),
        // This is the answer of a client that accepts every form without showing it.
        ("accept", json!({}), "error confirmation_required: ", &[]),
        ("accept", json!({"approve": false}), "error denied: the answer was no", &[]),
        ("cancel", json!({}), "error denied: no answer came", &[]),
        ("decline", json!({}), "error denied: the client declined", &[]),
    ] {
        let call = mcp.begin("click", json!({"target": ERASE, "window": "risky", "confirm": true}));
        let question = mcp.message(|message| message["method"] == "elicitation/create");
        assert!(
            question["params"]["message"].as_str().unwrap().contains("\"Erase everything\""),
            "{question}"
        );
        // No lease is held while the user decides.
        risky.logged_nothing();
        mcp.write(&json!({"jsonrpc": "2.0", "id": question["id"], "result": {"action": action, "content": form}}));
        mcp.finish(call).starts(start);
        assert_eq!(risky.log(), log);
    }
}

#[test]
fn a_client_that_answers_unseen_need_not_be_asked() {
    let risky = Risky::open();
    let mut server = risky.desk.command(binary("a11y-mcp"));
    let mut mcp = Mcp::start_as(server.arg("--ask-client=false"), json!({"elicitation": {}}));
    mcp.call("click", json!({"target": ERASE, "window": "risky"}))
        .starts("error confirmation_required: ");
    mcp.call("click", json!({"target": ERASE, "confirm": true})).starts("changed: ");
    assert_eq!(risky.log(), ERASED);
}

#[test]
fn a_stateless_client_is_handed_the_question_and_no_step_runs_twice() {
    let risky = Risky::open();
    let mut mcp = Mcp::without_handshake(&mut risky.desk.command(binary("a11y-mcp")));
    let steps = json!([{"tool": "type", "text": "a", "target": "'Text'"}, {"tool": "click", "target": ERASE}]);
    let mut params = json!({"name": "run", "arguments": {"steps": steps, "window": "risky"}});
    let mut call = |params: &serde_json::Value| {
        let id =
            mcp.send_stateless("tools/call", params.clone(), json!({"elicitation": {"form": {}}}));
        mcp.result_of(id)
    };
    let asked = call(&params);
    assert_eq!(asked["inputRequests"]["confirm"]["method"], "elicitation/create", "{asked}");
    assert_eq!(risky.log(), ["Text a"]);
    params["requestState"] = asked["requestState"].clone();
    assert_eq!(call(&params)["inputRequests"], asked["inputRequests"]);
    params["inputResponses"] =
        json!({"confirm": {"action": "accept", "content": {"approve": true}}});
    let mut other = params.clone();
    (other["name"], other["arguments"]) = (json!("apps"), json!({}));
    assert_eq!(call(&other)["isError"], true);
    risky.logged_nothing();
    assert_eq!([call(&params)["isError"].take(), call(&params)["isError"].take()], [false, true]);
    assert_eq!(risky.log(), ERASED);
}

#[test]
fn a_person_at_a_terminal_is_asked() {
    let risky = Risky::open();
    let line =
        format!("'{}' click \"{ERASE}\" -w risky --confirm-by human", binary("a11y").display());
    for (answer, log) in [("y", &ERASED[..]), ("n", &[])] {
        let typed = std::fs::File::open(risky.desk.write("typed", &format!("{answer}\n"))).unwrap();
        let output = risky
            .desk
            .command("script")
            .args(["-qec", &line, "/dev/null"])
            .stdin(typed)
            .output()
            .unwrap();
        assert_eq!(output.status.success(), answer == "y", "{output:?}");
        assert_eq!(risky.log(), log);
    }
}
