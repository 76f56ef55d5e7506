//! Lenient conversion of the values that models and shells send.

use a11y_core::text::truncate;
use a11y_core::{Error, Result};
use serde_json::{Value, json};

use crate::params::Kind;

/// Converts the argument `name` to its declared type. Models send `"true"`, `"5"`, JSON inside a
/// string, and a bare number for a string.
pub(crate) fn coerce(name: &str, kind: &Kind, value: Value) -> Result<Value> {
    let wrong = |wanted: &str| Error::invalid(format!("{name} must be {wanted}"));
    let unquoted = |value: Value| match value.as_str().map(|text| serde_json::from_str(text.trim()))
    {
        Some(Ok(inner)) => inner,
        _ => value,
    };
    let text = |item: Value| match item {
        Value::String(_) => Some(item),
        Value::Bool(_) | Value::Number(_) => Some(item.to_string().into()),
        _ => None,
    };
    match kind {
        Kind::Pairs => {
            let pairs = unquoted(value).as_object().cloned().and_then(|pairs| {
                pairs.into_iter().map(|(name, value)| Some((name, text(value)?))).collect()
            });
            pairs.map(Value::Object).ok_or_else(|| wrong("an object of names and strings"))
        }
        Kind::Text => match value {
            Value::String(_) => Ok(value),
            Value::Bool(_) | Value::Number(_) => Ok(value.to_string().into()),
            // A region or a point.
            Value::Array(all)
                if all.iter().all(Value::is_i64) && matches!(name, "region" | "from" | "to") =>
            {
                Ok(Value::Array(all).to_string().into())
            }
            _ => Err(wrong("a string")),
        },
        Kind::Flag => {
            let value = value
                .as_str()
                .map_or(value.clone(), |text| truncate(text, 20).to_lowercase().into());
            unquoted(value).as_bool().map(Value::from).ok_or_else(|| wrong("true or false"))
        }
        Kind::Count | Kind::Number => {
            let min = if *kind == Kind::Count { 0.0 } else { -1e9 };
            // The middle of a box is often half way between two pixels.
            let is_coordinate = matches!(name, "x" | "y");
            let number =
                unquoted(value).as_f64().map(|n| if is_coordinate { n.floor() } else { n });
            let whole = number.filter(|n| n.fract() == 0.0 && (min..=1e9).contains(n));
            whole
                .map(|n| Value::from(n as i64))
                .ok_or_else(|| wrong(&format!("a whole number from {min} to 1000000000")))
        }
        Kind::Choice(all) => {
            let chosen = all.iter().find(|choice| {
                value.as_str().is_some_and(|v| v.trim().eq_ignore_ascii_case(choice))
            });
            chosen
                .map(|choice| json!(choice))
                .ok_or_else(|| wrong(&format!("one of: {}", all.join(", "))))
        }
        Kind::Texts => {
            let all = match unquoted(value.clone()) {
                Value::Array(all) => all,
                _ => vec![value],
            };
            all.into_iter()
                .map(text)
                .collect::<Option<_>>()
                .ok_or_else(|| wrong("a list of strings"))
        }
        Kind::Objects => {
            let all = flattened(value, &unquoted);
            match all
                .iter()
                .find(|item| !item.is_object())
                .map(|item| item.as_str().map(serde_json::from_str::<Value>))
            {
                None => Ok(all.into()),
                Some(Some(Err(error))) => Err(wrong(&format!("a list of JSON objects: {error}"))),
                Some(_) => Err(wrong("a list of JSON objects")),
            }
        }
    }
}

/// One item, a list, or lists in a list, as a repeated flag gives them.
fn flattened(value: Value, unquoted: &dyn Fn(Value) -> Value) -> Vec<Value> {
    let items = |value| match unquoted(value) {
        Value::Array(items) => items,
        one => vec![one],
    };
    items(value).into_iter().flat_map(items).collect()
}
