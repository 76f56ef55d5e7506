//! Element states. The empty set is the usual case: enabled, visible and on screen.

use std::fmt;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct States: u32 {
        const CHECKABLE = 1;
        const CHECKED = 1 << 1;
        const MIXED = 1 << 2;
        const SELECTABLE = 1 << 3;
        const SELECTED = 1 << 4;
        const EXPANDED = 1 << 5;
        const COLLAPSED = 1 << 6;
        const DISABLED = 1 << 7;
        const EDITABLE = 1 << 8;
        const READONLY = 1 << 9;
        const REQUIRED = 1 << 10;
        const INVALID = 1 << 11;
        const PASSWORD = 1 << 12;
        const MULTILINE = 1 << 13;
        const MODAL = 1 << 14;
        const BUSY = 1 << 15;
        const FOCUSABLE = 1 << 16;
        const FOCUSED = 1 << 17;
        /// Not shown at all, as on an inactive tab.
        const HIDDEN = 1 << 18;
        /// Shown, but scrolled out of view.
        const OFFSCREEN = 1 << 19;
        /// The column that its table is sorted by, in this order.
        const ASCENDING = 1 << 20;
        const DESCENDING = 1 << 21;
        /// The current one of a set, such as the link to the page that is showing.
        const CURRENT = 1 << 22;
        /// It reacts to a click, although it has no role or name that says so.
        const CLICKABLE = 1 << 23;
        /// Its name is that of a text near it, which the app has not said is its label.
        const GUESSED = 1 << 24;
    }
}

const CHECK: States = States::CHECKABLE.union(States::CHECKED).union(States::MIXED);

struct Word {
    state: State,
    text: &'static str,
    /// The flags that it tests.
    mask: States,
    /// The flags in the mask that must be set.
    set: States,
    is_printed: bool,
}

const fn on(flag: States) -> (States, States) {
    (flag, flag)
}

const fn off(flag: States) -> (States, States) {
    (flag, States::empty())
}

macro_rules! words {
    ($($(#[$about:meta])* $state:ident $text:literal $test:expr, printed: $is_printed:literal;)*) => {
        /// Something that is true of an element. It prints as selectors spell it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum State { $($(#[$about])* $state),* }

        const WORDS: &[Word] = &[$(Word {
            state: State::$state,
            text: $text,
            mask: $test.0,
            set: $test.1,
            is_printed: $is_printed,
        }),*];
    };
}

words! {
    /// A toggle that is on.
    Checked "checked" on(States::CHECKED), printed: true;
    /// A toggle that is off.
    Unchecked "unchecked" (CHECK, States::CHECKABLE), printed: true;
    /// A toggle that is partly on.
    Mixed "mixed" on(States::MIXED), printed: true;
    /// A row, an option or a tab that is selected.
    Selected "selected" on(States::SELECTED), printed: true;
    /// It shows its contents.
    Expanded "expanded" on(States::EXPANDED), printed: true;
    /// It can be expanded.
    Collapsed "collapsed" on(States::COLLAPSED), printed: true;
    /// The current one of a set, such as the link to the page that is showing.
    Current "current" on(States::CURRENT), printed: true;
    /// Its table is sorted by this column, in ascending order.
    Ascending "ascending" on(States::ASCENDING), printed: true;
    /// Its table is sorted by this column, in descending order.
    Descending "descending" on(States::DESCENDING), printed: true;
    /// It reacts to a click, although its role does not say so.
    Clickable "clickable" on(States::CLICKABLE), printed: true;
    /// A field whose value is never read.
    Password "password" on(States::PASSWORD), printed: true;
    /// A field that cannot be edited.
    ReadOnly "readonly" on(States::READONLY), printed: true;
    /// A field that must be filled in.
    Required "required" on(States::REQUIRED), printed: true;
    /// The app does not accept its value.
    Invalid "invalid" on(States::INVALID), printed: true;
    /// It cannot be used now.
    Disabled "disabled" on(States::DISABLED), printed: true;
    /// A dialog that blocks what is behind it.
    Modal "modal" on(States::MODAL), printed: true;
    /// It is loading or working.
    Busy "busy" on(States::BUSY), printed: true;
    /// It has the keyboard focus.
    Focused "focused" on(States::FOCUSED), printed: true;
    /// It is not shown at all, as on an inactive tab.
    Hidden "hidden" on(States::HIDDEN), printed: true;
    /// Its name is that of a text near it, which the app has not said is its label.
    Guessed "guessed" on(States::GUESSED), printed: true;
    /// Its text can be changed.
    Editable "editable" on(States::EDITABLE), printed: false;
    /// A field of several lines.
    Multiline "multiline" on(States::MULTILINE), printed: false;
    /// It can take the keyboard focus.
    Focusable "focusable" on(States::FOCUSABLE), printed: false;
    /// It can be selected.
    Selectable "selectable" on(States::SELECTABLE), printed: false;
    /// It is shown, but scrolled out of view.
    Offscreen "offscreen" on(States::OFFSCREEN), printed: false;
    /// It is not disabled.
    Enabled "enabled" off(States::DISABLED), printed: false;
    /// It is not hidden.
    Visible "visible" off(States::HIDDEN), printed: false;
}

impl State {
    /// The state as selectors spell it, such as `readonly`.
    pub fn as_str(self) -> &'static str {
        WORDS[self as usize].text
    }

    /// Reads a state's word, in any letter case.
    pub fn parse(word: &str) -> Option<Self> {
        let word = word.replace(['_', '-'], "").to_lowercase();
        Self::all().find(|state| state.as_str() == word)
    }

    /// Every state.
    pub fn all() -> impl Iterator<Item = Self> {
        WORDS.iter().map(|word| word.state)
    }
}

impl AsRef<str> for State {
    fn as_ref(&self) -> &str {
        self.as_str()
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl States {
    pub fn holds(self, state: State) -> bool {
        let word = &WORDS[state as usize];
        self & word.mask == word.set
    }

    /// The flags that decide whether `state` holds.
    pub fn tested_by(state: State) -> Self {
        WORDS[state as usize].mask
    }

    fn matching(self) -> impl Iterator<Item = &'static Word> {
        WORDS.iter().filter(move |word| self.holds(word.state))
    }

    /// The words that an outline prints.
    pub fn printed(self) -> impl Iterator<Item = &'static str> {
        self.matching().filter(|word| word.is_printed).map(|word| word.text)
    }

    /// Returns every word that applies, which is every `[state]` that a selector would match.
    pub fn words(self) -> impl Iterator<Item = &'static str> {
        self.matching().map(|word| word.text)
    }

    /// Returns the mask of flags that a word tests, and the flags in that mask that must be set.
    pub fn parse_word(word: &str) -> Option<(Self, Self)> {
        let word = &WORDS[State::parse(word)? as usize];
        Some((word.mask, word.set))
    }
}
