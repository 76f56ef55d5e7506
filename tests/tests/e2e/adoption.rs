//! What a new user sees first: client configurations, the skill, completions, the man page and
//! colour.

use a11y_tests::{Mcp, Reply, TestDesktop, binary};
use serde_json::{Value, json};

use crate::tally;

#[test]
fn each_clients_configuration_starts_the_server() {
    let desk = TestDesktop::start();
    let servers = [
        ("claude-code", "mcpServers"),
        ("Claude-Desktop", "mcpServers"),
        ("cursor", "mcpServers"),
        ("gemini", "mcpServers"),
        ("vscode", "servers"),
        ("opencode", "mcp"),
        ("codex", "mcp_servers"),
    ];
    for (client, key) in servers {
        let mut text = desk.cli("", &["setup", client]).text;
        if client == "codex" {
            let as_json =
                "import json, sys, tomllib; print(json.dumps(tomllib.loads(sys.argv[1])))";
            text = desk.output_of(&["/usr/bin/python3", "-c", as_json, &text]).unwrap();
        }
        let server = serde_json::from_str::<Value>(&text).unwrap()[key]["a11y"].take();
        let parts = [&server["command"], &server["args"]]
            .map(|part| part.as_array().cloned().unwrap_or(vec![part.clone()]))
            .concat();
        let words: Vec<_> = parts.iter().filter_map(Value::as_str).collect();
        Mcp::start(desk.command(words[0]).args(&words[1..]))
            .call("apps", json!({}))
            .starts("no app shows");
    }
}

#[test]
fn setup_writes_settings_as_flags_and_no_path_inside_a_cache() {
    let desk = TestDesktop::start();
    let cached = desk.write(".npm/_npx/1f/a11y", "");
    desk.output_of(&["cp", "--remove-destination", binary("a11y").to_str().unwrap(), &cached])
        .unwrap();
    let mut setup = desk.command(&cached);
    setup.args(["setup", "cursor", "--read-only"]).env("A11Y_DENY_APPS", "slack");
    let printed: Value = serde_json::from_str(&Reply::of_command(&mut setup).text).unwrap();
    let server = &printed["mcpServers"]["a11y"];
    assert_eq!(server["args"], json!(["mcp", "--read-only", "--deny-apps=slack"]));
    std::fs::remove_file(cached).unwrap();
    Mcp::start(desk.command(server["command"].as_str().unwrap()).arg("mcp"))
        .call("apps", json!({}))
        .starts("no app shows");
}

#[test]
fn the_skill_has_the_front_matter_that_agents_look_for() {
    TestDesktop::start().cli("", &["setup", "skill"]).starts("---\nname: a11y\ndescription: ");
}

#[test]
fn completions_complete_and_the_man_page_has_each_tools_arguments() {
    let desk = TestDesktop::start();
    let script = desk.write("a11y.bash", &desk.cli("", &["completions", "bash"]).text);
    let ask = format!(
        "source {script}; COMP_WORDS=(a11y screenshot --max); COMP_CWORD=2; _a11y a11y --max screenshot; echo $COMPREPLY"
    );
    assert_eq!(desk.output_of(&["bash", "-c", &ask]).unwrap(), "--max-width\n");
    desk.cli("", &["man"])
        .has(".TH a11y 1")
        .has(".SH \"a11y choose_file\"")
        .has(r"\-\-hold\-ms")
        .has(r"\-\-read\-only");
}

#[test]
fn a_terminal_gets_colour_unless_it_says_no() {
    let desk = TestDesktop::start();
    let _app = tally(&desk, &["one"]);
    let at_terminal = |button: &str, no_colour: &str| {
        let line = format!("'{}' click '\"{button}\"' -w one", binary("a11y").display());
        Reply::of_command(
            desk.command("script")
                .args(["-qec", &line, "/dev/null"])
                .envs([("TERM", "xterm"), ("NO_COLOR", no_colour)]),
        )
    };
    at_terminal("A", "").has("\u{1b}[32mchanged:\u{1b}[0m clicked");
    at_terminal("B", "1").starts("changed: ").lacks("\u{1b}");
    desk.cli("", &["click", "'C'", "-w", "one"]).starts("changed: ").lacks("\u{1b}");
}
