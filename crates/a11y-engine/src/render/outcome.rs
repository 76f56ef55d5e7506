//! The reply to an action.

use std::fmt;

use a11y_core::outline::UNNAMED;
use a11y_core::text::quote;
use serde::Serialize;

use crate::render::capture::Screenshot;
use crate::render::change::{change_lines, lines_of_change};
use crate::render::label::to_lines;
use crate::report::action::{ActionReport, Finding, MenuEntry, Verdict, Via};
use crate::report::change::ElementChange;
use crate::report::element::ElementInfo;
use crate::report::elements::Change;

/// The reply to an action. It prints as the `a11y` command does.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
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
    /// Every element that came, went or changed, however many there are.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub diff: Vec<Change>,
    /// The entries of a menu that was listed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub entries: Vec<MenuEntry>,
    /// A small picture of the window afterwards, if one was asked for and could be taken.
    #[serde(skip)]
    pub screenshot: Option<Screenshot>,
    /// The id that the call has in the audit log, if there is such a log.
    #[serde(skip)]
    pub call_id: Option<a11y_core::CallId>,
}

pub(crate) fn render_action(report: ActionReport) -> Outcome {
    let ActionReport { verdict, summary, via, element, findings, changes, diff, notes } = report;
    let summary = if notes.is_empty() {
        summary.to_string()
    } else {
        format!("{summary} ({})", to_lines(notes).join("; "))
    };
    let changes = detail_lines(&findings, &changes);
    let entry = |finding| if let Finding::MenuEntry(entry) = finding { Some(entry) } else { None };
    let entries = findings.into_iter().filter_map(entry).collect();
    Outcome {
        verdict,
        summary,
        via,
        element,
        changes,
        diff,
        entries,
        screenshot: None,
        call_id: None,
    }
}

/// The lines after the first, which an error after delivery shows too.
pub(crate) fn detail_lines(findings: &[Finding], changes: &[ElementChange]) -> Vec<String> {
    [to_lines(findings), change_lines(changes)].concat()
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.verdict, self.summary)?;
        self.changes.iter().try_for_each(|line| write!(f, "\n{line}"))
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OutlineLine(line) => f.write_str(line),
            Self::Change(change) => f.write_str(&lines_of_change(change).join("\n")),
            Self::MenuEntry(MenuEntry { role, name, states, opens_menu }) => {
                if name.is_empty() {
                    write!(f, "  {role} {UNNAMED}")?;
                } else {
                    write!(f, "  {}", quote(name))?;
                }
                states.iter().try_for_each(|state| write!(f, " {state}"))?;
                f.write_str(if *opens_menu { " >" } else { "" })
            }
            Self::MoreMenuEntries(count) => write!(f, "  … {count} more"),
            Self::MenuNotRead(unread) => write!(f, "  … not read: {}", unread.reason()),
            Self::Caveat(caveat) => write!(f, "{caveat}"),
            Self::EarlierVideo(Ok(video)) => write!(f, "the recording before it: {video}"),
            Self::EarlierVideo(Err(error)) => write!(f, "the recording before it: {error}"),
        }
    }
}
