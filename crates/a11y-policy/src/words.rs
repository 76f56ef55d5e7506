//! Infers what a control does from its name.

use a11y_core::text::{normalise, truncate};

use crate::{Settings, defaults};

/// A longer name is a sentence that merely mentions the action, such as the title of an article.
const MAX_WORDS: usize = 8;
const MAX_CHARACTERS_WITHOUT_SPACES: usize = 24;

/// Normalises a name into words with a single space before, between and after them, so that whole
/// words can be found by substring search.
fn normalise_words(name: &str) -> String {
    let name = normalise(truncate(name, 1000)).replace('’', "'");
    let words = name.split(|c: char| {
        c.is_whitespace()
            || (c.is_ascii_punctuation() && c != '\'')
            || "“”„«»…¿¡？。、（）".contains(c)
    });
    words.filter(|word| !word.is_empty()).fold(" ".to_owned(), |all, word| all + word + " ")
}

/// Whether `phrase` is in a script without word boundaries. Thai, Chinese and Japanese have no
/// spaces, and Korean attaches endings to words.
fn has_no_spaces(phrase: &str) -> bool {
    phrase.contains(|c| matches!(c, '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{d7af}'))
}

/// Returns the text before and after the first occurrence of `phrase` in `name`.
fn split_around<'a>(name: &'a str, phrase: &str) -> Option<(&'a str, &'a str)> {
    if has_no_spaces(phrase) {
        name.split_once(phrase)
    } else {
        name.split_once(&normalise_phrase(phrase))
    }
}

fn normalise_phrase(phrase: &str) -> String {
    // This is a fast path. Most phrases are only letters and spaces, and this function is called
    // very often.
    if phrase.chars().all(|c| c.is_alphabetic() || c == ' ') {
        format!(" {phrase} ")
    } else {
        normalise_words(phrase)
    }
}

fn contains_any<'a>(name: &str, mut phrases: impl Iterator<Item = &'a str>) -> bool {
    phrases.any(|phrase| split_around(name, phrase).is_some())
}

fn is_one_of(name: &str, phrases: &[&str]) -> bool {
    phrases.contains(&normalise_words(name).trim())
}

impl Settings {
    /// Whether a control's name has a destructive verb. The verb comes first or second in most
    /// languages, and last in the rest.
    pub fn is_destructive(&self, name: &str) -> bool {
        let name = normalise_words(name);
        let word_count = |text: &str| text.split_whitespace().count();
        let is_verb = |phrase: &str| {
            if let Some(whole) = phrase.strip_prefix('=') {
                return name == normalise_phrase(whole.trim_start());
            }
            split_around(&name, phrase).is_some_and(|(before, after)| match has_no_spaces(phrase) {
                true => name.chars().count() <= MAX_CHARACTERS_WITHOUT_SPACES,
                false => {
                    word_count(before) <= 1 || (after.is_empty() && word_count(before) < MAX_WORDS)
                }
            })
        };
        self.confirm_words.with_defaults(defaults::CONFIRM_WORDS).any(is_verb)
            && !contains_any(&name, self.harmless_words.with_defaults(defaults::HARMLESS_WORDS))
    }

    /// Whether the user's own `harmless_words` exempt a control that is destructive whatever its name.
    /// The default words do not, as they may be part of an app's name, as in "Quit Filter Forge".
    pub fn lists_as_harmless(&self, name: &str) -> bool {
        contains_any(&normalise_words(name), self.harmless_words.with_defaults(&[]))
    }

    /// Whether a dialog's text asks a question to which Yes would be a destructive answer.
    pub fn is_destructive_question(&self, text: &str) -> bool {
        let is_action = |phrase: &&str| {
            !phrase.starts_with('=') && !defaults::SAVE_PROMPT_WORDS.contains(phrase)
        };
        text.contains(['?', '？'])
            && contains_any(
                &normalise_words(text),
                self.confirm_words.with_defaults(defaults::CONFIRM_WORDS).filter(is_action),
            )
    }

    pub fn confirms_field(&self, name: &str) -> bool {
        contains_any(
            &normalise_words(name),
            self.confirm_fields.with_defaults(defaults::CONFIRM_FIELDS),
        )
    }
}

pub fn is_cancel(name: &str) -> bool {
    is_one_of(name, defaults::CANCEL_WORDS)
}

pub fn is_yes(name: &str) -> bool {
    is_one_of(name, defaults::YES_WORDS)
}

/// Whether a label names a password, as "Confirm password:" does and "Password hint" does not.
pub fn names_password(label: &str) -> bool {
    ends_in_any(label, defaults::PASSWORD_WORDS)
}

/// Whether a label or a program's option names a secret, such as "API key" or `--access-token`.
pub fn names_secret(name: &str) -> bool {
    names_password(name) || ends_in_any(name, defaults::OTHER_SECRET_WORDS)
}

fn ends_in_any(name: &str, phrases: &[&str]) -> bool {
    let name = normalise_words(name);
    phrases
        .iter()
        .any(|phrase| split_around(&name, phrase).is_some_and(|(_, after)| after.trim().is_empty()))
}

pub fn is_edit_menu(name: &str) -> bool {
    is_one_of(name, defaults::EDIT_MENU_NAMES)
}

pub fn names_part_of_text(name: &str) -> bool {
    contains_any(&normalise_words(name), defaults::TEXT_UNIT_WORDS.iter().copied())
}

/// Whether a destructive item in a text's context menu affects only that text.
pub fn is_about_text(name: &str) -> bool {
    let name = normalise_words(name);
    contains_any(&name, defaults::TEXT_UNIT_WORDS.iter().copied())
        || (name.split_whitespace().count() == 1
            && (name.chars().count() <= 6 || !has_no_spaces(&name)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn destructive_names_are_known_in_many_languages() {
        let names = [
            "_Delete",
            "Permanently delete…",
            "Don’t Save",
            "Close without Saving",
            "Move to Trash",
            "Log Out",
            "Alle Daten endgültig löschen",
            "Supprimer le compte",
            "Eliminar",
            "Excluir",
            "Verwijderen",
            "Usuń",
            "Удалить всё",
            "Kalıcı olarak sil",
            "削除(D)",
            "永久删除",
            "刪除",
            "삭제하기",
            "ลบ",
            "Xóa",
            "Hapus",
            "हटाएं",
        ];
        names.iter().for_each(|name| assert!(Settings::default().is_destructive(name), "{name}"));
    }

    #[test]
    fn ordinary_names_are_not() {
        let names = [
            "Save",
            "Close",
            "Replace",
            "Format",
            "Clear",
            "Deleted Items",
            "Undo Delete",
            "Don't delete",
            "Remove Formatting",
            "Remove filter",
            "How to delete your account",
            "Eraser",
            "Trash",
            "Silver",
            "Undelete",
            "削除済みアイテム",
            "Abbrechen",
            "",
        ];
        names.iter().for_each(|name| assert!(!Settings::default().is_destructive(name), "{name}"));
    }

    #[test]
    fn a_word_for_the_session_counts_only_as_the_whole_name() {
        let settings = Settings::default();
        for name in [
            "_Restart…",
            "Sleep",
            "Lock Screen",
            "Force Quit Notes",
            "Neustart\u{a0}…",
            "再起動(R)",
        ] {
            assert!(settings.is_destructive(name), "{name}");
        }
        for name in ["Restart game", "Restart Numbering", "Sleep timer", "Lock screen settings"] {
            assert!(!settings.is_destructive(name), "{name}");
        }
        assert!(settings.is_destructive_question("Do you want to restart your computer now?"));
        assert!(!settings.is_destructive_question("Restart the game?"));
    }

    #[test]
    fn a_question_is_told_from_a_warning() {
        let asks = |text| Settings::default().is_destructive_question(text);
        assert!(
            asks("Are you sure you want to permanently delete “a”?")
                && asks("Möchten Sie die Datei wirklich löschen?")
        );
        assert!(
            !asks("Save changes? If you don't save, they will be lost.")
                && !asks("Could not delete the file.")
        );
    }
}
