//! A program's assertion, which is tried until it holds.

use std::fmt;

use a11y_core::outline::Pattern;
use a11y_core::text::{plain_text, quote, without_direction_marks};
use a11y_core::{Error, Result, State};
use regex::{Regex, RegexBuilder};

use crate::command::target::TargetSpec;

const MAX_REGEX_BYTES: usize = 1 << 20;

#[derive(Clone, Debug)]
pub struct ExpectCommand {
    pub target: TargetSpec,
    pub condition: Condition,
    /// The condition must be known not to hold.
    pub negated: bool,
}

#[derive(Clone, Debug)]
pub enum Condition {
    /// Something matches.
    Visible,
    Name(TextTest),
    Value(TextTest),
    /// The names and values of the element and of all that is in it.
    Text(TextTest),
    State(State),
    Count(usize),
    Outline(Pattern),
    /// The whole stable outline.
    ExactOutline(String),
}

impl Condition {
    pub fn outline(text: &str) -> Result<Self> {
        let pattern = Pattern::parse(text, &|text| Ok(text.to_owned()));
        pattern.map(Self::Outline).map_err(|(line, error)| {
            error.map_message(|message| format!("line {line} of the outline: {message}"))
        })
    }
}

/// How a text is compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Matching {
    Exact,
    Contains,
    Regex,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LetterCase {
    Counts,
    Ignored,
}

/// Whether runs of spaces and line breaks count as one space.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Spacing {
    Counts,
    Collapsed,
}

#[derive(Clone, Debug)]
pub struct TextTest {
    expected: String,
    matching: Matching,
    case: LetterCase,
    regex: Option<Regex>,
}

impl TextTest {
    pub fn new(expected: &str, matching: Matching, case: LetterCase) -> Result<Self> {
        if matching == Matching::Contains && expected.is_empty() {
            return Err(Error::invalid(
                "every text contains an empty one, so this would test nothing",
            ));
        }
        let mut regex = None;
        if matching == Matching::Regex {
            let mut builder = RegexBuilder::new(expected);
            builder.case_insensitive(case == LetterCase::Ignored).size_limit(MAX_REGEX_BYTES);
            regex = Some(builder.build().map_err(|error| {
                Error::invalid("bad regular expression")
                    .with_details(error.to_string().lines().skip(1))
            })?);
        }
        Ok(Self { expected: expected.to_owned(), matching, case, regex })
    }

    pub(crate) fn passes(&self, text: &str, spacing: Spacing) -> bool {
        let plain = |text| match spacing {
            Spacing::Counts => without_direction_marks(text).into_owned(),
            Spacing::Collapsed => plain_text(text),
        };
        // A pattern may be about line breaks and tabs, so it is also tried on the text as it is.
        if let Some(regex) = &self.regex {
            return regex.is_match(text) || regex.is_match(&plain(text));
        }
        let (mut text, mut expected) = (plain(text), plain(&self.expected));
        if self.case == LetterCase::Ignored {
            (text, expected) = (text.to_lowercase(), expected.to_lowercase());
        }
        if self.matching == Matching::Exact { text == expected } else { text.contains(&expected) }
    }

    pub(crate) fn matching(&self) -> Matching {
        self.matching
    }
}

/// It completes "to have a value".
impl fmt::Display for TextTest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let how = match self.matching {
            Matching::Exact => "equal to",
            Matching::Contains => "containing",
            Matching::Regex => "matching",
        };
        let case = if self.case == LetterCase::Ignored { " in any letter case" } else { "" };
        write!(f, "{how} {}{case}", quote(&self.expected))
    }
}
