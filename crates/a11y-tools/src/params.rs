//! A tool's parameters, taken from its type, and the checking of arguments against them.

use a11y_core::text::{clip, quote_short};
use a11y_core::{Error, Result};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use crate::{Arguments, Tool, advice};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    Text,
    Flag,
    Count,
    /// A whole number that may be negative.
    Number,
    Choice(Vec<String>),
    Texts,
    Objects,
    /// Names, each with a text.
    Pairs,
}

#[derive(Clone, Debug)]
pub struct Param {
    pub name: String,
    pub about: String,
    pub kind: Kind,
    pub required: bool,
    pub positional: bool,
}

impl Param {
    pub(crate) fn flag(name: &str, about: &str) -> Self {
        Self {
            name: name.into(),
            about: about.into(),
            kind: Kind::Flag,
            required: false,
            positional: false,
        }
    }
}

pub(crate) fn of<T: JsonSchema>(positional: &[&str]) -> Vec<Param> {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let schema = settings.into_generator().into_root_schema_for::<T>().to_value();
    let lists = |list: &Value, word: &str| {
        list == word || list.as_array().is_some_and(|all| all.contains(&json!(word)))
    };
    let param = |(name, property): (&String, &Value)| {
        let kind = match (&property["type"], property["enum"].as_array()) {
            (_, Some(all)) => {
                Kind::Choice(all.iter().filter_map(Value::as_str).map(Into::into).collect())
            }
            (kind, _) if lists(kind, "boolean") => Kind::Flag,
            (kind, _) if lists(kind, "integer") && property["minimum"] == 0 => Kind::Count,
            (kind, _) if lists(kind, "integer") => Kind::Number,
            (kind, _) if lists(kind, "array") && property["items"]["type"] == "object" => {
                Kind::Objects
            }
            (kind, _) if lists(kind, "array") => Kind::Texts,
            (kind, _) if lists(kind, "object") => Kind::Pairs,
            _ => Kind::Text,
        };
        Param {
            name: name.clone(),
            about: property["description"].as_str().unwrap_or_default().replace('\n', " "),
            kind,
            required: lists(&schema["required"], name),
            positional: positional.contains(&&**name),
        }
    };
    let mut params: Vec<_> =
        schema["properties"].as_object().into_iter().flatten().map(param).collect();
    params.sort_by_key(|param| {
        positional.iter().position(|name| *name == param.name).unwrap_or(usize::MAX)
    });
    params
}

/// Some clients let a model send only the properties that are declared, so the most used are.
fn step_schema() -> Value {
    let texts = ["tool", "target", "value", "text", "keys", "path", "window", "expect"];
    let properties: Value =
        texts.into_iter().map(|name| (name, json!({"type": "string"}))).collect();
    json!({"type": "object", "properties": properties, "required": ["tool"], "additionalProperties": true})
}

pub(crate) fn schema(params: &[Param]) -> Arguments {
    let property = |param: &Param| {
        let mut property = match &param.kind {
            Kind::Text => json!({"type": "string"}),
            Kind::Flag => json!({"type": "boolean"}),
            Kind::Count | Kind::Number => json!({"type": "integer"}),
            Kind::Choice(all) => json!({"type": "string", "enum": all}),
            Kind::Texts => json!({"type": "array", "items": {"type": "string"}}),
            Kind::Objects => json!({"type": "array", "items": step_schema()}),
            Kind::Pairs => json!({"type": "object", "additionalProperties": {"type": "string"}}),
        };
        property["description"] = json!(param.about);
        (param.name.clone(), property)
    };
    let required: Vec<_> =
        params.iter().filter(|param| param.required).map(|param| &param.name).collect();
    let mut schema = Arguments::new();
    schema.insert("type".into(), json!("object"));
    schema.insert("properties".into(), params.iter().map(property).collect());
    schema.extend((!required.is_empty()).then(|| ("required".into(), json!(required))));
    schema
}

pub(crate) fn named<'a>(tool: &'a Tool, name: &str) -> Result<&'a Param> {
    tool.params.iter().find(|param| param.name == name).ok_or_else(|| {
        let known = tool.params.iter().map(|param| &*param.name);
        Error::invalid(format!("{} has no argument {}", tool.name, quote_short(name))).with_hint(
            if tool.params.is_empty() { "give none".into() } else { advice(name, known) },
        )
    })
}

/// The arguments with the types that the tool declares.
pub(crate) fn check(tool: &Tool, arguments: Arguments) -> Result<Arguments> {
    let mut checked = Arguments::new();
    for (name, value) in arguments {
        let param = named(tool, &name)?;
        if !value.is_null() && (value != "" || param.kind == Kind::Text) {
            checked.insert(name, coerce(param, value)?);
        }
    }
    match tool.params.iter().find(|param| param.required && !checked.contains_key(&param.name)) {
        Some(missing) => {
            Err(Error::invalid(format!("{} needs {}: {}", tool.name, missing.name, missing.about)))
        }
        None => Ok(checked),
    }
}

/// Models send `"true"`, `"5"`, JSON inside a string, and a bare number for a string.
pub(crate) fn coerce(param: &Param, value: Value) -> Result<Value> {
    let wrong = |wanted: &str| Error::invalid(format!("{} must be {wanted}", param.name));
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
    match &param.kind {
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
                if all.iter().all(Value::is_i64)
                    && matches!(&*param.name, "region" | "from" | "to") =>
            {
                Ok(Value::Array(all).to_string().into())
            }
            _ => Err(wrong("a string")),
        },
        Kind::Flag => {
            let value =
                value.as_str().map_or(value.clone(), |text| clip(text, 20).to_lowercase().into());
            unquoted(value).as_bool().map(Value::from).ok_or_else(|| wrong("true or false"))
        }
        Kind::Count | Kind::Number => {
            let least = if param.kind == Kind::Count { 0.0 } else { -1e9 };
            // The middle of a box is often half way between two pixels.
            let is_coordinate = matches!(&*param.name, "x" | "y");
            let number =
                unquoted(value).as_f64().map(|n| if is_coordinate { n.floor() } else { n });
            let whole = number.filter(|n| n.fract() == 0.0 && (least..=1e9).contains(n));
            whole
                .map(|n| Value::from(n as i64))
                .ok_or_else(|| wrong(&format!("a whole number from {least} to 1000000000")))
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
