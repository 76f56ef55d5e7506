//! The JSON Schema of a flow file, for editors.

use a11y_flow::{StepForm, step_forms};
use serde_json::{Map, Value, json};

use crate::params::{Kind, Param};
use crate::table::{AllTools, Tool};

/// A flow takes every value as text, but an editor gives `7` and `true` their YAML types.
fn value_schema(param: &Param) -> Value {
    let (text, parameter) =
        (json!({"$ref": "#/definitions/text"}), json!({"$ref": "#/definitions/parameter"}));
    let alternatives = match &param.kind {
        _ if param.name.ends_with("window") => vec![text, json!({"$ref": "#/definitions/window"})],
        Kind::Text | Kind::Objects => vec![text],
        Kind::Flag => vec![json!({"type": "boolean"}), parameter],
        Kind::Count => vec![json!({"type": "integer", "minimum": 0}), parameter],
        Kind::Number => vec![json!({"type": "integer"}), parameter],
        Kind::Choice(all) => vec![json!({"enum": all}), parameter],
        Kind::Texts => vec![json!({"type": "array", "items": text}), text],
        Kind::Pairs => vec![json!({"type": "object", "additionalProperties": text})],
    };
    json!({"description": param.about, "anyOf": alternatives})
}

fn form_schema(form: StepForm) -> Value {
    let own = form.keys(&AllTools).into_iter().map(|key| Param {
        name: key.name.to_owned(),
        about: key.about.to_owned(),
        kind: key.scalar.into(),
        required: key.is_required,
        positional: false,
    });
    let params: Vec<_> = form
        .tool()
        .into_iter()
        .flat_map(|tool| Tool::with_id(tool).params.clone())
        .chain(own)
        .collect();
    let mut properties = Map::from_iter([("tool".to_owned(), json!(true))]);
    properties.extend(params.iter().map(|param| (param.name.clone(), value_schema(param))));
    let has_ocr_text = properties.contains_key("ocr_text");
    let is_required = |param: &&Param| param.required && !(has_ocr_text && param.name == "target");
    let required: Vec<_> = params.iter().filter(is_required).map(|param| &param.name).collect();
    json!({
        "if": {"properties": {"tool": {"const": form.name()}}, "required": ["tool"]},
        "then": {"properties": properties, "required": required, "additionalProperties": false},
    })
}

pub fn flow_schema() -> Value {
    let text = json!({"$ref": "#/definitions/text"});
    let steps = |about: &str| json!({"description": about, "type": "array", "items": {"$ref": "#/definitions/step"}});
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "a11y flow",
        "type": "object",
        "required": ["version", "steps"],
        "additionalProperties": false,
        "properties": {
            "version": {"enum": [1, "1"]},
            "name": {"description": "The suite's name in a report", "anyOf": [text]},
            "params": {
                "description": "Each parameter, with its default or nothing",
                "type": ["object", "null"],
                "additionalProperties": {"anyOf": [text, {"type": "null"}]},
            },
            "window": {"description": "For the steps that name none", "anyOf": [text, {"$ref": "#/definitions/window"}]},
            "timeout_ms": {"description": "How long a step waits for its target, and for what it expects", "type": "integer", "minimum": 0},
            "steps": steps("What to do, in order"),
            "on_error": steps("What to do after a step has failed, to get ready for the next row"),
        },
        "definitions": {
            "text": {"type": ["string", "number", "boolean"]},
            "parameter": {"type": "string", "pattern": "\\$\\{"},
            "window": {
                "type": "object",
                "properties": {"app": text, "title": text, "title_has": text},
                "additionalProperties": false,
                "minProperties": 1,
            },
            "step": {
                "type": "object",
                "required": ["tool"],
                "properties": {"tool": {"enum": step_forms().map(StepForm::name).collect::<Value>()}},
                "allOf": step_forms().map(form_schema).collect::<Value>(),
            },
        },
    })
}
