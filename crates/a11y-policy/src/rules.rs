//! Applies the settings to apps, window titles, programs and shortcuts.

use a11y_core::keys::{Chord, Modifier, parse_chords};

use crate::{Settings, defaults};

/// Whether the whole of `text` matches `pattern`, in which `*` matches any sequence of characters.
pub(crate) fn glob_matches(pattern: &str, text: &str) -> bool {
    let Some((start, later)) = pattern.split_once('*') else { return pattern == text };
    let (middle, end) = later.rsplit_once('*').unwrap_or(("", later));
    let inside = text.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
    inside.is_some_and(|inside| {
        middle.split('*').try_fold(inside, |rest, part| Some(rest.split_once(part)?.1)).is_some()
    })
}

pub(crate) fn any_name_matches<'a>(
    mut patterns: impl Iterator<Item = &'a str>,
    names: &[&str],
) -> bool {
    let names: Vec<_> = names.iter().map(|name| name.trim().to_lowercase()).collect();
    patterns.any(|pattern| {
        names.iter().any(|name| {
            glob_matches(pattern, name) || glob_matches(pattern, name.trim_end_matches(".exe"))
        })
    })
}

/// Whether any pattern matches `title`. A pattern matches any part of the title, or the whole title
/// if it starts with `=`.
fn any_title_matches<'a>(mut patterns: impl Iterator<Item = &'a str>, title: &str) -> bool {
    let title = title.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
    patterns.any(|pattern| match pattern.strip_prefix('=') {
        Some(whole) => glob_matches(whole.trim_start(), &title),
        None => glob_matches(&format!("*{pattern}*"), &title),
    })
}

/// A bit mask of the chord's physical modifiers, with `Cmd` resolved for this system.
fn modifier_mask(chord: &Chord) -> u8 {
    let shortcut = if cfg!(target_os = "macos") { Modifier::Super } else { Modifier::Ctrl };
    let physical = chord
        .modifiers
        .iter()
        .map(|&modifier| if modifier == Modifier::Cmd { shortcut } else { modifier });
    physical.fold(0, |all, modifier| all | 1 << modifier as u8)
}

fn find_listed_chord<'a>(listed: impl Iterator<Item = &'a str>, chords: &[Chord]) -> Option<usize> {
    let listed: Vec<_> = listed.flat_map(parse_chords).flatten().collect();
    let normalised = |chord: &Chord| (chord.key.on_main_block(), modifier_mask(chord));
    chords
        .iter()
        .position(|chord| listed.iter().any(|entry| normalised(entry) == normalised(chord)))
}

impl Settings {
    pub fn offers(&self, tool: &str) -> bool {
        let has = |list: &Vec<String>| list.iter().any(|name| name == tool);
        self.tools.as_ref().is_none_or(has) && !self.exclude_tools.as_ref().is_some_and(has)
    }

    /// Whether an app is denied. `names` lists all the names of that one app.
    pub fn denies_app(&self, names: &[&str]) -> bool {
        self.lists_as_denied(names)
            || self
                .allow_apps
                .as_ref()
                .is_some_and(|allowed| !any_name_matches(allowed.iter().map(String::as_str), names))
    }

    /// Whether any of `names` is on the deny list, as opposed to merely missing from the allow
    /// list.
    pub fn lists_as_denied(&self, names: &[&str]) -> bool {
        any_name_matches(self.deny_apps.with_defaults(defaults::DENY_APPS), names)
    }

    pub fn denies_title(&self, title: &str) -> bool {
        any_title_matches(self.deny_titles.with_defaults(defaults::DENY_TITLES), title)
    }

    pub fn allows_title(&self, title: &str) -> bool {
        self.allow_titles
            .as_ref()
            .is_none_or(|allowed| any_title_matches(allowed.iter().map(String::as_str), title))
    }

    /// Whether both settings allow and deny the same apps and windows.
    pub fn has_same_visibility(&self, other: &Self) -> bool {
        (&self.allow_apps, &self.deny_apps, &self.allow_titles, &self.deny_titles)
            == (&other.allow_apps, &other.deny_apps, &other.allow_titles, &other.deny_titles)
    }

    /// Whether actions in this app are restricted to its file dialogs.
    pub fn has_only_file_dialogs(&self, names: &[&str]) -> bool {
        any_name_matches(self.consent_apps.with_defaults(defaults::CONSENT_APPS), names)
    }

    pub fn confirms_app(&self, names: &[&str]) -> bool {
        any_name_matches(self.confirm_apps.with_defaults(&[]), names)
    }

    /// Whether opening a program needs confirmation. A version suffix, as in `python3.12`, is
    /// ignored.
    pub fn confirms_program(&self, name: &str) -> bool {
        let normalised = name.to_lowercase();
        let normalised = normalised
            .trim_end_matches(".exe")
            .trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        any_name_matches(
            self.confirm_programs.with_defaults(defaults::CONFIRM_PROGRAMS),
            &[name, normalised],
        )
    }

    /// The index of the first chord that needs confirmation, such as one that quits, locks or logs
    /// out.
    pub fn confirms_chord(&self, chords: &[Chord]) -> Option<usize> {
        find_listed_chord(self.confirm_keys.with_defaults(defaults::CONFIRM_KEYS), chords)
    }

    /// The index of the first chord that must not be pressed.
    pub fn denies_chord(&self, chords: &[Chord]) -> Option<usize> {
        find_listed_chord(self.deny_keys.with_defaults(&[]), chords)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::values::{List, Value};

    #[test]
    fn a_star_is_anything_and_the_rest_must_be_whole() {
        let cases = [("a*b*c", "a-b-c"), ("a*", "a"), ("*", ""), ("a**b", "ab")];
        assert!(cases.iter().all(|(pattern, text)| glob_matches(pattern, text)));
        assert!(
            ![("a*a", "a"), ("a", "ab"), ("*b*b*", "b")]
                .iter()
                .any(|(pattern, text)| glob_matches(pattern, text))
        );
    }

    #[test]
    fn a_list_adds_to_its_defaults_unless_it_takes_one_away() {
        let with = |items: &[&str]| {
            let items: Vec<_> = items.iter().map(|&item| item.to_owned()).collect();
            let settings = Settings {
                deny_apps: List::parse(&items).expect("it is short"),
                ..Settings::default()
            };
            ["Slack", "KeePassXC.exe", "seahorse"].map(|name| settings.denies_app(&[name]))
        };
        assert_eq!(
            [with(&["slack"]), with(&["!keepass*"]), with(&["!*", "sl*"])],
            [[true; 3], [false, false, true], [true, false, false]]
        );
    }

    #[test]
    fn a_shortcut_and_a_program_are_known_however_they_are_written() {
        let settings = Settings::default();
        let index = |keys| settings.confirms_chord(&parse_chords(keys).expect("they are keys"));
        assert_eq!(
            ["Cmd+A Mod+Q", "Alt+Control+Del", "Cmd+W q"].map(index),
            [Some(1), Some(0), None]
        );
        assert!(defaults::CONFIRM_KEYS.iter().all(|keys| parse_chords(keys).is_ok()));
        assert!(
            ["Python3.12", "CMD.EXE", "a11y", "setup.bat", "conhost.exe", "setup.msi"]
                .iter()
                .all(|name| settings.confirms_program(name))
        );
        assert!(
            !["mousepad", "shotwell", "nodes"].iter().any(|name| settings.confirms_program(name))
        );
    }
}
