//! The calls that only programs have. No client is offered them.

use std::collections::BTreeMap;

use a11y_core::text::quote_short;
use a11y_core::{Error, Result, State};
use a11y_engine::{
    Command, Condition, ContentCommand, ElementsCommand, ExpectCommand, FindCommand, LetterCase,
    OpenCommand, OutputFile, TargetSpec, TextTest,
};
use a11y_flow::Request;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::spec::Spec;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Snapshot {
    /// A ref or a selector. Default: the window itself
    target: Option<String>,
    /// App or window, as in tree
    window: Option<String>,
    /// Include hidden elements
    #[serde(default)]
    hidden: bool,
    /// Include each element's bounds
    #[serde(default)]
    bounds: bool,
}

impl Spec for Snapshot {
    const ABOUT: &str = "Give the whole tree as data, with no budget.";

    fn into_request(self) -> Result<Request> {
        let target = TargetSpec::parse(self.target.as_deref(), self.window.as_deref())?;
        Ok(Command::Elements(ElementsCommand { target, hidden: self.hidden, bounds: self.bounds })
            .into())
    }
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct All {
    /// A ref or a selector
    selector: String,
    /// App or window, as in tree
    window: Option<String>,
    /// List no match
    #[serde(default)]
    count_only: bool,
}

impl Spec for All {
    const ABOUT: &str = "List every match, or fail if there may be more in what was not read.";

    fn into_request(self) -> Result<Request> {
        let target = TargetSpec::parse(Some(&self.selector), self.window.as_deref())?;
        let limit = Some(if self.count_only { 0 } else { usize::MAX });
        Ok(Command::Find(FindCommand { target, limit, exhaustive: true, timeout: None }).into())
    }
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Table {
    /// A ref or a selector
    target: String,
    /// App or window, as in tree
    window: Option<String>,
}

impl Spec for Table {
    const ABOUT: &str = "Give what every cell of a table shows, or fail.";

    fn into_request(self) -> Result<Request> {
        Ok(Command::Table(TargetSpec::parse(Some(&self.target), self.window.as_deref())?).into())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Subject {
    Visible,
    Name,
    Value,
    Text,
    State,
    Count,
    Outline,
    ExactOutline,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Matching {
    #[default]
    Exact,
    Contains,
    Regex,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Expect {
    /// A ref or a selector. Default: the window itself
    target: Option<String>,
    /// App or window, as in tree
    window: Option<String>,
    /// What to test
    condition: Subject,
    /// The text, the state or the outline
    expected: Option<String>,
    /// The number of matches
    count: Option<usize>,
    /// How a text is compared. Default: exact
    #[serde(default)]
    matching: Matching,
    /// Letter case does not count
    #[serde(default)]
    ignore_case: bool,
    /// It must not hold
    #[serde(default)]
    negated: bool,
}

impl Spec for Expect {
    const ABOUT: &str = "Wait for a condition to hold, and fail with what was seen if it does not.";

    fn into_request(self) -> Result<Request> {
        let expected =
            || self.expected.as_deref().ok_or_else(|| Error::invalid("expected is needed"));
        let matching = match self.matching {
            Matching::Exact => a11y_engine::Matching::Exact,
            Matching::Contains => a11y_engine::Matching::Contains,
            Matching::Regex => a11y_engine::Matching::Regex,
        };
        let case = if self.ignore_case { LetterCase::Ignored } else { LetterCase::Counts };
        let test = || TextTest::new(expected()?, matching, case);
        let condition = match self.condition {
            Subject::Visible => Condition::Visible,
            Subject::Name => Condition::Name(test()?),
            Subject::Value => Condition::Value(test()?),
            Subject::Text => Condition::Text(test()?),
            Subject::State => {
                let word = expected()?;
                let unknown = || Error::invalid(format!("{} is not a state", quote_short(word)));
                Condition::State(State::parse(word).ok_or_else(unknown)?)
            }
            Subject::Count => {
                Condition::Count(self.count.ok_or_else(|| Error::invalid("count is needed"))?)
            }
            Subject::Outline => Condition::outline(expected()?)?,
            Subject::ExactOutline => Condition::ExactOutline(expected()?.to_owned()),
        };
        let target = TargetSpec::parse(self.target.as_deref(), self.window.as_deref())?;
        Ok(Command::Expect(ExpectCommand { target, condition, negated: self.negated }).into())
    }
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Launch {
    /// A program, an installed app's name, a file or a URL. No shell is run
    what: String,
    /// The program's arguments
    #[serde(default)]
    args: Vec<String>,
    /// Variables to add to its environment
    #[serde(default)]
    env: BTreeMap<String, String>,
    /// Its working folder
    cwd: Option<String>,
    /// Bytes of tree at most (20000)
    budget: Option<usize>,
}

impl Spec for Launch {
    const ABOUT: &str = "Like open, with the app's variables and working folder.";

    fn into_request(self) -> Result<Request> {
        Ok(Command::Open(OpenCommand {
            what: self.what,
            arguments: self.args,
            variables: self.env.into_iter().collect(),
            folder: self.cwd.map(Into::into),
            budget: self.budget,
            timeout: None,
        })
        .into())
    }
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Output {
    /// The process that open gave
    pid: u32,
}

impl Spec for Output {
    const ABOUT: &str = "Give what an app that was opened here has written, and how it has ended.";

    fn into_request(self) -> Result<Request> {
        Ok(Command::AppOutput(self.pid).into())
    }
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Trace {
    /// An .html file. Without it, the trace only ends
    path: Option<String>,
    /// Replace the file
    #[serde(default)]
    overwrite: bool,
}

impl Spec for Trace {
    const ABOUT: &str = "End the trace of this program's calls, and start another.";
    const TAKES_CALL_OPTIONS: bool = false;

    fn into_request(self) -> Result<Request> {
        Ok(Request::Trace(self.path.map(|path| OutputFile { path, overwrite: self.overwrite })))
    }
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct WholeText {
    /// A ref or a selector
    target: String,
    /// App or window, as in tree
    window: Option<String>,
}

impl Spec for WholeText {
    const ABOUT: &str = "Give all of a text, or fail.";

    fn into_request(self) -> Result<Request> {
        let target = TargetSpec::parse(Some(&self.target), self.window.as_deref())?;
        Ok(Command::Text(ContentCommand { target, ..ContentCommand::default() }).into())
    }
}
