//! The tools that change nothing.

use std::time::Duration;

use a11y_core::backend::DumpText;
use a11y_core::{Error, Point, Result, parse_integers};
use a11y_engine::{
    Command, ContentCommand, DumpCommand, FindCommand, OutputFile, ReadCommand, TargetSpec,
    TreeCommand, Until, WaitCommand,
};
use a11y_flow::Request;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::spec::{Impact, Spec};
use crate::specs::shared::nonblank;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Apps {}

impl Spec for Apps {
    const ABOUT: &str = "List the apps and their windows, the displays and the pointer.";

    fn into_request(self) -> Result<Request> {
        Ok(Command::Apps.into())
    }
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Tree {
    /// Part of an app's name or of a title, a ref like w1, pid:N or shell:panel. Default: the app last used
    window: Option<String>,
    /// Show only this element: a ref or a selector
    target: Option<String>,
    /// Levels to show
    depth: Option<usize>,
    /// Bytes at most (20000). What is on screen wins
    budget: Option<usize>,
    /// Only the containers and headings
    #[serde(default)]
    skeleton: bool,
    /// Include hidden elements
    #[serde(default)]
    hidden: bool,
    /// Add at=x,y,width,height in the window
    #[serde(default)]
    bounds: bool,
    /// Only what differs from your last tree
    #[serde(default)]
    changes: bool,
    /// Add text that only the pixels have
    #[serde(default)]
    ocr: bool,
}

impl Spec for Tree {
    const ABOUT: &str = "Read a window, one element a line: role \"name\" = \"value\" states [ref]. \
        Act on an element by its ref, or by its role and name.";
    const POSITIONAL: &[&str] = &["window"];

    fn into_request(self) -> Result<Request> {
        let Self { window, target, depth, budget, skeleton, hidden, bounds, changes, ocr } = self;
        let target = TargetSpec::parse(target.as_deref(), window.as_deref())?;
        Ok(Command::Tree(TreeCommand {
            target,
            depth,
            budget,
            skeleton,
            hidden,
            bounds,
            changes,
            ocr,
            timeout: None,
        })
        .into())
    }
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Find {
    /// As in: button "Save", [name*=save], [checked], dialog "Print" button,
    /// row:has(cell "42") button, textbox:right-of("Total"), link:nth(2)
    selector: Option<String>,
    /// x,y in the window, in place of selector: the element there, and a selector for it
    at: Option<String>,
    /// App or window, as in tree
    window: Option<String>,
    /// Matches to list (50)
    limit: Option<usize>,
}

impl Spec for Find {
    const ABOUT: &str = "List and count the elements that match, on screen or not, with bounds.";
    const POSITIONAL: &[&str] = &["selector"];

    fn into_request(self) -> Result<Request> {
        let target = TargetSpec::parse(self.selector.as_deref(), self.window.as_deref())?;
        match (nonblank(self.at), &self.selector) {
            (None, None) => return Err(Error::invalid("find needs selector, or at")),
            (None, Some(_)) => {}
            (Some(_), _) if target.element.is_some() => {
                return Err(Error::invalid("give either selector or at"));
            }
            (Some(at), _) => {
                let Some(&[x, y]) = parse_integers(&at).as_deref() else {
                    return Err(Error::invalid("at must be x,y, as in 120,45"));
                };
                return Ok(Command::FindAt(target, Point::new(x, y)).into());
            }
        }
        Ok(Command::Find(FindCommand {
            target,
            limit: self.limit,
            exhaustive: false,
            timeout: None,
        })
        .into())
    }
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Read {
    /// A ref or a selector
    target: String,
    /// App or window, as in tree
    window: Option<String>,
    /// From 1: characters, items or rows 3:40, or cells A1:D20
    range: Option<String>,
    /// List the places where this text occurs, in a text or table of any size
    search: Option<String>,
    /// Also list the formats of a sheet's cells
    #[serde(default)]
    format: bool,
    /// Save all of a table in this .csv file, or of a text in a .txt file
    path: Option<String>,
    /// Replace the file
    #[serde(default)]
    overwrite: bool,
}

impl Spec for Read {
    const IMPACT: Option<Impact> = Some(Impact::Replaces);
    const ABOUT: &str = "Read one element in full: value, contents, properties and actions.";
    const POSITIONAL: &[&str] = &["target"];

    fn into_request(self) -> Result<Request> {
        let target = TargetSpec::parse(Some(&self.target), self.window.as_deref())?;
        if let Some(path) = nonblank(self.path) {
            if self.format || nonblank(self.search).is_some() {
                return Err(Error::invalid("path cannot be used with search or format"));
            }
            let range = nonblank(self.range).map(|range| range.parse()).transpose()?;
            let content = ContentCommand { target, range, timeout: None };
            return Ok(
                Command::Export(content, OutputFile { path, overwrite: self.overwrite }).into()
            );
        }
        Ok(Command::Read(ReadCommand {
            target,
            range: self.range,
            search: self.search,
            format: self.format,
            timeout: None,
        })
        .into())
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Condition {
    #[default]
    Present,
    Gone,
    Enabled,
    Focused,
    Checked,
    Changed,
    Idle,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Wait {
    /// A ref or a selector. Default: the window itself
    target: Option<String>,
    /// App or window, as in tree
    window: Option<String>,
    /// Default: present
    #[serde(default)]
    until: Condition,
    /// Count only what shows this text
    text: Option<String>,
    /// Default: 10000
    timeout_ms: Option<u64>,
}

impl Spec for Wait {
    const ABOUT: &str = "Wait for an element or a window to appear, go, change or come to rest.";
    const POSITIONAL: &[&str] = &["target"];

    fn into_request(self) -> Result<Request> {
        let target = TargetSpec::parse(self.target.as_deref(), self.window.as_deref())?;
        let until = match self.until {
            Condition::Present => Until::Present,
            Condition::Gone => Until::Gone,
            Condition::Enabled => Until::Enabled,
            Condition::Focused => Until::Focused,
            Condition::Checked => Until::Checked,
            Condition::Changed => Until::Changed,
            Condition::Idle => Until::Idle,
        };

        let text = self.text.filter(|text| !text.is_empty());
        let timeout = self.timeout_ms.map(Duration::from_millis);
        Ok(Command::Wait(WaitCommand { target, until, text, timeout }).into())
    }
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Doctor {}

impl Spec for Doctor {
    const ABOUT: &str = "Check what works on this machine, with the fix for what does not.";

    fn into_request(self) -> Result<Request> {
        Ok(Command::Doctor.into())
    }
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Dump {
    /// As in tree
    window: Option<String>,
    /// The JSON file to write
    path: String,
    /// Mask all of the app's text, and keep only its lengths
    #[serde(default)]
    no_text: bool,
    /// Replace the file
    #[serde(default)]
    overwrite: bool,
}

impl Spec for Dump {
    const ABOUT: &str =
        "Save a window's raw platform tree for a bug report. Password fields are left out.";
    const IMPACT: Option<Impact> = Some(Impact::Replaces);
    const POSITIONAL: &[&str] = &["window"];

    fn into_request(self) -> Result<Request> {
        let command = DumpCommand {
            window: TargetSpec::parse(None, self.window.as_deref())?,
            text: if self.no_text { DumpText::Masked } else { DumpText::Kept },
            output: OutputFile { path: self.path, overwrite: self.overwrite },
        };
        Ok(Command::Dump(command).into())
    }
}
