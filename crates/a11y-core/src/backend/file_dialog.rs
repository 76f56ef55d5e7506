//! How a system's Open and Save dialogs take a path. Back ends describe it, and the engine does it.

use std::time::Duration;

use crate::keys::Chord;
use crate::{OnScreen, Point, Rect};

/// What the accessible file dialogs of one system have in common.
#[derive(Clone, Debug, Default)]
pub struct FileDialogConventions {
    /// The shortcut that shows the name field of a dialog that starts without one.
    pub show_name_field: Option<Chord>,
    /// The label of the name field, where the toolkit does not mark that field with a trait.
    pub name_label: Option<&'static str>,
    /// The label of a field that must not be taken for the name field.
    pub search_label: Option<&'static str>,
    /// Lower-case prefixes of the names of processes that show file dialogs on behalf of other apps.
    pub hosts: &'static [&'static str],
}

/// How one file dialog takes a path.
#[derive(Clone, Debug)]
pub enum PathEntry {
    /// The path is typed into a field.
    NameField {
        /// The steps that enter and confirm it if the dialog has no tree. None if that is not safe.
        without_tree: Option<Vec<DialogStep>>,
    },
    /// The path is typed into a sheet. In a Save dialog, the sheet takes only the folder.
    Sheet {
        shortcut: Chord,
        /// How long the dialog takes to look up what was typed, which it gives no sign of.
        lookup_time: Duration,
    },
}

impl PathEntry {
    /// A dialog that, without a tree, can be used only while its name field has the focus.
    pub fn plain(name_has_focus: bool) -> Self {
        Self::NameField { without_tree: name_has_focus.then(|| vec![DialogStep::TypePathAndEnter]) }
    }
}

/// The bounds of a dialog, as in [`NativeWindow`](super::NativeWindow).
#[derive(Clone, Copy, Debug)]
pub struct DialogBounds {
    pub content: Rect<OnScreen>,
    /// Whether the window manager draws a border around it.
    pub has_border: bool,
}

/// One step in operating a dialog that has no tree.
#[derive(Clone, Debug)]
pub enum DialogStep {
    Press(Chord),
    /// Replaces the text of the focused field with the path.
    TypePath,
    TypePathAndEnter,
    /// Gives the dialog time for work that it shows no sign of.
    Delay(Duration),
    /// Clicks only if a pop-up has opened since the first step.
    DismissPopup(fn(DialogBounds) -> Point<OnScreen>),
    Click(fn(DialogBounds) -> Point<OnScreen>),
}
