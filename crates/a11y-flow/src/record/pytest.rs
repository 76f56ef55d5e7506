//! Writes recorded steps as a pytest test.

use std::cell::Cell;
use std::path::Path;

use a11y_core::Result;
use serde_json::Value;

use crate::format::parameters::Parameters;
use crate::key;
use crate::record::writer::{FlowItem, WrittenFlow};
use crate::request::{Arguments, text_of};
use crate::toolbox::Syntax;

/// It stands on both sides of a parameter's name while a text is split. It is a noncharacter, so no text has it.
const MARK: char = '\u{fdd0}';
/// The arguments that a method takes by their own names, in any step.
const KEYWORDS: [&str; 6] = ["button", "count", "modifiers", "range", "expect", "confirm"];

/// A Python literal, in the quotes that need fewer escapes.
fn literal(text: &str) -> String {
    let quote = if text.contains('"') && !text.contains('\'') { '\'' } else { '"' };
    let escape = |c: char| match c {
        '\\' => r"\\".to_owned(),
        '\n' => r"\n".to_owned(),
        '\t' => r"\t".to_owned(),
        c if c == quote => format!("\\{c}"),
        c if c.is_control()
            || matches!(c, '\u{2028}' | '\u{2029}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}') =>
        {
            format!("\\u{:04x}", u32::from(c))
        }
        c => c.to_string(),
    };
    format!("{quote}{}{quote}", text.chars().map(escape).collect::<String>())
}

/// An expression for a text of a flow, whose parameters come from environment variables.
fn text_expression(text: &str, syntax: Syntax) -> Result<String> {
    let lookup = |name: &str| Ok(Some(format!("{MARK}{name}{MARK}")));
    let filled =
        Parameters::new(&lookup, &Cell::new(0)).in_text(&text.replace(MARK, "\u{fffd}"))?;
    let part = |(at, part): (usize, &str)| match at % 2 {
        0 => (!part.is_empty()).then(|| literal(part)),
        _ if syntax == Syntax::Text => {
            Some(format!("os.environ[{}]", literal(&part.to_uppercase())))
        }
        // It is inside the quotes of a selector or a path.
        _ => Some(format!("quote(os.environ[{}])[1:-1]", literal(&part.to_uppercase()))),
    };
    let parts: Vec<_> = filled.split(MARK).enumerate().filter_map(part).collect();
    Ok(if parts.is_empty() { literal("") } else { parts.join(" + ") })
}

fn expression(name: &str, value: &Value) -> Result<String> {
    Ok(match value {
        Value::String(text) => text_expression(
            text,
            if Syntax::of_argument(name) == Syntax::Selector {
                Syntax::Selector
            } else {
                Syntax::Text
            },
        )?,
        Value::Array(items) => format!(
            "[{}]",
            items.iter().map(|item| expression("", item)).collect::<Result<Vec<_>>>()?.join(", ")
        ),
        Value::Bool(flag) => if *flag { "True" } else { "False" }.to_owned(),
        other => other.to_string(),
    })
}

fn window_expression(window: &Value) -> Result<String> {
    let keyword = |(name, value): (&String, &Value)| {
        Ok(format!("{}={}", name.replace("title_has", "title_contains"), expression("", value)?))
    };
    let arguments = match window {
        Value::Object(pairs) => pairs.iter().map(keyword).collect::<Result<Vec<_>>>()?.join(", "),
        name => expression("", name)?,
    };
    Ok(format!("desktop.window({arguments})"))
}

/// The call that does what the step does, in the variable `window`.
fn call(step: &Arguments) -> Result<String> {
    let given = |name: &str| step.get(name).map(|value| expression(name, value)).transpose();
    let locator = |name| Ok(given(name)?.map(|selector| format!("window.locator({selector})")));
    let mut receiver = locator("target")?.unwrap_or_else(|| "window".to_owned());
    let (tool, action) =
        (text_of(step, key::TOOL).unwrap_or_default(), text_of(step, "action").unwrap_or_default());
    let (method, positional) = match tool {
        "open" => {
            receiver = "desktop".to_owned();
            (tool, vec![given("what")?, given("args")?])
        }
        "type" if step.contains_key("paste") => ("paste", vec![given("text")?]),
        "type" => ("type_text", vec![given("text")?]),
        "perform" if action == "select_text" => (action, vec![given("text")?]),
        "scroll" => ("scroll_to_row", vec![given("row")?]),
        "window" => (action, Vec::new()),
        "drag" => {
            receiver = locator("from")?.unwrap_or(receiver);
            let window = step
                .get("to_window")
                .map(window_expression)
                .transpose()?
                .unwrap_or_else(|| "window".to_owned());
            ("drag_to", vec![given("to")?.map(|selector| format!("{window}.locator({selector})"))])
        }
        _ => (tool, vec![given("value")?, given("keys")?, given("path")?, given("action")?]),
    };
    let mut arguments: Vec<_> = positional.into_iter().flatten().collect();
    for name in KEYWORDS {
        arguments.extend(given(name)?.map(|value| format!("{name}={value}")));
    }
    let call = format!("{receiver}.{method}({})", arguments.join(", "));
    Ok(if step.contains_key(key::EXPECT_CHANGE) && !step.contains_key(key::MAY_EXIT) {
        format!("assert {call}.verdict != Verdict.UNCHANGED")
    } else {
        call
    })
}

fn step_lines(step: &Arguments, window: &mut String) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    if let Some(reason) = text_of(step, key::UNSAVED) {
        let tool = text_of(step, key::TOOL).unwrap_or_default();
        return Ok(vec![format!(
            "pytest.fail({})",
            literal(&format!("write this {tool} by hand, as {reason}"))
        )]);
    }
    if let Some(named) =
        step.get("window").map(window_expression).transpose()?.filter(|named| named != window)
    {
        lines.push(format!("window = {named}"));
        *window = named;
    }
    lines.push(call(step)?);
    if let Some(gone) = step.get(key::EXPECT_GONE).filter(|_| !step.contains_key(key::MAY_EXIT)) {
        // The window that was acted in may be the one that goes.
        let app = step
            .get("window")
            .and_then(|window| window.get("app"))
            .map(|app| expression("", app))
            .transpose()?;
        let scope =
            app.map_or_else(|| "window".to_owned(), |app| format!("desktop.window(app={app})"));
        lines.push(format!(
            "expect({scope}.locator({})).to_be_hidden()",
            expression(key::EXPECT_GONE, gone)?
        ));
    }
    Ok(lines)
}

/// `path` gives the test its name.
pub(crate) fn write_test(flow: &WrittenFlow, path: &Path) -> Result<String> {
    let (mut lines, mut window) = (Vec::new(), String::new());
    for item in &flow.items {
        match item {
            FlowItem::Step(step) => lines.extend(step_lines(step, &mut window)?),
            FlowItem::Comment(comment) => lines.push(format!("# {comment}")),
        }
    }
    let body: String = lines.iter().map(|line| format!("    {line}\n")).collect();
    let names = [
        ("Desktop", ""),
        ("Verdict", "Verdict."),
        ("expect", "    expect("),
        ("quote", "quote(os."),
    ];
    let names: Vec<_> =
        names.iter().filter(|(_, usage)| body.contains(usage)).map(|(name, _)| *name).collect();
    let standard = if flow.params.is_empty() { "" } else { "import os\n\n" };
    let pytest = if body.contains("    pytest.fail(") { "import pytest\n" } else { "" };
    let stem = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    let name = stem.trim_start_matches("test_").replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    Ok(format!(
        "{standard}{pytest}from a11y_desktop import {}\n\n\ndef test_{name}(desktop: Desktop) -> None:\n    desktop.timeout = 10\n{body}",
        names.join(", ")
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_apps_text_stays_text() {
        assert_eq!(literal("a\"'\\\n\u{202e}"), r#""a\"'\\\n\u202e""#);
        assert_eq!(text_expression("$${HOME} {x}", Syntax::Text).unwrap(), r#""${HOME} {x}""#);
        assert_eq!(
            text_expression("${password}\n", Syntax::Text).unwrap(),
            r#"os.environ["PASSWORD"] + "\n""#
        );
    }
}
