//! A tool's parameters, taken from its type, and their JSON Schema.

use a11y_flow::{Arguments, Scalar};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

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

impl From<Scalar> for Kind {
    fn from(scalar: Scalar) -> Self {
        match scalar {
            Scalar::Text => Self::Text,
            Scalar::Flag => Self::Flag,
            Scalar::Count => Self::Count,
            Scalar::Pairs => Self::Pairs,
        }
    }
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

pub(crate) fn params_of<T: JsonSchema>(positional: &[&str]) -> Vec<Param> {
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

/// Some clients let a model send only the properties that are declared, so the most used ones are declared.
fn step_schema() -> Value {
    let texts = ["tool", "target", "value", "text", "keys", "path", "window", "expect"];
    let properties: Value =
        texts.into_iter().map(|name| (name, json!({"type": "string"}))).collect();
    json!({"type": "object", "properties": properties, "required": ["tool"], "additionalProperties": true})
}

pub(crate) fn schema_of(params: &[Param]) -> Arguments {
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
