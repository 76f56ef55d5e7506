//! The wording of labels, and of the lines that several kinds of reply share.

use std::fmt;
use std::ops::Range;
use std::path::Path;

use a11y_core::range::{Span, column_name};
use a11y_core::text::{pluralize, quote, quote_if_needed};
use a11y_core::{OnScreen, Rect};

use crate::report::label::{AppLabel, Gap, NearMiss, Unsearched, WindowState};
use crate::report::recording::UnsavedReason;

impl fmt::Display for AppLabel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "app={} pid={}", quote_if_needed(&self.name), self.pid)
    }
}

/// Each part starts with a space, so that it can follow the window's label.
impl fmt::Display for WindowState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let states = [
            (self.focused, " focused"),
            (self.minimized, " minimized"),
            (self.on_other_workspace, " on another workspace"),
            (self.maximized, " maximized"),
        ];
        for (_, text) in states.into_iter().filter(|(holds, _)| *holds) {
            f.write_str(text)?;
        }
        if let Some([x, y, width, height]) = self.bounds {
            write!(f, " at={}", Rect::<OnScreen>::new(x, y, width, height))?;
        }
        Ok(())
    }
}

impl fmt::Display for Unsearched {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Element { element, gap, can_search } => {
                let advice = if *can_search { "; read it with search" } else { "" };
                write!(f, "not all searched: {element}: {gap}{advice}")
            }
            Self::Rows(rows) => {
                let rows = Span { rows: rows.clone(), columns: None };
                write!(f, "not searched: rows {rows}; give them as range")
            }
            Self::ColumnsFrom(first) => write!(
                f,
                "not searched: columns from {} on; give them as range",
                column_name(*first)
            ),
            Self::TextAfter(last) => write!(f, "not searched: what follows character {last}"),
            Self::FormattedNumbers => f.write_str("not searched: numbers as they are formatted"),
            Self::FormulaResults { count, first } => write!(
                f,
                "not searched: {} from {first} on whose formula gives an error or empty text",
                pluralize(*count, "cell")
            ),
            Self::Cells(unread) => write!(f, "not searched: {}", unread.reason()),
            Self::TrackedDeletions => f.write_str("not searched: tracked deletions"),
            Self::UnreadTexts(count) => {
                write!(f, "not searched: {} whose text was not read", pluralize(*count, "item"))
            }
        }
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unread(unread) => f.write_str(unread.reason()),
            Self::Rows { read, total } => write!(f, "only {read} of its {total} rows"),
        }
    }
}

impl fmt::Display for NearMiss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "near: {}", self.line)?;
        self.within.iter().try_for_each(|item| write!(f, " in {item}"))
    }
}

impl fmt::Display for UnsavedReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Pixel => "it was aimed at a point, and not at an element",
            Self::TooFast => "it came before the app could be read",
            Self::UntitledWindow => "its window has no title",
            Self::NoSelector => "no selector sets its target apart",
        })
    }
}

/// One line for each item.
pub(crate) fn to_lines<T: fmt::Display>(items: impl IntoIterator<Item = T>) -> Vec<String> {
    items.into_iter().map(|item| item.to_string()).collect()
}

pub fn quote_path(path: &Path) -> String {
    quote(&path.to_string_lossy())
}

/// A range of characters, counted from 1 as callers count them.
pub(crate) fn describe_characters(range: &Range<usize>) -> String {
    format!("characters {}:{}", range.start + 1, range.end)
}

pub(crate) fn describe_selection(selection: &Range<usize>) -> String {
    match selection.len() {
        0 => format!("caret after character {}", selection.start),
        _ => format!("{} selected", describe_characters(selection)),
    }
}
