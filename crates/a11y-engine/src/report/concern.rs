//! What the policy asks a person to confirm.

use a11y_core::backend::ProcessId;

use crate::report::label::{AppLabel, Label};

/// Two attempts at the same thing give equal concerns, which is how an approval is matched to its retry.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Concern {
    Destruction(Destruction),
    /// Shift+Delete, which bypasses the trash.
    Purge {
        app: AppLabel,
    },
    Password {
        field: Label,
        app: AppLabel,
    },
    PossiblePassword {
        field: Label,
        app: AppLabel,
    },
    HiddenCells {
        first: String,
        count: usize,
        app: AppLabel,
    },
    Site {
        site: String,
        app: AppLabel,
    },
    ListedApp {
        app: AppLabel,
    },
    Shortcut {
        chord: ChordName,
        window: Label,
    },
    Launch {
        words: Vec<String>,
        risk: LaunchRisk,
    },
    /// An approval holds for this process alone, and not for a later one with its pid.
    Kill {
        app: AppLabel,
        process: ProcessId,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Destruction {
    pub(crate) trigger: Trigger,
    pub(crate) app: AppLabel,
    pub(crate) record: AffectedRecord,
}

/// What would set off a destructive action.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Trigger {
    Control {
        label: Label,
        name: String,
    },
    /// Text that was read from pixels.
    Text(String),
    Menu {
        path: Vec<String>,
        context_of: Option<Label>,
    },
    DeleteKey,
}

impl Destruction {
    /// Whether both go by the same control. Refs do not count, as an app may rebuild the control.
    pub(crate) fn has_same_trigger(&self, other: &Self) -> bool {
        let is_menu = |trigger: &Trigger| matches!(trigger, Trigger::Menu { .. });
        self.app == other.app
            && is_menu(&self.trigger) == is_menu(&other.trigger)
            && self.trigger.name() == other.trigger.name()
    }
}

impl Trigger {
    fn name(&self) -> Vec<&str> {
        match self {
            Self::Control { name, .. } | Self::Text(name) => vec![name],
            Self::Menu { path, .. } => path.iter().map(String::as_str).collect(),
            Self::DeleteKey => vec!["Delete"],
        }
    }
}

/// The data that a destructive action is about, as far as the window shows it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct AffectedRecord {
    /// The row or item that the control is in.
    pub(crate) item: Option<String>,
    /// Otherwise, the first of the selected items and how many more there are.
    pub(crate) selected: Vec<String>,
    pub(crate) more_selected: usize,
    /// The headings and labels around the control.
    pub(crate) context: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum ChordName {
    Only(String),
    /// One of several, counted from 1. The others may spell a password, so none is quoted.
    Number(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LaunchRisk {
    RunsCommands,
    ListedApp,
    Site,
}
