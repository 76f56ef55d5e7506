//! How reports and errors point at elements and apps.

use std::ops::Range;

use a11y_core::Unread;
use a11y_core::backend::{App, NativeWindow};

/// An element's role, name and ref as the outline spells them, as in `button "Save" [e4]`.
///
/// Making one gives the element a ref, and records that the caller has been shown it.
pub type Label = String;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AppLabel {
    pub name: String,
    pub pid: u32,
}

impl AppLabel {
    pub(crate) fn of(app: &App) -> Self {
        Self { name: app.name.clone(), pid: app.pid }
    }
}

/// A window's state as the window system has it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct WindowState {
    pub focused: bool,
    pub minimized: bool,
    pub on_other_workspace: bool,
    pub maximized: bool,
    /// Its x, y, width and height on the screen, where the system gives them.
    pub bounds: Option<[i32; 4]>,
}

impl WindowState {
    pub(crate) fn of(window: &NativeWindow) -> Self {
        let NativeWindow { focused, minimized, on_other_workspace, maximized, content, .. } =
            *window;
        let bounds =
            (!content.is_empty()).then_some([content.x, content.y, content.width, content.height]);
        Self { focused, minimized, on_other_workspace, maximized, bounds }
    }
}

/// A part of a window that a search could not cover.
#[derive(Clone, Debug)]
pub enum Unsearched {
    /// `can_search` if `read` with `search` would reach the rest of it.
    Element {
        element: Label,
        gap: Gap,
        can_search: bool,
    },
    Rows(Range<usize>),
    ColumnsFrom(usize),
    TextAfter(usize),
    /// Numbers as their formats show them.
    FormattedNumbers,
    /// Cells whose formula gives an error or empty text, and the name of the first.
    FormulaResults {
        count: usize,
        first: String,
    },
    Cells(Unread),
    TrackedDeletions,
    /// How many cells or items show something that was not read as text.
    UnreadTexts(usize),
}

#[derive(Clone, Copy, Debug)]
pub enum Gap {
    Unread(Unread),
    Rows { read: usize, total: usize },
}

/// An element that nearly matches a selector.
#[derive(Clone, Debug)]
pub struct NearMiss {
    pub line: String,
    /// The row or item that it is in.
    pub within: Option<Label>,
}
