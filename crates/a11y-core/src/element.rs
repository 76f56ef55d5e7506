//! One element, as a back end reports it.

use std::ops::Range;
use std::sync::Arc;

use crate::{CellFormat, InWindow, OnScreen, Point, Rect, Role, States};

/// Identifies one running app. A back end never reuses an id for another app.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AppId(pub u64);

/// A back end's address for an element. The key is opaque to everything but that back end.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Handle {
    pub app: AppId,
    pub key: Arc<str>,
}

bitflags::bitflags! {
    /// The fields of an element that take extra requests to read.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Fields: u16 {
        /// `value`, `length` and `number`.
        const VALUE = 1;
        const BOUNDS = 1 << 1;
        const LABELLED_BY = 1 << 2;
        const DESCRIPTION = 1 << 3;
        const ID = 1 << 4;
        const SELECTION = 1 << 5;
        const PLACEHOLDER = 1 << 6;
        const FORMULA = 1 << 7;
        /// The `number` that a sheet's cell stores, which is 0 if it holds text.
        const STORED_NUMBER = 1 << 8;
        const MERGED_SIZE = 1 << 9;
    }

    /// Properties of an element that its role does not convey.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Traits: u64 {
        /// Has text that can be read by range.
        const TEXT = 1;
        /// Its text can be replaced without the keyboard.
        const SET_TEXT = 1 << 1;
        const NUMBER = 1 << 2;
        /// A control that may have words for its number, as "June" for 5.
        const VALUE_TEXT = 1 << 48;
        /// A field whose text a page manages itself. It may add to what is typed, as by closing a
        /// bracket.
        const EDITOR = 1 << 49;
        /// A run of text that continues the text of its neighbours.
        const INLINE = 1 << 3;
        /// A pop-up with a native window of its own.
        const SURFACE = 1 << 4;
        /// May have actions of its own.
        const ACTIONS = 1 << 5;
        /// Opens a menu.
        const OPENS_MENU = 1 << 6;
        /// A web page, or part of one.
        const WEB = 1 << 7;
        /// A spreadsheet, or one of its rows or cells. These are identified by their position.
        const SHEET = 1 << 8;
        /// A list that exposes only the rows in view, and must be scrolled to read the others.
        const SCROLLS_TO_READ = 1 << 9;
        /// A date or a time, with a spin button for each part.
        const DATE = 1 << 10;
        const FILE_DIALOG = 1 << 11;
        const TERMINAL = 1 << 12;
        /// The file name field of a file dialog.
        const FILE_NAME = 1 << 13;
        /// A slider whose value the Down key increases.
        const DOWN_INCREASES = 1 << 14;
        /// A field in which the End key does not move the caret, but setting the selection does.
        const PLACES_CARET = 1 << 15;
        /// A field whose app gets its text only when a typed edit ends. Tab ends the edit even if
        /// the focus has nowhere else to go, and then selects all of the text.
        const COMMITS_BY_TAB = 1 << 61;
        /// A modal dialog that does not block the app's other windows.
        const BLOCKS_ONLY_OWNER = 1 << 16;
        /// A window whose bounds exclude the title bar and border that its app may draw around
        /// them.
        const INSIDE_OWN_BORDER = 1 << 17;
        /// The element comes from an earlier read, and the app has reported no change to it since.
        const CACHED = 1 << 18;
        /// Its bounds may be off by half its size or more, so they must not be used to aim the
        /// pointer.
        const UNRELIABLE_BOUNDS = 1 << 19;
        /// An item that becomes selected or current when any mouse button is pressed on it.
        const SELECTS_ON_PRESS = 1 << 20;
        /// A menu entry that is shared with other menus, and reports neither its position nor its
        /// highlight in this one. Its own action works once the menu has closed.
        const SHARED_ENTRY = 1 << 21;
        /// A menu entry that does not report whether it has a submenu. Hovering over it reveals
        /// that.
        const MAY_OPEN_MENU = 1 << 22;
        /// A cell whose formula yields no text. The app does not report whether it shows an error.
        const UNREAD_RESULT = 1 << 23;
        /// An option that does not report when the arrow keys have highlighted it.
        const NO_HIGHLIGHT = 1 << 24;
        /// Its own action or setter changes it without emitting all the signals that user input
        /// would.
        const SILENT_ACTION = 1 << 25;
        /// An item that may have a check box, which its toolkit exposes only while it is checked.
        const HIDES_CHECK_BOX = 1 << 26;
        /// A list that allows, or may allow, several items to be selected.
        const MULTI_SELECT = 1 << 27;
        /// A shape that contains text. A focus request only selects it, and a click gives it the
        /// caret.
        const TEXT_SHAPE = 1 << 28;
        /// The field in which an item is edited. It closes when it loses the focus.
        const ITEM_EDITOR = 1 << 29;
        /// A table whose cells report their old text if the app redraws them without notifying the
        /// toolkit.
        const CACHED_TEXT = 1 << 30;
        /// A cell of a `CACHED_TEXT` table that has been redrawn, or may have been. Its text is
        /// unknown.
        const REDRAWN = 1 << 31;
        /// A `CACHED_TEXT` table in an app that is known not to notify the toolkit of changes made
        /// by its dialogs.
        const SILENT_EDITS = 1 << 32;
        /// A check box in a cell, which only a click or Space on that cell toggles.
        const TOGGLES_BY_SPACE = 1 << 33;
        /// A toggle that does not report whether it is checked.
        const UNREAD_CHECK = 1 << 34;
        /// A cell or an item that has no text, and is drawn as an icon that the app does not name.
        const UNREAD_ICON = 1 << 38;
        /// A cell of a sheet whose name is the stored value, which its format may show otherwise.
        const UNFORMATTED = 1 << 35;
        /// A drop-down that tells its value only to a [probe](crate::backend::Probe).
        const UNREAD_VALUE = 1 << 36;
        /// One or more whole paragraphs of a document, such as a heading, a table's cell or a
        /// shape. [`SetText`](crate::backend::Action::SetText) puts one line in each.
        const PARAGRAPHS = 1 << 37;
        /// An item that reports being unchecked, which it would also do if it were partly checked.
        const MAY_BE_MIXED = 1 << 56;
        /// A document or a table whose text in the tree lacks its tracked deletions.
        const OMITS_DELETIONS = 1 << 57;
        /// A control that takes keys and does not say what it is, so it may be a password field.
        const MAY_BE_PASSWORD = 1 << 58;
        /// A file dialog that takes double quotes in its name field for the marks around each of
        /// several names.
        const SPLITS_AT_QUOTES = 1 << 39;
        /// A cell that shows one of several values, and does not say which.
        const UNREAD_CHOICE = 1 << 40;
        /// A control or a text that the app brings up to date on a timer. A change in it may be the
        /// late effect of an earlier action.
        const UPDATES_LATE = 1 << 41;
        /// The button that Enter presses in its dialog.
        const DEFAULT_BUTTON = 1 << 42;
        /// It is given as an earlier read found it, which
        /// [`skips_fields`](crate::backend::FetchOptions::skips_fields) has allowed.
        const SKIPPED = 1 << 43;
        /// A window whose toolkit cuts a key's character to 16 bits, so that an emoji arrives as
        /// another character.
        const TRUNCATES_KEYS = 1 << 44;
        /// A command that quits an app, or locks, suspends or ends the session, whatever its name.
        const QUITS = 1 << 62;
    }
}

/// The true size of a table or list, which may be far more than was read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    pub rows: usize,
    pub columns: usize,
}

/// Why an element's contents were not read. Nothing can be concluded from their absence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unread {
    /// The limit on the number of elements or on nesting was reached.
    TooLarge,
    /// The app has not built that part of its tree yet.
    NotBuilt,
    /// The window offers no accessibility tree.
    NoTree,
    /// The toolkit draws the contents without exposing them.
    NotExposed,
    /// The toolkit exposes the rows of a list, but not the headers between them.
    Headers,
    /// The element or window is a canvas, so it has no elements to read.
    Canvas,
    /// The app exposes only what is in view.
    OutOfView,
    /// The window does not respond, although other windows of its app may.
    NotResponding,
    /// The contents come from several apps, and one of them does not respond.
    Incomplete,
    /// The app exposes rows that it no longer shows.
    OutOfDate,
    /// The app has drawn new text in some cells of a table, but still reports the old text.
    Redrawn,
    /// No cell of a table has text, in a toolkit whose apps often paint cells themselves.
    BlankCells,
    /// A replayed dump lacks some of what a read asks for.
    NotDumped,
    /// The settings deny the window.
    Denied,
}

impl Unread {
    pub fn reason(self) -> &'static str {
        match self {
            Self::TooLarge => "past the limit on size or nesting",
            Self::NotBuilt => "the app has not described it yet: it is loading, or fully covered",
            Self::NotExposed => "the toolkit does not expose its contents; use ocr",
            Self::Headers => "the headers between its rows; use ocr",
            Self::Canvas => "it has no elements, only pixels; use ocr or screenshot",
            Self::OutOfView => "what is scrolled out of view",
            Self::OutOfDate => "the app describes its rows as they were; press F5 to reload them",
            Self::BlankCells => "its cells have no text; if the app paints some, use ocr",
            Self::Redrawn => {
                "cells whose new text the app has not told; refresh or reopen the list, or use ocr"
            }
            Self::NotDumped => "the dump lacks it",
            Self::Denied => "the settings deny this window",
            Self::NotResponding => "the window does not answer",
            Self::Incomplete => "the part of an app that does not answer",
            Self::NoTree => {
                "no accessibility tree: the app has none, or started with it off; use ocr or screenshot"
            }
        }
    }
}

#[derive(Clone, Debug)]
pub struct Element {
    pub handle: Handle,
    /// Where the back end found the element in this read, if its handle stands for a position.
    pub address: Option<Arc<str>>,
    pub role: Role,
    pub name: String,
    pub states: States,
    pub traits: Traits,
    /// The full size of a table or list whose items were not all read.
    pub size: Option<Size>,
    /// The index of an item in such a table or list, counted from 0.
    pub position: Option<usize>,
    /// The column of a cell in such a table, counted from 0.
    pub column: Option<usize>,
    /// The used range of a sheet. No cell beyond it is in use.
    pub used: Option<Size>,
    /// The rows of a sheet that are known to be hidden or filtered out.
    pub hidden_rows: Vec<Range<usize>>,
    pub unread: Option<Unread>,
    /// The position that the app reported for its window at the time of the read, if the app can
    /// know it.
    pub origin: Option<Point<OnScreen>>,
    /// Which of the fields below have been read.
    pub loaded: Fields,
    /// At most [`Element::MAX_VALUE_CHARS`] characters. Never set for a password.
    pub value: Option<String>,
    /// The number of characters in the whole value, if `value` is only its start.
    pub length: Option<usize>,
    pub number: Option<f64>,
    pub bounds: Option<Rect<InWindow>>,
    pub labelled_by: Option<Handle>,
    pub description: String,
    pub placeholder: String,
    pub id: String,
    /// The formula of a sheet's cell. It ends in `…` if the app reports only its start.
    pub formula: String,
    /// How many rows and columns a sheet's cell covers.
    pub merged_size: Option<Size>,
    /// The row and the column of the merged cell that is known to cover this one.
    pub merged_into: Option<(usize, usize)>,
    /// What a sheet's cell shows, once it has been probed. A whole sheet shows lines of cells that
    /// are separated by tabs, from A1 on.
    pub shown: Option<String>,
    pub format: Option<Box<CellFormat>>,
    /// The selected range, in characters. An empty range is the caret.
    pub selection: Option<Range<usize>>,
    /// The text attributes that occur in the selection, such as `weight=700`. They are read with
    /// `selection`, for a multi-line text in which something is selected.
    pub selection_format: Option<Box<[String]>>,
}

impl Element {
    pub const MAX_VALUE_CHARS: usize = 100_000;

    pub fn new(handle: Handle, role: Role, name: impl Into<String>) -> Self {
        Self {
            handle,
            role,
            name: name.into(),
            states: States::empty(),
            traits: Traits::empty(),
            size: None,
            address: None,
            position: None,
            column: None,
            used: None,
            hidden_rows: Vec::new(),
            formula: String::new(),
            merged_size: None,
            merged_into: None,
            shown: None,
            format: None,
            unread: None,
            origin: None,
            loaded: Fields::empty(),
            value: None,
            length: None,
            number: None,
            bounds: None,
            labelled_by: None,
            description: String::new(),
            placeholder: String::new(),
            id: String::new(),
            selection: None,
            selection_format: None,
        }
    }

    /// Whether any of `states` is set.
    pub fn is(&self, states: States) -> bool {
        self.states.intersects(states)
    }

    pub fn has(&self, traits: Traits) -> bool {
        self.traits.contains(traits)
    }

    /// Whether the element is a web page, or a frame in one.
    pub fn is_page(&self) -> bool {
        self.role == Role::Document && self.has(Traits::WEB)
    }

    /// The name as the user sees it.
    pub fn shown_name(&self) -> &str {
        self.shown.as_deref().unwrap_or(&self.name)
    }

    pub fn has_cut_formula(&self) -> bool {
        self.formula.ends_with('…')
    }

    /// The placeholder to print when the app does not report a cell's text or a toggle's state.
    pub fn missing_text(&self) -> Option<&'static str> {
        match () {
            () if self.shown.is_some() => None,
            () if self.has(Traits::UNREAD_VALUE) => Some("(for its value, read it)"),
            () if self.has(Traits::UNREAD_RESULT) => Some("(not read: error or empty)"),
            () if self.traits.intersects(Traits::REDRAWN | Traits::UNREAD_CHOICE) => {
                Some("(not read)")
            }
            () if self.has(Traits::UNREAD_CHECK) => Some("(not read: checked or not)"),
            () if self.has(Traits::UNREAD_ICON) => Some("(not read: icon)"),
            () => None,
        }
    }

    /// Returns the subset of `fields` that apply to this element and have not been read yet.
    pub fn missing_fields(&self, mut fields: Fields) -> Fields {
        if !self.role.has_value() || self.is(States::PASSWORD) {
            fields -= Fields::VALUE | Fields::SELECTION;
        }
        if !self.has(Traits::SHEET) {
            fields -= Fields::FORMULA | Fields::STORED_NUMBER | Fields::MERGED_SIZE;
        }
        fields - self.loaded
    }
}

/// An element and all its descendants.
#[derive(Clone, Debug)]
pub struct Branch {
    pub element: Element,
    pub children: Vec<Branch>,
}

impl Branch {
    /// Back ends stop reading at this depth, so that recursion over a branch is safe.
    pub const MAX_DEPTH: usize = 200;

    /// Returns the first branch in this subtree, including this one, whose element passes `test`.
    pub fn find(&self, test: &impl Fn(&Element) -> bool) -> Option<&Self> {
        if test(&self.element) {
            return Some(self);
        }
        self.children.iter().find_map(|child| child.find(test))
    }
}

impl From<Element> for Branch {
    fn from(element: Element) -> Self {
        Self { element, children: Vec::new() }
    }
}
