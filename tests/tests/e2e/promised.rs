//! Each change to the tools and flags must show in a file, as users may depend on them. Run with
//! `A11Y_TEST_UPDATE=1` to write the files afresh.

use std::fmt::Write;

use a11y_tests::{TestDesktop, root};
use serde_json::{Value, json};

#[track_caller]
fn is_fresh(name: &str, wanted: &str) {
    let path = root().join(name);
    if std::env::var_os("A11Y_TEST_UPDATE").is_some() {
        std::fs::write(&path, wanted).unwrap();
    }
    let kept = std::fs::read_to_string(path).unwrap_or_default();
    let first = kept.lines().zip(wanted.lines()).find(|(kept, wanted)| kept != wanted);
    assert!(
        kept == wanted,
        "{name} is stale, first at {first:?}; keep what the user docs show, then run with A11Y_TEST_UPDATE=1"
    );
}

#[test]
fn the_schemas_and_their_reference_are_fresh() {
    let listed = TestDesktop::start().mcp().request("tools/list", json!({}));
    let mut page = "# Tool reference\n\nGenerated from the table of tools, as an MCP client sees it. [Tools](tools.md) explains the replies.\n".to_owned();
    let mut schemas = String::new();
    for tool in listed["tools"].as_array().unwrap() {
        let (text, schema) =
            (|value: &Value| value.as_str().unwrap().replace('|', "\\|"), &tool["inputSchema"]);
        let (name, properties) = (text(&tool["name"]), schema["properties"].as_object().unwrap());
        _ = writeln!(page, "\n## {name}\n\n{}", text(&tool["description"]));
        _ = writeln!(schemas, "{name} read_only={}", tool["annotations"]["readOnlyHint"]);
        page += if properties.is_empty() { "" } else { "\n| argument | type | |\n|---|---|---|\n" };
        for (argument, property) in properties {
            let choices = property["enum"]
                .as_array()
                .map(|all| all.iter().map(text).collect::<Vec<_>>().join(", "));
            let is_required =
                schema["required"].as_array().is_some_and(|all| all.contains(&json!(argument)));
            let kind = choices.unwrap_or(text(&property["type"]))
                + if is_required { "; required" } else { "" };
            _ = writeln!(page, "| `{argument}` | {kind} | {} |", text(&property["description"]));
            _ = writeln!(schemas, "  {argument}: {kind}");
        }
    }
    is_fresh("docs/reference.md", &page);
    is_fresh("tests/promised/tools.txt", &schemas);
}

#[test]
fn the_schema_of_flows_is_fresh() {
    is_fresh("docs/flow.schema.json", &(TestDesktop::start().cli("", &["schema"]).text + "\n"));
}

#[test]
fn the_flags_are_fresh() {
    let desk = TestDesktop::start();
    let help = |command: &[&str]| desk.cli("", &[command, &["--help"]].concat()).text;
    let flags = |help: &str| -> Vec<String> {
        let starts = help
            .lines()
            .map(str::trim)
            .filter(|line| line.starts_with('-') && !line.starts_with("- "));
        starts.map(|line| line.split("  ").next().unwrap().to_owned()).collect()
    };
    let top = help(&[]);
    let (shared, commands) =
        (flags(&top), top.split_once("Commands:\n").unwrap().1.split("\n\n").next().unwrap());
    let mut all = format!("a11y\n  {}\n", shared.join("\n  "));
    for name in commands
        .lines()
        .filter(|line| !line.starts_with("   "))
        .map(|line| line.split_whitespace().next().unwrap())
        .filter(|name| *name != "help")
    {
        let own = help(&[name]);
        _ = writeln!(all, "{}", own.lines().find_map(|line| line.strip_prefix("Usage: ")).unwrap());
        flags(&own)
            .iter()
            .filter(|flag| !shared.contains(flag))
            .for_each(|flag| _ = writeln!(all, "  {flag}"));
    }
    is_fresh("tests/promised/flags.txt", &all);
}
