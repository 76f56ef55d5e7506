//! What an action reports.

use std::fmt;

use serde::Serialize;

use crate::ElementInfo;

/// What was seen to come of an action.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// The result was read back, or what was expected came to match.
    Verified,
    /// It was delivered, and the app changed as listed.
    Changed,
    /// It was delivered, and no change was seen in time. The app may still be working, so wait or
    /// read: do not repeat it.
    Unchanged,
    /// It was delivered where nothing can be read back.
    Sent,
    /// It passed every check, and was not sent, as the settings ask for a dry run.
    DryRun,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").replace("Run", "_run").to_lowercase())
    }
}

/// How an action reached the app.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Via {
    /// Nothing had to be sent.
    Nothing,
    /// By the element's own action, with neither pointer nor keyboard.
    Action,
    /// By keys that were handed to the app alone, which moves neither the focus nor the pointer.
    Posted,
    /// By the real pointer.
    Pointer,
    /// By the real keyboard.
    Keys,
}

/// The reply to an action. It prints as the `a11y` command does.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[must_use = "an action can be delivered and change nothing: look at the verdict"]
pub struct Outcome {
    /// What was seen to come of it.
    pub verdict: Verdict,
    /// What was done or read back, in one line.
    pub summary: String,
    /// How it reached the app.
    pub via: Via,
    /// The target afterwards, if it is still there.
    pub element: Option<ElementInfo>,
    /// What else changed, a line each: `+` added, `-` removed, `~` altered.
    pub changes: Vec<String>,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.verdict, self.summary)?;
        self.changes.iter().try_for_each(|line| write!(f, "\n{line}"))
    }
}
