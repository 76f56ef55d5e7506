//! `a11y driver --describe`, from which the Python package's types and calls are generated.

use a11y_core::{Code, Role, State};
use a11y_engine::{EventKind, Verdict, Via};
use a11y_policy::{SETTINGS, Setting, Shape};
use a11y_tools::{Kind, Param, Tool, program_calls};
use serde_json::{Value, json};

pub(crate) fn describe() -> Value {
    let code = |code: &Code| json!({"name": code.as_str(), "about": code.about()});
    json!({
        "calls": program_calls().map(describe_call).collect::<Value>(),
        "codes": Code::ALL.iter().map(code).collect::<Value>(),
        "roles": Role::all().map(Role::as_str).collect::<Value>(),
        "states": State::all().map(State::as_str).collect::<Value>(),
        "verdicts": Verdict::ALL,
        "vias": Via::ALL,
        "event_kinds": EventKind::ALL,
        "settings": SETTINGS.iter().map(describe_setting).collect::<Value>(),
    })
}

fn describe_call(tool: &Tool) -> Value {
    let params: Value = tool.params.iter().map(describe_param).collect();
    json!({"name": tool.name, "about": tool.about, "mutates": tool.id.mutates(), "params": params})
}

fn describe_param(Param { name, about, kind, required, positional }: &Param) -> Value {
    let (kind, choices) = match kind {
        Kind::Text => ("text", None),
        Kind::Flag => ("flag", None),
        Kind::Count => ("count", None),
        Kind::Number => ("number", None),
        Kind::Choice(choices) => ("choice", Some(choices)),
        Kind::Texts => ("texts", None),
        Kind::Objects => ("objects", None),
        Kind::Pairs => ("pairs", None),
    };
    json!({"name": name, "about": about, "kind": kind, "choices": choices, "required": required, "positional": positional})
}

fn describe_setting(setting: &Setting) -> Value {
    let (kind, choices) = match setting.shape {
        Shape::Switch => ("flag", None),
        Shape::List => ("texts", None),
        Shape::One("N") => ("count", None),
        Shape::One("FACTOR") => ("factor", None),
        Shape::One("FILE") => ("path", None),
        Shape::One(words) if words.contains('|') => {
            ("choice", Some(words.split('|').collect::<Value>()))
        }
        Shape::One(_) => ("text", None),
    };
    json!({"name": setting.name, "about": setting.about, "kind": kind, "choices": choices})
}
