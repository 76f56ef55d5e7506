//! The replies to `tree`, `find`, `wait` and assertions.

use std::fmt;

use a11y_core::Result;
use a11y_core::text::pluralize;
use serde::Serialize;

use crate::command::read::Until;
use crate::render::capture::ocr_lines;
use crate::render::change::change_lines;
use crate::render::label::to_lines;
use crate::report::action::Verdict;
use crate::report::capture::OcrReport;
use crate::report::change::ElementChange;
use crate::report::element::ElementInfo;
use crate::report::read::{
    FindReport, Match, OutlineLine, OutlineReport, TreeReport, WaitEnd, WaitReport,
};

/// An outline. It prints as `a11y tree` does.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Listing {
    /// The elements that it shows, in order.
    pub elements: Vec<ElementInfo>,
    /// False if anything is folded or was not read.
    pub complete: bool,
    /// The lines as they print.
    pub lines: Vec<String>,
}

pub(crate) fn render_outline(outline: OutlineReport) -> Listing {
    let complete = outline.lines.iter().all(|line| matches!(line, OutlineLine::Element(_)));
    let lines = outline
        .lines
        .into_iter()
        .map(|(OutlineLine::Element(text) | OutlineLine::Omission(text))| text);
    Listing { elements: outline.elements, complete, lines: lines.collect() }
}

pub(crate) fn render_tree(report: TreeReport) -> Listing {
    match report {
        TreeReport::Changes(changes) => {
            let complete =
                !changes.iter().any(|change| matches!(change, ElementChange::Omitted(_)));
            let mut lines = change_lines(&changes);
            if lines.is_empty() {
                lines.push("no changes since the last read".to_owned());
            }
            Listing { elements: Vec::new(), complete, lines }
        }
        TreeReport::Outline { outline, lacks_baseline, ocr, budget } => {
            let mut listing = render_outline(outline);
            if lacks_baseline {
                listing
                    .lines
                    .insert(0, "no earlier read to compare with, so all of it:".to_owned());
            }
            if let Some(ocr) = ocr {
                append_ocr(&mut listing, *ocr, budget);
            }
            listing
        }
    }
}

fn append_ocr(listing: &mut Listing, ocr: Result<OcrReport>, budget: usize) {
    let ocr = match ocr {
        Ok(ocr) => ocr,
        Err(error) => {
            listing.complete = false;
            listing.lines.push(format!("… no ocr: {}; {}", error.message(), error.recovery()));
            return;
        }
    };
    let used = listing.lines.iter().map(|line| line.len() + 1).sum();
    let (lines, is_complete) = ocr_lines(&ocr, budget.saturating_sub(used));
    listing.complete &= is_complete;
    let indent =
        |(index, line): (usize, String)| if index == 0 { line } else { format!("  {line}") };
    listing.lines.extend(lines.into_iter().enumerate().map(indent));
    listing.elements.extend(ocr.text.into_iter().map(|line| ElementInfo {
        reference: Some(line.reference),
        role: "text",
        name: line.text,
        value: None,
        length: None,
        missing: None,
        states: Vec::new(),
        bounds: Some(line.bounds),
        depth: 1,
    }));
}

/// The elements that match a selector.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Matches {
    /// How many match, which may be more than are listed.
    pub count: usize,
    /// The matches, in tree order.
    pub matches: Vec<ElementInfo>,
    /// If nothing matches, what nearly does.
    pub near: Vec<String>,
    /// The parts of the window that could not be read. There may be more matches in them.
    pub not_searched: Vec<String>,
    #[serde(skip)]
    pub(crate) lines: Vec<String>,
}

impl fmt::Display for Match {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let remark = if self.is_behind_modal { " (behind the modal dialog)" } else { "" };
        write!(f, "{}{remark}", self.line)
    }
}

pub(crate) fn render_find(report: FindReport) -> Matches {
    let FindReport { count, scope, matches, near, unsearched } = report;
    let (near, not_searched) = (to_lines(near), to_lines(unsearched));
    let mut lines = vec![format!("{} in {scope}", pluralize(count, "match"))];
    lines.extend(to_lines(&matches));
    if matches.len() < count {
        lines.push(format!("… {} more: find with limit {count}", count - matches.len()));
    }
    lines.extend(near.iter().chain(&not_searched).cloned());
    let matches = matches.into_iter().map(|found| found.element).collect();
    Matches { count, matches, near, not_searched, lines }
}

/// A wait that ended well.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Waited {
    /// How long it took.
    pub waited_ms: u64,
    /// The element that ended it, if one did.
    pub element: Option<ElementInfo>,
    /// The lines as they print.
    pub lines: Vec<String>,
}

pub(crate) fn describe_until(until: Until) -> String {
    format!("{until:?}").to_lowercase()
}

pub(crate) fn render_wait(report: WaitReport) -> Waited {
    let (what, element, details) = match report.end {
        WaitEnd::Element { line, element } => (line, Some(element), Vec::new()),
        WaitEnd::NoMatch { scope, unsearched } => {
            (format!("no match in {scope}"), None, to_lines(unsearched))
        }
        WaitEnd::Window { scope, changes } => (scope, None, change_lines(&changes)),
        WaitEnd::WindowGone(error) => (error.message().to_owned(), None, Vec::new()),
    };
    let waited_ms = u64::try_from(report.waited.as_millis()).unwrap_or(u64::MAX);
    let heading = format!("{} after {waited_ms} ms: {what}", describe_until(report.until));
    Waited { waited_ms, element, lines: [vec![heading], details].concat() }
}

/// An assertion that holds.
#[derive(Serialize)]
pub struct Asserted {
    pub(crate) verdict: Verdict,
    pub(crate) summary: String,
}

pub(crate) fn render_assertion(summary: String) -> Asserted {
    Asserted { verdict: Verdict::Verified, summary }
}

impl fmt::Display for Asserted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.verdict, self.summary)
    }
}
