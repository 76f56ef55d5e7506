//! The report of an action.

use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use a11y_core::backend::{Direction, WindowRequest};
use a11y_core::range::Span;
use a11y_core::{Result, Role, Unread};
use serde::Serialize;

use crate::command::action::QuitMode;
use crate::report::capture::PictureCaveat;
use crate::report::change::ElementChange;
use crate::report::element::ElementInfo;
use crate::report::elements::Change;
use crate::report::label::{AppLabel, Label, WindowState};
use crate::report::note::Note;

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

impl Verdict {
    #[doc(hidden)]
    pub const ALL: [Self; 5] =
        [Self::Verified, Self::Changed, Self::Unchanged, Self::Sent, Self::DryRun];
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
    /// By keys or a click that were handed to the app alone, which moves neither the focus nor the pointer.
    Posted,
    /// By the real pointer.
    Pointer,
    /// By the real keyboard.
    Keys,
}

impl Via {
    #[doc(hidden)]
    pub const ALL: [Self; 5] =
        [Self::Nothing, Self::Action, Self::Posted, Self::Pointer, Self::Keys];
}

#[derive(Clone, Debug)]
pub struct ActionReport {
    pub verdict: Verdict,
    pub summary: Summary,
    pub via: Via,
    /// The target afterwards, if it is still there.
    pub element: Option<ElementInfo>,
    /// What the action itself has read, such as a menu's entries. It is printed before the changes.
    pub findings: Vec<Finding>,
    pub changes: Vec<ElementChange>,
    /// The same as data, for a program.
    pub diff: Vec<Change>,
    pub notes: Vec<Note>,
}

impl ActionReport {
    pub(crate) fn new(verdict: Verdict, summary: Summary, via: Via) -> Self {
        Self {
            verdict,
            summary,
            via,
            element: None,
            findings: Vec::new(),
            changes: Vec::new(),
            diff: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// Whether it only listed menu entries.
    pub fn is_listing(&self) -> bool {
        matches!(&self.summary, Summary::Done(performed) | Summary::Expected(performed, _) if performed.is_listing())
    }

    pub fn dry_run(plan: DryRun) -> Self {
        Self::new(Verdict::DryRun, Summary::DryRun(plan), Via::Nothing)
    }
}

/// The first line of a report, which says what the verdict rests on.
#[derive(Clone, Debug)]
pub enum Summary {
    /// The target's line as it was read back.
    ReadBack(String),
    Done(Performed),
    /// `expect` has come to match the element with this line.
    Expected(Performed, String),
    Unreadable(Performed),
    OnlyPixelsChanged(Performed),
    OnlyLateChanges(Performed),
    NoChange(Performed, Duration),
    DryRun(DryRun),
}

/// What an action did.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Performed {
    Clicked(Label),
    Hovered(Label),
    DraggedTo {
        from: Label,
        to: Label,
    },
    DraggedBy {
        from: Label,
        x: i32,
        y: i32,
    },
    Set(Label),
    SetDate {
        field: Label,
        value: String,
    },
    SetCells {
        table: Label,
        span: Span,
        formulas: usize,
    },
    SetParagraphs {
        target: Label,
        text: String,
    },
    ChoseOption {
        control: Label,
        option: String,
    },
    Typed {
        field: Label,
        characters: usize,
    },
    Pasted {
        field: Label,
        characters: usize,
    },
    PasteNotTaken(Label),
    Pressed {
        within: Label,
        keys: String,
    },
    /// Keys that may spell a password are only counted.
    PressedSeveral {
        within: Label,
        count: usize,
    },
    Focused(Label),
    Selected(Label),
    SelectedText {
        within: Label,
        text: String,
        range: Range<usize>,
    },
    SelectedCells {
        sheet: Label,
        span: Span,
    },
    WentToCell(Label),
    Revealed(Label),
    Expanded(Label),
    Collapsed(Label),
    Stepped(Label),
    NativeAction {
        target: Label,
        name: String,
    },
    Scrolled {
        view: Label,
        direction: Direction,
        pages: usize,
    },
    ScrolledAtEnd {
        view: Label,
        direction: Direction,
        pages: usize,
    },
    /// The line of the element that scrolling was to reach.
    ScrolledTo(String),
    ListedMenuBar(Label),
    ListedNoMenus(Label),
    ListedMenu(MenuPath),
    ChoseMenuEntry(MenuPath),
    ToggledMenuEntry {
        path: MenuPath,
        checked: bool,
    },
    MenuEntryAlreadyChecked(MenuPath),
    GaveFile {
        dialog: Label,
        path: String,
        response: DialogResponse,
    },
    PlacedWindow(Label, WindowState),
    ClosedWindow(Label),
    AskedToClose(Label),
    AskedToQuit(AppLabel),
    /// `status` is known only of some apps that the caller has opened.
    Quit {
        app: AppLabel,
        status: Option<String>,
    },
    HadEnded {
        app: AppLabel,
        status: Option<String>,
    },
    /// `children` counts the other processes that were killed with it.
    Killed {
        app: AppLabel,
        children: usize,
    },
    WroteClipboard {
        characters: usize,
    },
    StartedVideo {
        subject: Label,
        path: PathBuf,
    },
    SavedVideo(SavedVideo),
}

impl Performed {
    /// Whether it only listed menu entries, and so chose nothing.
    pub fn is_listing(&self) -> bool {
        matches!(self, Self::ListedMenuBar(_) | Self::ListedNoMenus(_) | Self::ListedMenu(_))
    }
}

/// The menus that were opened, by their real names.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct MenuPath {
    /// The element whose context menu it starts in.
    pub context_of: Option<Label>,
    pub names: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DialogResponse {
    Closed,
    /// It has no tree, so what it held when it closed is unknown.
    ClosedUnread,
    AskedQuestion,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SavedVideo {
    pub path: PathBuf,
    pub length: Duration,
    pub size: (usize, usize),
    pub bytes: u64,
    pub early_end: Option<VideoEnd>,
    pub has_lost_frames: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum VideoEnd {
    WindowClosed,
    TimeLimit,
    Failed(String),
}

/// What a dry run would have done.
#[derive(Clone, Debug)]
pub enum DryRun {
    Send(FirstStep, Label),
    Open(String),
    Quit(QuitMode, AppLabel),
    WriteClipboard,
    RecordVideo(Label),
    SaveFlow { steps: usize },
}

/// The first thing that an action sends.
#[derive(Clone, Copy, Debug)]
pub enum FirstStep {
    NativeAction,
    RealInput,
    PostedKeys,
    PostedClick,
    Paste,
    Window(WindowRequest),
}

#[derive(Clone, Debug)]
pub enum Finding {
    /// A line of an outline, such as a row that was written or scrolled to.
    OutlineLine(String),
    Change(ElementChange),
    MenuEntry(MenuEntry),
    MoreMenuEntries(usize),
    MenuNotRead(Unread),
    Caveat(PictureCaveat),
    /// What became of a video that had ended by itself.
    EarlierVideo(Result<SavedVideo>),
}

/// An entry of a menu that was listed.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct MenuEntry {
    /// What kind of entry it is.
    pub role: Role,
    /// Its name.
    pub name: String,
    /// The words for its states, such as `checked` or `disabled`.
    pub states: Vec<&'static str>,
    /// Whether it has a menu of its own.
    pub opens_menu: bool,
}
