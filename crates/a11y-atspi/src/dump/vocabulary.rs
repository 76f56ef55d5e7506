//! The toolkits' own words, which quirks go by. They stay in a dump whose text is masked.

use a11y_core::Role;

use crate::toolkit::gtk4::before_4_12::is_class_name;

/// The apps that have quirks of their own.
const APPS: &str = "soffice thunar homebank";

const ACTIONS: [&str; 16] = [
    "activate",
    "click",
    "click ancestor",
    "clickAncestor",
    "doDefault",
    "edit",
    "expand or contract",
    "item.toggle-show-hidden",
    "jump",
    "press",
    "Press",
    "select",
    "SetFocus",
    "showContextMenu",
    "ShowMenu",
    "toggle",
];

/// The attributes that hold a count or a position.
const NUMERIC_ATTRIBUTES: &str =
    "colcount colindex level posinset rowcount rowindex setsize total-pages";
/// The attributes that hold a role or one of the [`KEYWORDS`].
const KEYWORD_ATTRIBUTES: &str = "autocomplete computed-role current haspopup sort tag \
    text-tracked-change toolkit vertical-align xml-roles";
/// The attributes that are read for the app's text.
const TEXT_ATTRIBUTES: &str = "Formula id keyshortcuts placeholder placeholder-text valuetext";

const KEYWORDS: &str = "a ascending body both button caption deletion descending details div \
    false fieldset form gtk GTK img inline input insertion label legend li list none ol option p \
    page select span sub summary super table td textarea th tr true ul";

/// The classes that GTK gives as names before 4.12.
const CLASSES: &str = "GtkBuiltinIcon GtkCellView GtkDrawingArea GtkEmojiChooser GtkEntry \
    GtkFileChooserWidget GtkFrame GtkGLArea GtkIconView GtkLabel GtkPasswordEntry GtkText \
    GtkTreeView";

/// What GTK 4 calls the parts of a notebook.
const DEFAULT_NAMES: [&str; 2] = ["Tab", "Tab list"];

/// What quirks look for inside a name or an id. `_` and `&` mark mnemonics.
const FRAGMENTS: &str = "Gtk PopoverMenu Popover PageShape QQuick _QML filewidget. .kurlcombobox. \
    .kurlnavigator. Ctrl+ Alt+ Shift+ Strg+ _ &";

fn has(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

pub(super) fn is_known_app(name: &str) -> bool {
    has(APPS, &name.to_lowercase())
}

pub(super) fn is_known_action(name: &str) -> bool {
    ACTIONS.contains(&name)
}

pub(super) fn is_known_name(name: &str) -> bool {
    has(CLASSES, name) || DEFAULT_NAMES.contains(&name)
}

pub(super) fn is_known_attribute(name: &str) -> bool {
    [NUMERIC_ATTRIBUTES, KEYWORD_ATTRIBUTES, TEXT_ATTRIBUTES].iter().any(|list| has(list, name))
}

pub(super) fn is_known_value(attribute: &str, value: &str) -> bool {
    let is_keyword = || has(KEYWORDS, value) || Role::parse(value).is_some();
    (has(NUMERIC_ATTRIBUTES, attribute) && value.parse::<i32>().is_ok())
        || (has(KEYWORD_ATTRIBUTES, attribute) && is_keyword())
}

/// Puts the [`FRAGMENTS`] of `name` back into `masked`, which has as many characters. A name that
/// looks like a class's keeps that look.
pub(super) fn restore_fragments(name: &str, masked: &str) -> String {
    let mut characters: Vec<_> = masked.chars().collect();
    if is_class_name(name) {
        let capitals = characters.iter_mut().zip(name.chars()).filter(|pair| pair.1.is_uppercase());
        capitals.for_each(|(masked, _)| masked.make_ascii_uppercase());
    }
    for (at, fragment) in FRAGMENTS.split(' ').flat_map(|fragment| name.match_indices(fragment)) {
        let from_there = characters.iter_mut().skip(name[..at].chars().count());
        from_there.zip(fragment.chars()).for_each(|(masked, original)| *masked = original);
    }
    characters.into_iter().collect()
}
