//! The commands that read the tree.

use std::time::Duration;

use a11y_core::backend::DumpText;
use a11y_core::outline::{DEFAULT_BUDGET, Pattern};
use a11y_core::range::Span;
use a11y_core::{Error, Result};

use crate::command::capture::OutputFile;
use crate::command::target::{Target, TargetSpec};

#[derive(Clone, Debug, Default)]
pub struct TreeCommand {
    pub target: TargetSpec,
    pub depth: Option<usize>,
    /// In bytes.
    pub budget: Option<usize>,
    pub skeleton: bool,
    pub hidden: bool,
    pub bounds: bool,
    /// Give only what differs from this caller's last tree.
    pub changes: bool,
    pub ocr: bool,
    pub timeout: Option<Duration>,
}

#[derive(Clone, Debug, Default)]
pub struct FindCommand {
    pub target: TargetSpec,
    pub limit: Option<usize>,
    /// Fail if there may be more matches in what was not read.
    pub exhaustive: bool,
    pub timeout: Option<Duration>,
}

/// The whole tree as data, with no budget.
#[derive(Clone, Debug, Default)]
pub struct ElementsCommand {
    pub target: TargetSpec,
    pub hidden: bool,
    pub bounds: bool,
}

impl FindCommand {
    pub(crate) fn required_selector(&self) -> Result<&Target> {
        self.target.element.as_ref().ok_or_else(|| Error::invalid("selector is empty"))
    }
}

#[derive(Clone, Debug, Default)]
pub struct ReadCommand {
    pub target: TargetSpec,
    pub range: Option<String>,
    pub search: Option<String>,
    /// Also read how the cells of a sheet are formatted.
    pub format: bool,
    pub timeout: Option<Duration>,
}

/// All of a table or a text, or of a range of it, however long that is.
#[derive(Clone, Debug, Default)]
pub struct ContentCommand {
    pub target: TargetSpec,
    pub range: Option<Span>,
    pub timeout: Option<Duration>,
}

/// What to wait for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Until {
    /// Something matches.
    #[default]
    Present,
    /// Nothing matches.
    Gone,
    /// A match is enabled, and no modal dialog is in its way.
    Enabled,
    /// A match has the keyboard focus.
    Focused,
    /// A match is checked.
    Checked,
    /// It differs from when this caller last saw it, or else from when the wait began.
    Changed,
    /// It has not changed for half a second, and nothing in it is busy.
    Idle,
}

#[derive(Clone, Debug, Default)]
pub struct WaitCommand {
    pub target: TargetSpec,
    pub until: Until,
    /// Only elements whose name or value contains this count.
    pub text: Option<String>,
    pub timeout: Option<Duration>,
}

/// Waits for the target to show an outline.
#[derive(Clone, Debug)]
pub struct AssertCommand {
    pub target: TargetSpec,
    pub pattern: Pattern,
    pub timeout: Option<Duration>,
}

const BUDGETS: std::ops::RangeInclusive<usize> = 200..=5_000_000;

/// The size of an outline in bytes: the caller's, or else the default.
pub(crate) fn checked_budget(budget: Option<usize>) -> Result<usize> {
    let budget = budget.unwrap_or(DEFAULT_BUDGET);
    if !BUDGETS.contains(&budget) {
        let (min, max) = BUDGETS.into_inner();
        return Err(Error::invalid(format!("budget must be from {min} to {max} bytes")));
    }
    Ok(budget)
}

/// Saves a window's raw platform tree.
#[derive(Clone, Debug)]
pub struct DumpCommand {
    pub window: TargetSpec,
    pub text: DumpText,
    pub output: OutputFile,
}
