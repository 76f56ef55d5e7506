//! Simulates the editor or app that drives `codex app-server`, and its user.

use std::process::Command;

use a11y_tests::Mcp;
use anyhow::{Result, ensure};
use serde_json::json;

use super::client::PROMPT;

/// Runs one turn, and approves every request. `on_question` is called with each of a11y's questions
/// before it is answered.
pub(super) fn run_turn(command: &mut Command, mut on_question: impl FnMut(&str)) -> Result<()> {
    // The protocol is not MCP, but it uses the same line-delimited JSON-RPC.
    let mut codex = Mcp::without_handshake(command);
    codex.request("initialize", json!({"clientInfo": {"name": "a11y-tests", "version": "0"}}));
    codex.notify("initialized", json!({}));
    let started = codex.request("thread/start", json!({"approvalPolicy": "on-request"}));
    let input = json!([{"type": "text", "text": PROMPT}]);
    codex.request("turn/start", json!({"threadId": started["thread"]["id"], "input": input}));
    loop {
        let message = codex.message(|message| {
            message["method"] == "mcpServer/elicitation/request"
                || message["method"] == "turn/completed"
        });
        let params = &message["params"];
        if message["method"] == "turn/completed" {
            ensure!(params["turn"]["status"] == "completed", "the turn failed: {params}");
            return Ok(());
        }
        // Codex's own request for permission to call a tool arrives the same way, with an empty
        // form.
        let mut form = json!({});
        if params["requestedSchema"]["required"] == json!(["approve"]) {
            on_question(params["message"].as_str().unwrap_or_default());
            form["approve"] = true.into();
        }
        codex.write(&json!({"id": message["id"], "result": {"action": "accept", "content": form}}));
    }
}
