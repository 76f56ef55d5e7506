//! Reading a flow file.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::Read;
use std::path::Path;

use a11y_core::text::quote_short;
use a11y_core::{Code, Error, Result};
use a11y_engine::quote_path;
use serde_json::Value;

use crate::format::yaml::{self, Node, Shape, at_line};
use crate::request::Arguments;
use crate::toolbox::suggest_name;

pub(crate) const VERSION: &str = "1";
pub const MAX_STEPS: usize = 1000;
/// How long a step waits for its target, and then for what it expects.
pub(crate) const STEP_TIMEOUT_MS: u64 = 10_000;
pub(crate) const MAX_FLOW_BYTES: usize = 16 << 20;
const KEYS: [&str; 7] = ["version", "name", "params", "window", "timeout_ms", "steps", "on_error"];

#[derive(Default)]
pub(crate) struct Flow {
    pub(crate) name: Option<String>,
    /// Each with its default, if it has one.
    pub(crate) params: BTreeMap<String, Option<String>>,
    pub(crate) window: Option<Value>,
    pub(crate) timeout_ms: u64,
    pub(crate) steps: Vec<SourceStep>,
    pub(crate) on_error: Vec<SourceStep>,
}

/// A step as it was given.
#[derive(Clone, Default)]
pub(crate) struct SourceStep {
    pub(crate) arguments: Arguments,
    /// In a file: the line that it starts on, and that of each key.
    pub(crate) line: Option<usize>,
    lines: HashMap<String, usize>,
}

impl SourceStep {
    pub(crate) fn is_in_file(&self) -> bool {
        self.line.is_some()
    }

    /// The line of a key, or else of the step.
    pub(crate) fn line_of(&self, key: &str) -> Option<usize> {
        self.lines.get(key).copied().or(self.line)
    }
}

fn pairs(node: Node, what: &str) -> Result<Vec<(String, Node)>> {
    match node.shape {
        Shape::Map(pairs) => Ok(pairs),
        Shape::Nothing => Ok(Vec::new()),
        _ => Err(at_line(node.line, format!("{what} must be lines of `key: value`"))),
    }
}

fn text(node: Node, what: &str) -> Result<Option<String>> {
    match node.shape {
        Shape::Text(text) => Ok(Some(text)),
        Shape::Nothing => Ok(None),
        _ => Err(at_line(node.line, format!("{what} must be text"))),
    }
}

fn step(node: Node) -> Result<SourceStep> {
    let mut step = SourceStep { line: Some(node.line), ..SourceStep::default() };
    for (key, value) in pairs(node, "a step")? {
        step.lines.insert(key.clone(), value.line);
        step.arguments.insert(key, value.into_json());
    }
    Ok(step)
}

fn steps(node: Node, key: &str) -> Result<Vec<SourceStep>> {
    match node.shape {
        Shape::Nothing => Ok(Vec::new()),
        Shape::List(steps) if steps.len() <= MAX_STEPS => steps.into_iter().map(step).collect(),
        _ => Err(at_line(
            node.line,
            format!("{key} must be a list of at most {MAX_STEPS}, each after `- `"),
        )),
    }
}

/// Reads at most one byte more than `limit`, so that the caller can tell a file that is too long.
pub(crate) fn read_file(path: &Path, limit: usize) -> Result<Vec<u8>> {
    if !path.is_file() {
        return Err(Error::new(Code::NotFound, format!("there is no file {}", quote_path(path)))
            .with_hint("correct the path"));
    }
    let mut bytes = Vec::new();
    let read =
        File::open(path).and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes));
    read.map_err(|error| Error::invalid(format!("cannot read {}: {error}", quote_path(path))))?;
    Ok(bytes)
}

impl Flow {
    pub(crate) fn inline(steps: Vec<Arguments>) -> Self {
        let steps = steps
            .into_iter()
            .map(|arguments| SourceStep { arguments, ..SourceStep::default() })
            .collect();
        Self { steps, ..Self::default() }
    }

    pub(crate) fn load(path: &Path) -> Result<Self> {
        let bytes = read_file(path, MAX_FLOW_BYTES)?;
        Self::parse(&bytes).map_err(|error| {
            let message = format!("{}, {}; no step was run", quote_path(path), error.message());
            error.with_message(message)
        })
    }

    pub(crate) fn parse(bytes: &[u8]) -> Result<Self> {
        if bytes.len() > MAX_FLOW_BYTES {
            return Err(Error::invalid(format!("it is longer than {MAX_FLOW_BYTES} bytes")));
        }
        let (source, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
        if is_malformed {
            let line = source.lines().position(|line| line.contains(char::REPLACEMENT_CHARACTER));
            return Err(at_line(line.unwrap_or(0) + 1, "this is not UTF-8")
                .with_hint("save the file as UTF-8"));
        }
        let mut top = pairs(yaml::read(&source)?, "a flow")?;
        // A later version may have other keys, so this comes first.
        let at = top.iter().position(|(key, _)| key == "version");
        let (_, version) = top.remove(
            at.ok_or_else(|| at_line(1, format!("a flow starts with `version: {VERSION}`")))?,
        );
        let line = version.line;
        let version = text(version, "version")?.unwrap_or_default();
        if version.trim_end_matches(".0") != VERSION {
            return Err(at_line(
                line,
                format!("this a11y reads version {VERSION}, not {}", quote_short(&version)),
            )
            .with_hint("upgrade a11y"));
        }
        let mut flow = Self { timeout_ms: STEP_TIMEOUT_MS, ..Self::default() };
        for (key, node) in top {
            flow.set_key(&key, node)?;
        }
        if flow.steps.is_empty() {
            return Err(at_line(line, "the flow has no steps"));
        }
        Ok(flow)
    }

    fn set_key(&mut self, key: &str, node: Node) -> Result<()> {
        let line = node.line;
        match key {
            "name" => self.name = text(node, key)?,
            "window" => self.window = Some(node.into_json()),
            "timeout_ms" => {
                let number = text(node, key)?.and_then(|number| number.parse().ok());
                self.timeout_ms =
                    number.ok_or_else(|| at_line(line, "timeout_ms must be a whole number"))?;
            }
            "params" => {
                for (name, default) in pairs(node, key)? {
                    self.params.insert(name, text(default, "a parameter's default")?);
                }
            }
            "steps" => self.steps = steps(node, key)?,
            "on_error" => self.on_error = steps(node, key)?,
            _ => {
                return Err(at_line(line, format!("a flow has no key {}", quote_short(key)))
                    .with_hint(suggest_name(key, KEYS.into_iter())));
            }
        }
        Ok(())
    }
}
