//! Assertions that retry.

use std::time::Duration;

use a11y_engine::{Asserted, Command, Condition, ExpectCommand, LetterCase, Matching, TextTest};

use crate::{Locator, Result, State};

/// Begins an assertion on a locator or a window.
///
/// ```no_run
/// use a11y_desktop::{Text, expect};
///
/// let app = a11y_desktop::Desktop::new().window("contacts");
/// expect(&app.locator(r#"textbox "Total""#)).to_have_value("42")?;
/// expect(&app.locator("status")).to_have_text(Text::regex(r"^Saved \d+"))?;
/// expect(&app.locator("dialog")).not().to_be_visible()?;
/// # Ok::<(), a11y_desktop::Error>(())
/// ```
pub fn expect(subject: &impl AsRef<Locator>) -> Expectation {
    Expectation { locator: subject.as_ref().clone(), negated: false }
}

/// An assertion, which reads the app again until it holds.
///
/// After its timeout it fails with [`AssertionFailed`](crate::Code::AssertionFailed) and what was
/// seen. What cannot be read, such as a password, passes neither it nor its negation. All but those on
/// visibility and on a count need exactly one match.
#[derive(Clone, Debug)]
#[must_use = "it asserts nothing until one of its `to_` methods is called"]
pub struct Expectation {
    locator: Locator,
    negated: bool,
}

impl Expectation {
    /// Asserts the opposite.
    #[allow(
        clippy::should_implement_trait,
        reason = "a method needs no import, and reads in order"
    )]
    pub fn not(self) -> Self {
        Self { negated: !self.negated, ..self }
    }

    /// How long to try: the locator's timeout, or else 5 seconds.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { locator: self.locator.timeout(timeout), ..self }
    }

    /// Something matches. What is scrolled out of view counts.
    pub fn to_be_visible(self) -> Result<()> {
        self.check(Ok(Condition::Visible))
    }

    /// Nothing matches.
    pub fn to_be_hidden(self) -> Result<()> {
        self.not().to_be_visible()
    }

    /// It has a state, such as [`State::Checked`] or [`State::Enabled`].
    pub fn to_be(self, state: State) -> Result<()> {
        match state {
            State::Visible => self.to_be_visible(),
            State::Hidden => self.to_be_hidden(),
            _ => self.check(Ok(Condition::State(state))),
        }
    }

    /// A field, a slider or a cell holds this value. Spaces count.
    pub fn to_have_value(self, value: impl Into<Text>) -> Result<()> {
        self.check(value.into().test().map(Condition::Value))
    }

    /// It has this name. For a window, that is its title.
    pub fn to_have_name(self, name: impl Into<Text>) -> Result<()> {
        self.check(name.into().test().map(Condition::Name))
    }

    /// It and what is in it show this text. Any run of spaces and line breaks counts as one space.
    pub fn to_have_text(self, text: impl Into<Text>) -> Result<()> {
        self.check(text.into().test().map(Condition::Text))
    }

    /// It or something in it shows this text, among any other.
    pub fn to_contain_text(self, text: &str) -> Result<()> {
        self.to_have_text(Text::containing(text))
    }

    /// There are exactly this many matches.
    pub fn to_have_count(self, count: usize) -> Result<()> {
        self.check(Ok(Condition::Count(count)))
    }

    /// It shows the lines of this outline in order. Other elements may come between them, and only what
    /// a line mentions is compared.
    pub fn to_match_outline(self, outline: &str) -> Result<()> {
        self.check(Condition::outline(outline))
    }

    /// Its whole [outline](crate::ElementTree::outline) is this one. Blank lines, and indentation that
    /// all lines have, do not count.
    pub fn to_have_outline(self, outline: &str) -> Result<()> {
        self.check(Ok(Condition::ExactOutline(outline.to_owned())))
    }

    fn check(self, condition: Result<Condition>) -> Result<()> {
        let client = &self.locator.client;
        let condition = condition.map_err(|error| client.present(error))?;
        let command =
            ExpectCommand { target: self.locator.target()?, condition, negated: self.negated };
        client.execute::<Asserted>(Command::Expect(command)).map(drop)
    }
}

/// A text that an assertion compares with. A string converts into one that must be equal.
#[derive(Clone, Debug)]
#[must_use]
pub struct Text {
    text: String,
    matching: Matching,
    case: LetterCase,
}

impl Text {
    /// The whole text is this.
    pub fn exact(text: impl Into<String>) -> Self {
        Self { text: text.into(), matching: Matching::Exact, case: LetterCase::Counts }
    }

    /// The text has this in it.
    pub fn containing(part: impl Into<String>) -> Self {
        Self { matching: Matching::Contains, ..Self::exact(part) }
    }

    /// The text has a match for this [regular expression](https://docs.rs/regex/latest/regex/#syntax).
    pub fn regex(pattern: impl Into<String>) -> Self {
        Self { matching: Matching::Regex, ..Self::exact(pattern) }
    }

    /// Letter case does not count.
    pub fn ignore_case(self) -> Self {
        Self { case: LetterCase::Ignored, ..self }
    }

    fn test(&self) -> Result<TextTest> {
        TextTest::new(&self.text, self.matching, self.case)
    }
}

impl<T: AsRef<str>> From<T> for Text {
    fn from(text: T) -> Self {
        Self::exact(text.as_ref())
    }
}
