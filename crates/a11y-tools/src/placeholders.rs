//! Clients with strict schemas make the model fill in every argument. The placeholders that it
//! gives for the arguments it does not mean must not change the call.

use a11y_flow::Arguments;
use serde_json::Value;

use crate::params::Param;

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

/// If some arguments are left out, a zero is taken as meant, so that `row: 0` gets its error.
pub(crate) fn remove_placeholders(params: &[Param], arguments: &mut Arguments) {
    let given = &*arguments;
    let takes = |name: &str| params.iter().any(|param| param.name == name);
    let has = |name: &str| given.get(name).is_some_and(|value| !is_blank(value));
    let is = |name: &str, word: &str| given.get(name).is_some_and(|value| value == word);
    let is_filled_in = params.iter().all(|param| given.contains_key(&param.name));
    let has_no_point = takes("frame") && !has("x") && !has("y") && !has("frame");
    let is_meant = |name: &str, value: &Value| match name {
        "x" | "y" if takes("frame") => !(has_no_point && (has("target") || is_filled_in)),
        "value" | "text" if has("secret") => !is_blank(value),
        _ if !is_filled_in || !takes(name) => true,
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
