//! Parses selector text into steps. Errors point at the offending column.

use std::ops::Range;

use regex::RegexBuilder;

use super::{Alternatives, Attribute, Chain, Direction, Filter, Step, Test};
use crate::text::{closest, fold_text, one_line, quote};
use crate::{Error, Result, Role, State, States};

const MAX_BYTES: usize = 4096;
const MAX_NESTING: usize = 8;
const MAX_REGEX_BYTES: usize = 1 << 20;

/// Whether a chain may start with a ref.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Refs {
    Allowed,
    Refused,
}

/// Returns the selector, and the ref in it.
pub(super) fn parse(source: &str, refs: Refs) -> Result<(Alternatives, Option<String>)> {
    let mut parser = Parser::new(source, refs);
    Ok((parser.selector()?, parser.reference.map(str::to_owned)))
}

fn is_ref(word: &str) -> bool {
    word.strip_prefix(['e', 'w']).is_some_and(|number| number.parse::<u64>().is_ok())
}

/// A part of a selector that is data rather than syntax.
pub(super) enum Literal {
    /// A string, unquoted and unescaped.
    Text(String),
    /// The pattern between the slashes.
    Regex(String),
}

/// Returns each literal with its byte range in `source`.
pub(super) fn literals(source: &str) -> Result<Vec<(Range<usize>, Literal)>> {
    let mut parser = Parser { literals: Some(Vec::new()), ..Parser::new(source, Refs::Allowed) };
    parser.selector()?;
    Ok(parser.literals.unwrap_or_default())
}

/// Whether a selector is relative to an element, as in `:has`, and so may start with `>`.
#[derive(Clone, Copy, PartialEq)]
enum Anchoring {
    Absolute,
    Relative,
}

struct Parser<'a> {
    source: &'a str,
    at: usize,
    nesting: usize,
    refs: Refs,
    reference: Option<&'a str>,
    /// Set when literals are being collected, in which case their contents are not validated.
    literals: Option<Vec<(Range<usize>, Literal)>>,
}

/// Word processors and chat windows turn straight quotes into curly ones.
fn closing_quote(opening: char) -> Option<char> {
    match opening {
        '"' | '\'' => Some(opening),
        '“' => Some('”'),
        '‘' => Some('’'),
        _ => None,
    }
}

impl<'a> Parser<'a> {
    fn new(source: &'a str, refs: Refs) -> Self {
        Self { source, at: 0, nesting: 0, refs, reference: None, literals: None }
    }

    fn selector(&mut self) -> Result<Alternatives> {
        if self.source.len() > MAX_BYTES {
            return Err(Error::invalid(format!("the selector is longer than {MAX_BYTES} bytes")));
        }
        let alternatives = self.alternatives(Anchoring::Absolute)?;
        match self.peek() {
            None => Ok(alternatives),
            Some(_) => Err(self.error("this `)` closes nothing")),
        }
    }

    /// Records `text` as a literal that spans from `start` to the current position.
    fn literal(&mut self, start: usize, text: String) -> String {
        if let Some(literals) = &mut self.literals {
            literals.push((start..self.at, Literal::Text(text.clone())));
        }
        text
    }

    fn rest(&self) -> &'a str {
        &self.source[self.at..]
    }

    fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    fn next(&mut self) -> Option<char> {
        self.peek().inspect(|c| self.at += c.len_utf8())
    }

    fn eat(&mut self, token: &str) -> bool {
        let found = self.rest().starts_with(token);
        self.at += if found { token.len() } else { 0 };
        found
    }

    fn take_while(&mut self, test: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken = &rest[..rest.find(|c| !test(c)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    fn skip_spaces(&mut self) -> bool {
        !self.take_while(char::is_whitespace).is_empty()
    }

    fn word(&mut self) -> &'a str {
        self.take_while(|c| c.is_alphanumeric() || c == '_' || c == '-')
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        self.skip_spaces();
        if self.eat(token) { Ok(()) } else { Err(self.error(format!("expected `{token}`"))) }
    }

    fn error(&self, problem: impl AsRef<str>) -> Error {
        self.error_at(self.at, problem)
    }

    fn error_at(&self, at: usize, problem: impl AsRef<str>) -> Error {
        let before = self.source[..at].chars().count();
        Error::invalid(format!("selector, column {}: {}", before + 1, problem.as_ref()))
            .with_details([format!("  {}", one_line(self.source)), format!("  {:before$}^", "")])
    }

    fn unknown<'k>(&self, word: &str, kind: &str, known: impl Iterator<Item = &'k str>) -> Error {
        let known: Vec<_> = known.collect();
        let hint = match closest(word, known.iter().copied()) {
            Some(suggestion) => format!("did you mean {suggestion}?"),
            None => format!("use one of: {}", known.join(", ")),
        };
        self.error_at(self.at - word.len(), format!("`{word}` is not {kind}")).with_hint(hint)
    }

    fn alternatives(&mut self, anchoring: Anchoring) -> Result<Alternatives> {
        let mut chains = vec![self.chain(anchoring)?];
        while self.eat(",") {
            chains.push(self.chain(anchoring)?);
        }
        Ok(chains)
    }

    fn chain(&mut self, anchoring: Anchoring) -> Result<Chain> {
        let mut steps = Vec::new();
        self.skip_spaces();
        loop {
            let anchoring = if steps.is_empty() { anchoring } else { Anchoring::Relative };
            let child_only = anchoring == Anchoring::Relative && self.eat(">");
            self.skip_spaces();
            if child_only && self.peek() == Some('(') {
                return Err(self.error("put `>` inside the parentheses, before each alternative"));
            }
            let may_be_ref = steps.is_empty() && self.refs == Refs::Allowed;
            let start = match self.peek() {
                Some('(') => {
                    Some(Step { group: Some(self.argument(anchoring)?), ..Step::default() })
                }
                _ if may_be_ref => self.referred()?,
                _ => None,
            };
            let step = match start {
                Some(start) => self.with_filters(start)?,
                None => self.step()?,
            };
            steps.push(Step { child_only, ..step });
            let spaced = self.skip_spaces();
            match self.peek() {
                None | Some(',' | ')') => return Ok(steps),
                Some('>') => {}
                Some(_) if spaced => {}
                Some(_) => return Err(self.error("expected a space, `>`, `,` or a filter")),
            }
        }
    }

    fn step(&mut self) -> Result<Step> {
        let start = self.at;
        let mut step = Step::default();
        if !self.eat("*") {
            step.role = self.role()?;
        }
        let after_role = self.at;
        self.skip_spaces();
        step.name = self.string()?;
        if step.name.is_none() {
            self.at = after_role;
        }
        let step = self.with_filters(step)?;
        if self.at == start {
            return Err(self.error("expected a role, a \"name\", `*` or a filter"));
        }
        Ok(step)
    }

    fn with_filters(&mut self, mut step: Step) -> Result<Step> {
        loop {
            if self.eat("[") {
                step.filters.push(self.bracketed()?);
            } else if self.eat(":") {
                step.filters.push(self.function()?);
            } else {
                return Ok(step);
            }
        }
    }

    /// Takes a ref, if one comes next.
    fn referred(&mut self) -> Result<Option<Step>> {
        let start = self.at;
        let word = self.word();
        if !is_ref(word) {
            self.at = start;
            return Ok(None);
        }
        if *self.reference.get_or_insert(word) != word {
            return Err(self.error_at(start, "a selector can have only one ref"));
        }
        Ok(Some(Step { filters: vec![Filter::Referred], ..Step::default() }))
    }

    fn role(&mut self) -> Result<Option<Role>> {
        let word = self.word();
        let role = Role::parse(word);
        if word.is_empty() || role.is_some() {
            return Ok(role);
        }
        let error = self.unknown(word, "a role", Role::names());
        if word.starts_with(char::is_lowercase) && closest(word, Role::names()).is_some() {
            return Err(error);
        }
        let name = format!("{word}{}", self.take_while(|c| c.is_alphanumeric() || c == ' '));
        Err(error.with_hint(format!("a name goes in quotes: {}", quote(name.trim()))))
    }

    fn string(&mut self) -> Result<Option<String>> {
        let start = self.at;
        let Some(closing) = self.peek().and_then(closing_quote) else { return Ok(None) };
        self.next();
        let mut text = String::new();
        loop {
            match self.next() {
                None => return Err(self.error_at(start, "this quote is never closed")),
                Some('\\') => self.escape(&mut text)?,
                Some(c) if c == closing => return Ok(Some(self.literal(start, text))),
                Some(c) => text.push(c),
            }
        }
    }

    fn escape(&mut self, text: &mut String) -> Result<()> {
        let start = self.at - 1;
        match self.next() {
            Some('n') => text.push('\n'),
            Some('t') => text.push('\t'),
            Some('r') => text.push('\r'),
            Some('u') => {
                // The character is either one escape or a surrogate pair of two.
                let decode = |len| {
                    let escape = self.source.get(start..start + len)?;
                    Some((serde_json::from_str::<char>(&format!("\"{escape}\"")).ok()?, len))
                };
                let (c, len) = (decode(6).or_else(|| decode(12)))
                    .ok_or_else(|| self.error_at(start, "`\\u` needs four hex digits"))?;
                text.push(c);
                self.at = start + len;
            }
            Some(c) if !c.is_alphanumeric() => text.push(c),
            // Keep the backslash of an unknown escape, so that Windows paths work.
            other => text.extend(['\\'].into_iter().chain(other)),
        }
        Ok(())
    }

    fn bracketed(&mut self) -> Result<Filter> {
        self.skip_spaces();
        let word = self.word();
        let attribute = match &*word.to_lowercase() {
            "name" => Attribute::Name,
            "value" => Attribute::Value,
            "description" => Attribute::Description,
            "id" => Attribute::Id,
            "role" => Attribute::Role,
            _ => return self.state(word),
        };
        self.skip_spaces();
        let test = self.test(attribute)?;
        self.expect("]")?;
        Ok(Filter::Attribute(attribute, test))
    }

    fn state(&mut self, word: &str) -> Result<Filter> {
        let Some((mask, set)) = States::parse_word(word) else {
            let attributes = ["name", "value", "description", "id", "role"];
            let known = State::all().map(State::as_str).chain(attributes);
            let error = self.unknown(word, "a state or an attribute", known);
            let hint = format!("give either the ref alone, {word}, or a selector");
            return Err(if is_ref(word) { error.with_hint(hint) } else { error });
        };
        let state = Filter::State { mask, set };
        self.skip_spaces();
        let operand = if self.eat("=") { Some(self.operand()?) } else { None };
        let filter = match operand.as_deref() {
            None | Some("true") => state,
            Some("false") => {
                Filter::Not(vec![vec![Step { filters: vec![state], ..Step::default() }]])
            }
            Some(_) if self.literals.is_some() => state,
            Some(_) => return Err(self.error("a state is either true or false")),
        };
        self.expect("]")?;
        Ok(filter)
    }

    fn test(&mut self, attribute: Attribute) -> Result<Test> {
        let partial = [
            ("*=", Test::Contains as fn(_) -> _),
            ("^=", Test::StartsWith),
            ("$=", Test::EndsWith),
        ];
        for (operator, test) in partial {
            if self.eat(operator) {
                return Ok(test(self.operand()?.to_lowercase()));
            }
        }
        if !self.eat("=") {
            return Err(self.error("expected `=`, `*=`, `^=` or `$=`"));
        }
        self.skip_spaces();
        if self.peek() == Some('/') {
            return self.regex();
        }
        let operand = self.operand()?;
        Ok(Test::Equals(match (attribute, Role::parse(&operand)) {
            (Attribute::Role, Some(role)) => role.to_string(),
            _ => operand,
        }))
    }

    fn operand(&mut self) -> Result<String> {
        self.skip_spaces();
        let start = self.at;
        match self.string()? {
            Some(text) => Ok(text),
            None => match self.take_while(|c| c != ']').trim() {
                "" => Err(self.error("expected a value")),
                bare => Ok(self.literal(start, bare.to_owned())),
            },
        }
    }

    fn regex(&mut self) -> Result<Test> {
        let start = self.at;
        self.next();
        loop {
            match self.next() {
                None => return Err(self.error_at(start, "this `/` is never closed")),
                Some('\\') => _ = self.next(),
                Some('/') => break,
                Some(_) => {}
            }
        }
        let inside = start + 1..self.at - 1;
        let mut pattern = &self.source[inside.clone()];
        if let Some(literals) = &mut self.literals {
            literals.push((inside, Literal::Regex(std::mem::take(&mut pattern).to_owned())));
        }
        let mut builder = RegexBuilder::new(pattern);
        builder.case_insensitive(self.eat("i")).size_limit(MAX_REGEX_BYTES);
        builder.build().map(Test::Matches).map_err(|error| {
            let reason = error.to_string();
            let reason = reason.lines().last().unwrap_or_default().trim_start_matches("error: ");
            self.error_at(start, format!("bad regular expression: {reason}"))
        })
    }

    fn function(&mut self) -> Result<Filter> {
        let name = self.word();
        let direction = match name {
            "nth" => return self.nth(),
            "index" => return self.index(),
            "has-text" => return self.has_text(),
            "has" => return self.argument(Anchoring::Relative).map(Filter::Has),
            "not" => return self.argument(Anchoring::Absolute).map(Filter::Not),
            "right-of" => Direction::Right,
            "left-of" => Direction::Left,
            "below" => Direction::Below,
            "above" => Direction::Above,
            _ => {
                let known = [
                    "has", "has-text", "not", "nth", "index", "right-of", "left-of", "below",
                    "above",
                ];
                let error = self.unknown(name, "a filter", known.into_iter());
                return Err(match States::parse_word(name) {
                    Some(_) => error.with_hint(format!("a state goes in brackets: [{name}]")),
                    None => error,
                });
            }
        };
        Ok(Filter::Beside(direction, self.argument(Anchoring::Absolute)?))
    }

    fn nth(&mut self) -> Result<Filter> {
        self.expect("(")?;
        self.skip_spaces();
        let start = self.at;
        let Ok(number @ 1..) = self.word().parse() else {
            return Err(self.error_at(start, "nth takes a number, and counts from 1"));
        };
        self.expect(")")?;
        Ok(Filter::Nth(number))
    }

    fn index(&mut self) -> Result<Filter> {
        self.expect("(")?;
        self.skip_spaces();
        let start = self.at;
        let Ok(index) = self.word().parse() else {
            return Err(
                self.error_at(start, "index takes a number: 0 for the first, -1 for the last")
            );
        };
        self.expect(")")?;
        Ok(Filter::Index(index))
    }

    fn has_text(&mut self) -> Result<Filter> {
        self.expect("(")?;
        self.skip_spaces();
        let text = self.string()?.ok_or_else(|| self.error("has-text takes a text in quotes"))?;
        self.expect(")")?;
        Ok(Filter::HasText(fold_text(&text)))
    }

    fn argument(&mut self, anchoring: Anchoring) -> Result<Alternatives> {
        self.expect("(")?;
        if self.nesting == MAX_NESTING {
            return Err(self.error(format!("filters nest more than {MAX_NESTING} deep")));
        }
        self.nesting += 1;
        let inner = self.alternatives(anchoring)?;
        self.nesting -= 1;
        self.expect(")")?;
        Ok(inner)
    }
}
