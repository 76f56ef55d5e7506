//! A client with strict schemas has its model fill in every argument. What it puts in those that it
//! does not mean must not change the call.

use serde_json::Value;

use crate::{Arguments, Tool};

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(is_on) => !is_on,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(pairs) => pairs.is_empty(),
    }
}

/// Elsewhere a zero is meant, and `row: 0` is a mistake that deserves its error.
pub(crate) fn remove(tool: &Tool, arguments: &mut Arguments) {
    let given = &*arguments;
    let has = |name: &str| given.get(name).is_some_and(|value| !is_blank(value));
    let is = |name: &str, word: &str| given.get(name).is_some_and(|value| value == word);
    let is_filled_in = tool.params.iter().all(|param| given.contains_key(&param.name));
    let has_no_point = tool.takes("frame") && !has("x") && !has("y") && !has("frame");
    let is_meant = |name: &str, value: &Value| match name {
        "x" | "y" if tool.takes("frame") => !(has_no_point && (has("target") || is_filled_in)),
        "value" | "text" if has("secret") => !is_blank(value),
        _ if !is_filled_in || !tool.takes(name) => true,
        "value" => true,
        "x" | "y" => is("action", "move"),
        "width" | "height" => is("action", "resize") && has(name),
        "side" => is("action", "snap"),
        "pages" => has(name) && !has("to") && !has("row"),
        "count" => value.as_u64() > Some(1),
        "button" => value != "left",
        "format" => value != "png",
        _ => has(name),
    };
    let unmeant = given.iter().filter(|(name, value)| !is_meant(name, value));
    let unmeant: Vec<_> = unmeant.map(|(name, _)| name.clone()).collect();
    arguments.retain(|name, _| !unmeant.contains(name));
}
