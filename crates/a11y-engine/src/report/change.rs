//! What differs between two readings of an app.

use std::ops::Range;

use crate::report::label::{AppLabel, Label};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ElementChange {
    /// A new element, as the lines of its outline.
    Added(Vec<String>),
    Removed(String),
    Modified {
        line: String,
        details: Vec<ChangeDetail>,
    },
    /// Too many elements to list were enabled, or disabled.
    Enabled(usize),
    Disabled(usize),
    /// So many further changes did not fit the budget.
    Omitted(usize),
    /// Another process has opened a window for the app.
    ForeignWindow {
        window: Label,
        app: AppLabel,
        is_file_dialog: bool,
    },
    Tooltip(String),
    /// The window system lists a new pop-up that the app's tree does not have.
    UndescribedPopupOpened {
        target_description: Option<String>,
    },
    UndescribedPopupClosed,
}

/// What a modified element's own line does not show.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ChangeDetail {
    OldName(String),
    /// The part of a long value that changed. `from` counts characters from 1.
    Excerpt {
        from: usize,
        text: String,
    },
    LostState(&'static str),
    Selection(Range<usize>),
    /// The attributes that the selected text has gained, and those that it has lost.
    Format {
        gained: Vec<String>,
        lost: Vec<String>,
    },
    Moved,
}
