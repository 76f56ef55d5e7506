//! The input and the output of the policy check.

use a11y_core::keys::Chord;
use a11y_core::{Code, Error};

use crate::command::action::QuitMode;
use crate::report::concern::Concern;
use crate::runtime::processes::AppProcess;
use crate::snapshot::model::Node;
use crate::snapshot::survey::DesktopState;

/// Something that a command is about to do.
#[derive(Clone, Copy)]
pub(crate) enum Intent<'a> {
    /// Begin or continue an action at an element. This covers its window, its app and its site.
    ActAt(Node<'a>),
    /// Press a button, follow a link or choose an entry.
    Activate(Node<'a>),
    /// Click words that OCR has read, at an element that says nothing about them.
    ClickText {
        text: &'a str,
        at: Node<'a>,
    },
    /// Follow a menu path from the menu bar, or from the context menu of `at`.
    ChooseMenu {
        path: &'a [String],
        at: Node<'a>,
        kind: MenuKind,
    },
    /// Choose the entry that a path has led to. It may do more than the path's words said.
    ChooseEntry {
        path: &'a [String],
        entry: Node<'a>,
        kind: MenuKind,
    },
    WriteInto(Node<'a>),
    /// Write a block of cells, `count` of which are in hidden rows or columns.
    WriteHiddenCells {
        sheet: Node<'a>,
        first: &'a str,
        count: usize,
    },
    /// Press Delete on what is selected.
    DeleteSelection(Node<'a>),
    /// Press Shift+Delete, which bypasses the trash.
    Purge(Node<'a>),
    /// Send these chords, whether the caller gave them or they are a part of typing.
    SendChords(&'a [Chord]),
    /// Press the chords that the caller gave as `keys`.
    PressShortcut {
        keys: &'a str,
        chords: &'a [Chord],
        at: Node<'a>,
    },
    /// Give a path to a file dialog.
    ChooseFile(&'a str),
    /// `programs` are the names of what the launcher would start.
    Launch {
        what: &'a str,
        arguments: &'a [String],
        programs: &'a [String],
    },
    /// End a whole app.
    Quit {
        process: &'a AppProcess,
        desktop: &'a DesktopState,
        mode: QuitMode,
    },
}

impl Intent<'_> {
    pub(crate) fn log_name(self) -> &'static str {
        match self {
            Self::ActAt(_) => "acting in this app, window or site",
            Self::Activate(_) | Self::ClickText { .. } => "activating this control",
            Self::ChooseMenu { .. } | Self::ChooseEntry { .. } => "this menu path",
            Self::WriteInto(_) => "writing into this field",
            Self::WriteHiddenCells { .. } => "writing into hidden cells",
            Self::DeleteSelection(_) | Self::Purge(_) => "deleting the selection",
            Self::SendChords(_) | Self::PressShortcut { .. } => "these keys",
            Self::ChooseFile(_) => "this file",
            Self::Launch { .. } => "opening this",
            Self::Quit { .. } => "ending this app",
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum MenuKind {
    Bar,
    Context,
}

/// How much an action can change, which decides the rules that apply to it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum PolicyScope {
    /// Moving a window, whatever it shows.
    Placing,
    /// Closing a window, which is the only way out of a denied page.
    Closing,
    /// Scrolling and hovering.
    Looking,
    Acting,
    /// Opening the menus of a path that has been checked as a whole.
    InCheckedMenu,
}

pub(crate) enum Decision {
    Allow,
    Deny(Error),
    Confirm(Concern),
}

impl Decision {
    pub(crate) fn deny(message: impl Into<String>) -> Self {
        Self::Deny(Error::new(Code::Denied, message))
    }
}
