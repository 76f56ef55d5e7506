//! Stands in for the editor or app in front of `codex app-server`, and for the person at it.

use std::process::Command;

use a11y_tests::Mcp;
use anyhow::{Result, ensure};
use serde_json::json;

use super::client::PROMPT;

/// Runs one turn, and allows all that is asked. `asked` gets each of a11y's questions before its answer.
pub(super) fn run_turn(command: &mut Command, mut asked: impl FnMut(&str)) -> Result<()> {
    // Its protocol is not MCP, but has the same lines of JSON-RPC.
    let mut codex = Mcp::ungreeted(command);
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
        // Codex's own question, whether a tool may be called, comes the same way with an empty form.
        let mut form = json!({});
        if params["requestedSchema"]["required"] == json!(["approve"]) {
            asked(params["message"].as_str().unwrap_or_default());
            form["approve"] = true.into();
        }
        codex.write(&json!({"id": message["id"], "result": {"action": "accept", "content": form}}));
    }
}
