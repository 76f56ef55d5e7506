//! The YAML of a flow, read and written. Every scalar is text as it was typed, so that `007`, `1.10`
//! and `no` stay what they are.

use a11y_core::text::{quote, quote_short};
use a11y_core::{Error, Result};
use saphyr_parser::{Event, Parser, ScalarStyle, StrInput};
use serde_json::Value;

const MAX_DEPTH: usize = 6;
/// Values and lines are limited, as each takes many times its size in memory once it is parsed.
const MAX_NODES: usize = 100_000;
const MAX_LINES: usize = 1_000_000;

#[derive(Debug)]
pub(crate) struct Node {
    pub(crate) line: usize,
    pub(crate) shape: Shape,
}

#[derive(Debug)]
pub(crate) enum Shape {
    Nothing,
    Text(String),
    List(Vec<Node>),
    /// A value's line is that of its key.
    Map(Vec<(String, Node)>),
}

pub(crate) fn at_line(line: usize, problem: impl std::fmt::Display) -> Error {
    Error::invalid(format!("line {line}: {problem}"))
}

fn truncated_by_comment(line: usize) -> Error {
    at_line(line, "YAML would end this value at ` #`, and take the rest for a comment")
        .with_hint("put the value in 'single quotes', or put two spaces before a comment")
}

impl Node {
    pub(crate) fn into_json(self) -> Value {
        match self.shape {
            Shape::Nothing => Value::Null,
            Shape::Text(text) => text.into(),
            Shape::List(items) => items.into_iter().map(Self::into_json).collect(),
            Shape::Map(pairs) => {
                pairs.into_iter().map(|(key, node)| (key, node.into_json())).collect()
            }
        }
    }
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    /// For each line that has ` #`, what comes before that and the rest.
    comments: Vec<Option<(&'a str, &'a str)>>,
    /// Whether the last event was a value without quotes that runs into what YAML takes for a comment.
    is_truncated: bool,
    nodes: usize,
}

/// Whether what follows a value reads as more of it, as in `12 Elm St #4`, and not as a remark.
fn continues_value(rest: &str) -> bool {
    let Some(comment) = rest.strip_prefix(" #") else { return false };
    comment.starts_with(|c: char| !c.is_whitespace() && c != '#')
        || comment.trim_start().starts_with(|c: char| c.is_ascii_digit())
}

/// Whether a key's value may be any text, so that it can hold a `#`.
fn takes_any_text(key: &str, value: &Shape) -> bool {
    let is_flag = matches!(value, Shape::Text(text) if text == "true" || text == "false");
    !is_flag && !matches!(key, "tool" | "version" | "ms") && !key.ends_with("_ms")
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Result<(Event<'a>, usize)> {
        match self.parser.next_event() {
            None => Ok((Event::StreamEnd, 0)),
            Some(Ok((event, span))) => {
                self.is_truncated = match &event {
                    Event::Scalar(text, ScalarStyle::Plain, ..) => self.is_truncated_at(span.end.line(), text),
                    _ => false,
                };
                Ok((event, span.start.line()))
            }
            Some(Err(error)) => Err(at_line(error.marker().line(), format!("this is not YAML: {}", error.info()))
                .with_hint("indent with spaces, and put a value in 'single quotes' if it holds `: ` or starts with a mark")),
        }
    }

    fn is_truncated_at(&self, line: usize, text: &str) -> bool {
        let Some(Some((before, rest))) = self.comments.get(line.saturating_sub(1)) else {
            return false;
        };
        let last_word = text.rsplit(' ').next().unwrap_or_default();
        let end = if matches!(text, "" | "~") { ":" } else { last_word };
        before.ends_with(end) && continues_value(rest)
    }

    /// None at the end of a list, a map or the file.
    fn node(&mut self, depth: usize) -> Result<Option<Node>> {
        let (event, line) = self.next()?;
        self.nodes += 1;
        if self.nodes > MAX_NODES {
            return Err(at_line(line, format!("a flow has at most {MAX_NODES} keys and values")));
        }
        if depth > MAX_DEPTH {
            return Err(at_line(line, format!("lists and maps nest more than {MAX_DEPTH} deep")));
        }
        let shape = match event {
            Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd | Event::Nothing => {
                return self.node(depth);
            }
            Event::SequenceEnd | Event::MappingEnd | Event::StreamEnd => return Ok(None),
            Event::Scalar(text, ScalarStyle::Plain, _, None)
                if matches!(&*text, "" | "~" | "null") =>
            {
                Shape::Nothing
            }
            Event::Scalar(text, _, 0, None) => Shape::Text(text.into_owned()),
            Event::SequenceStart(0, None) => Shape::List(self.items(depth + 1)?),
            Event::MappingStart(0, None) => Shape::Map(self.pairs(depth + 1)?),
            _ => {
                return Err(at_line(line, "a flow has no anchors, aliases or tags")
                    .with_hint("put a value that starts with &, * or ! in 'single quotes'"));
            }
        };
        Ok(Some(Node { line, shape }))
    }

    fn items(&mut self, depth: usize) -> Result<Vec<Node>> {
        let mut items = Vec::new();
        while let Some(item) = self.node(depth)? {
            if self.is_truncated {
                return Err(truncated_by_comment(item.line));
            }
            items.push(item);
        }
        Ok(items)
    }

    fn pairs(&mut self, depth: usize) -> Result<Vec<(String, Node)>> {
        let (mut pairs, mut keys) = (Vec::new(), std::collections::HashSet::new());
        while let Some(Node { line, shape }) = self.node(depth)? {
            let Shape::Text(key) = shape else { return Err(at_line(line, "a key must be a word")) };
            if !keys.insert(key.clone()) {
                return Err(at_line(line, format!("{} is given twice", quote_short(&key)))
                    .with_hint("start each step with `- `"));
            }
            let shape = self.node(depth)?.map_or(Shape::Nothing, |node| node.shape);
            if self.is_truncated && takes_any_text(&key, &shape) {
                return Err(truncated_by_comment(line));
            }
            pairs.push((key, Node { line, shape }));
        }
        Ok(pairs)
    }
}

pub(crate) fn read(text: &str) -> Result<Node> {
    // The parser would take it for the end of the file.
    if let Some(at) = text.find('\0') {
        return Err(at_line(
            text[..at].matches('\n').count() + 1,
            "it holds a NUL, so it is not text in UTF-8",
        ));
    }
    if text.lines().nth(MAX_LINES).is_some() {
        return Err(at_line(MAX_LINES + 1, format!("a flow has at most {MAX_LINES} lines")));
    }
    let comments = text.lines().map(|line| Some(line.split_at(line.find(" #")?))).collect();
    let mut reader =
        Reader { parser: Parser::new_from_str(text), comments, is_truncated: false, nodes: 0 };
    let first = reader.node(0)?.unwrap_or(Node { line: 1, shape: Shape::Nothing });
    match reader.node(0)?.filter(|second| !matches!(second.shape, Shape::Nothing)) {
        Some(second) => Err(at_line(second.line, "a file holds one flow")),
        None => Ok(first),
    }
}

/// Whether other YAML readers would take it for a number, a boolean or null.
fn looks_typed(text: &str) -> bool {
    let words = ["true", "false", "yes", "no", "on", "off", "y", "n", "null"];
    words.contains(&&*text.to_lowercase())
        || text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c))
}

fn is_printable(c: char) -> bool {
    !c.is_control()
        && !matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// The plainest way to write `text` that reads back the same. `indent` is that of a block, if it may be one.
fn scalar(text: &str, indent: Option<&str>) -> String {
    let is_one_line = text.chars().all(is_printable);
    // An editor may trim the ends of a block's lines.
    let is_tidy =
        |line: &str| line.chars().all(|c| is_printable(c) || c == '\t') && line.trim_end() == line;
    let block =
        indent.filter(|_| text.contains('\n') && text.split('\n').all(is_tidy)).map(|indent| {
            let lines: String = text
                .lines()
                .map(|line| format!("\n{}{line}", if line.is_empty() { "" } else { indent }))
                .collect();
            format!("|{}{lines}", if text.ends_with('\n') { "" } else { "-" })
        });
    let reads_back = |written: &String| {
        let (yaml, wanted) = match indent {
            Some(_) => (format!("k: {written}\n"), serde_json::json!({"k": text})),
            None => {
                (format!("[{written}, {{k: {written}}}]"), serde_json::json!([text, {"k": text}]))
            }
        };
        read(&yaml).is_ok_and(|node| node.into_json() == wanted)
    };
    let plain = (is_one_line && !looks_typed(text)).then(|| text.to_owned());
    let single = is_one_line.then(|| format!("'{}'", text.replace('\'', "''")));
    [plain, single, block].into_iter().flatten().find(reads_back).unwrap_or_else(|| {
        let escaped = |c: char| {
            if is_printable(c) { c.to_string() } else { format!("\\u{:04x}", u32::from(c)) }
        };
        quote(text).chars().map(escaped).collect()
    })
}

/// The YAML for a key's value.
pub(crate) fn write(value: &Value, indent: Option<&str>) -> String {
    match value {
        Value::String(text) => scalar(text, indent),
        Value::Array(items) => format!(
            "[{}]",
            items.iter().map(|item| write(item, None)).collect::<Vec<_>>().join(", ")
        ),
        Value::Object(pairs) => {
            let pairs: Vec<_> =
                pairs.iter().map(|(key, value)| format!("{key}: {}", write(value, None))).collect();
            format!("{{{}}}", pairs.join(", "))
        }
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    const MARKS: &str = "[-?:,\\[\\]{}#&*!|>'\"%@`$~ \t\n\r\\\\a1.\u{85}\u{feff}\u{2028}é]{0,12}";

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_text_reads_back_as_it_was(text in prop_oneof![MARKS, any::<String>()]) {
            let (own, inner) = (write(&json!(text), Some("      ")), write(&json!({"list": [text]}), None));
            let yaml = format!("steps:\n  - own: {own}\n    inner: {inner}\n");
            let wanted = json!({"steps": [{"own": text, "inner": {"list": [text]}}]});
            prop_assert_eq!(read(&yaml).unwrap().into_json(), wanted, "{}", yaml);
        }

        #[test]
        fn what_cannot_be_read_is_refused_with_its_line(parts in prop::collection::vec(MARKS, 0..5)) {
            prop_assert!(read(&parts.concat()).err().is_none_or(|error| error.message().starts_with("line ")));
        }
    }
}
