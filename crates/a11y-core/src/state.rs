//! Element states. The empty set is the usual case: enabled, visible and on screen.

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

/// A state's word, the mask of flags that it tests, the flags in that mask that must be set, and
/// whether an outline prints it.
type Word = (&'static str, States, States, bool);

const fn on(word: &'static str, flag: States, printed: bool) -> Word {
    (word, flag, flag, printed)
}

const fn off(word: &'static str, flag: States) -> Word {
    (word, flag, States::empty(), false)
}

const CHECK: States = States::CHECKABLE.union(States::CHECKED).union(States::MIXED);

const WORDS: &[Word] = &[
    on("checked", States::CHECKED, true),
    ("unchecked", CHECK, States::CHECKABLE, true),
    on("mixed", States::MIXED, true),
    on("selected", States::SELECTED, true),
    on("expanded", States::EXPANDED, true),
    on("collapsed", States::COLLAPSED, true),
    on("current", States::CURRENT, true),
    on("ascending", States::ASCENDING, true),
    on("descending", States::DESCENDING, true),
    on("clickable", States::CLICKABLE, true),
    on("password", States::PASSWORD, true),
    on("readonly", States::READONLY, true),
    on("required", States::REQUIRED, true),
    on("invalid", States::INVALID, true),
    on("disabled", States::DISABLED, true),
    on("modal", States::MODAL, true),
    on("busy", States::BUSY, true),
    on("focused", States::FOCUSED, true),
    on("hidden", States::HIDDEN, true),
    on("guessed", States::GUESSED, true),
    on("editable", States::EDITABLE, false),
    on("multiline", States::MULTILINE, false),
    on("focusable", States::FOCUSABLE, false),
    on("selectable", States::SELECTABLE, false),
    on("offscreen", States::OFFSCREEN, false),
    off("enabled", States::DISABLED),
    off("visible", States::HIDDEN),
];

impl States {
    fn matching(self) -> impl Iterator<Item = &'static Word> {
        WORDS.iter().filter(move |(_, mask, set, _)| self & *mask == *set)
    }

    /// The words that an outline prints.
    pub fn printed(self) -> impl Iterator<Item = &'static str> {
        self.matching().filter(|word| word.3).map(|word| word.0)
    }

    /// Returns every word that applies, which is every `[state]` that a selector would match.
    pub fn words(self) -> impl Iterator<Item = &'static str> {
        self.matching().map(|word| word.0)
    }

    /// Returns the mask of flags that a word tests, and the flags in that mask that must be set.
    pub fn parse_word(word: &str) -> Option<(Self, Self)> {
        let word = word.replace(['_', '-'], "").to_lowercase();
        WORDS.iter().find(|entry| entry.0 == word).map(|entry| (entry.1, entry.2))
    }

    pub(crate) fn vocabulary() -> impl Iterator<Item = &'static str> {
        WORDS.iter().map(|word| word.0)
    }
}
