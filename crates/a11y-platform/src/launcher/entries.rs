//! Desktop entries (`.desktop` files), which describe the apps in the user's application menu.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use a11y_core::text::{closest, quote_short};
use a11y_core::{Code, Error, Result};
use ini_core::Item;

use super::LaunchCommand;
use super::context::Context;

/// The field codes that mark where an `Exec` line takes files and URLs.
const FIELD_CODES: [&str; 4] = ["%f", "%F", "%u", "%U"];

/// Reads the keys and values of one section of a key file.
pub(super) fn read_section(path: &Path, wanted: &str) -> HashMap<String, String> {
    let bytes = std::fs::read(path).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let items = ini_core::Parser::new(text.trim_start_matches('\u{feff}'))
        .comment_char(b'#')
        .auto_trim(true);
    let inside = items
        .skip_while(|item| *item != Item::Section(wanted))
        .take_while(|item| *item != Item::SectionEnd);
    let pair = |item| match item {
        Item::Property(key, Some(value)) => Some((key.to_owned(), value.to_owned())),
        _ => None,
    };
    inside.filter_map(pair).collect()
}

/// The `applications` folders in order of precedence, starting with the user's own.
pub(super) fn application_folders(context: &Context) -> Vec<PathBuf> {
    context.data_folders().iter().map(|data| data.join("applications")).collect()
}

pub(super) struct Entry {
    id: String,
    keys: HashMap<String, String>,
}

impl Entry {
    pub(super) fn read(path: &Path) -> Option<Self> {
        let entry = Self {
            id: path.file_stem()?.to_str()?.to_owned(),
            keys: read_section(path, "Desktop Entry"),
        };
        Some(entry).filter(|entry| !entry.keys.is_empty())
    }

    fn get(&self, key: &str) -> &str {
        self.keys.get(key).map_or("", String::as_str)
    }

    fn can_run(&self, context: &Context) -> bool {
        let is_installed =
            self.get("TryExec").is_empty() || context.find_program(self.get("TryExec")).is_some();
        !self.get("Exec").is_empty() && self.get("Hidden") != "true" && is_installed
    }

    pub(super) fn needs_terminal(&self) -> bool {
        self.get("Terminal") == "true"
    }

    /// Builds the entry's command, substituting `documents` (files or URLs) for its field codes.
    pub(super) fn command(&self, documents: &[OsString]) -> Result<LaunchCommand> {
        let unusable = |reason: &str| {
            Error::new(
                Code::Unsupported,
                format!("the desktop entry {} {reason}", quote_short(&self.id)),
            )
            .with_hint("open a program, with args")
        };
        if self.needs_terminal() {
            return Err(unusable("runs in a terminal"));
        }
        let command =
            shlex::split(&self.get("Exec").replace("\\\\", "\\")).filter(|argv| !argv.is_empty());
        let mut argv = Vec::<OsString>::new();
        let mut documents = documents.iter().cloned();
        for word in command.ok_or_else(|| unusable("has no command that can be read"))? {
            let has_code = FIELD_CODES.iter().any(|code| word.contains(code));
            match &*word {
                // A file name must never become a shell script, or part of one.
                _ if has_code
                    && (argv.last().is_some_and(|last| last == "-c")
                        || (word.len() > 2 && !word.starts_with('-'))) =>
                {
                    if documents.len() > 0 {
                        return Err(unusable("would put the name into a script"));
                    }
                    argv.push(
                        FIELD_CODES.iter().fold(word, |word, code| word.replace(code, "")).into(),
                    );
                }
                _ if has_code && word.len() == 2 => argv.extend(documents.by_ref()),
                _ if has_code => {
                    argv.extend(documents.next().map(|document| {
                        OsString::from(FIELD_CODES.iter().fold(word, |word, code| {
                            word.replace(code, &document.to_string_lossy())
                        }))
                    }))
                }
                "%c" => argv.push(self.get("Name").into()),
                _ if word.len() == 2 && word.starts_with('%') && word != "%%" => {}
                _ => argv.push(word.replace("%%", "%").into()),
            }
        }
        argv.extend(documents);
        let short_id = self.id.rsplit('.').next().unwrap_or_default();
        let classes = [&self.id, short_id, self.get("StartupWMClass")].map(str::to_owned).into();
        Ok(LaunchCommand {
            argv,
            folder: self.keys.get("Path").filter(|path| !path.is_empty()).map(Into::into),
            classes,
        })
    }
}

pub(super) fn find_by_id(context: &Context, file_name: &str) -> Option<Entry> {
    application_folders(context)
        .iter()
        .find_map(|folder| Entry::read(&folder.join(file_name)))
        .filter(|entry| entry.can_run(context))
}

fn all_entries(context: &Context) -> Vec<Entry> {
    let files = application_folders(context)
        .into_iter()
        .flat_map(std::fs::read_dir)
        .flatten()
        .flatten()
        .map(|file| file.path());
    let paths =
        files.filter(|path| path.extension().is_some_and(|extension| extension == "desktop"));
    let mut seen = HashSet::new();
    let first_of_each =
        paths.filter_map(|path| Entry::read(&path)).filter(|entry| seen.insert(entry.id.clone()));
    first_of_each.filter(|entry| entry.can_run(context)).collect()
}

/// Lists the entries that declare support for a media type, sorted so that the result does not
/// depend on directory order.
pub(super) fn for_type(context: &Context, media_type: &str) -> Vec<Entry> {
    let mut entries = all_entries(context);
    entries.retain(|entry| entry.get("MimeType").split(';').any(|declared| declared == media_type));
    entries.sort_by_key(|entry| (entry.get("NoDisplay") == "true", entry.id.clone()));
    entries
}

/// Finds an entry by its id, then by its name, and then by a translation of its name.
pub(super) fn find_by_name(context: &Context, what: &str) -> Result<Entry> {
    let mut entries = all_entries(context);
    let wanted = what.trim().to_lowercase();
    let is_wanted = |text: &str| text.to_lowercase() == wanted;
    let is_listed = |entry: &Entry| entry.get("NoDisplay") != "true";
    let matchers: [&dyn Fn(&Entry) -> bool; 3] = [
        &|entry| is_wanted(&entry.id) || is_wanted(&format!("{}.desktop", entry.id)),
        &|entry| is_listed(entry) && is_wanted(entry.get("Name")),
        &|entry| {
            is_listed(entry)
                && entry.keys.iter().any(|(key, name)| key.starts_with("Name[") && is_wanted(name))
        },
    ];
    let describe = |label: &str, entry: &Entry| {
        format!("{label}: {} ({})", quote_short(entry.get("Name")), quote_short(&entry.id))
    };
    if let Some(matcher) = matchers.into_iter().find(|matcher| entries.iter().any(matcher)) {
        entries.retain(matcher);
        let error = Error::new(
            Code::Ambiguous,
            format!("{} apps are called {}", entries.len(), quote_short(what)),
        )
        .with_details(entries.iter().map(|entry| describe("match", entry)))
        .with_hint("give the id in brackets");
        return entries.pop().filter(|_| entries.is_empty()).ok_or(error);
    }
    let is_near = |entry: &&Entry| {
        let name = entry.get("Name").to_lowercase();
        is_listed(entry) && (name.contains(&wanted) || closest(&wanted, [&*name]).is_some())
    };
    let hint = match wanted.contains(' ') {
        true => "no shell is run: give the program as what, and its arguments as args",
        false => "give a program, an installed app's name, a file, or a URL with its scheme",
    };
    Err(Error::new(
        Code::NotFound,
        format!("there is no program, app or file {}", quote_short(what)),
    )
    .with_details(entries.iter().filter(is_near).take(6).map(|entry| describe("near", entry)))
    .with_hint(hint))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn argv(file: &str, document: &str) -> Result<Vec<OsString>> {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("notes.desktop");
        std::fs::write(&path, file).unwrap();
        Entry::read(&path).unwrap().command(&[document.into()]).map(|command| command.argv)
    }

    #[test]
    fn an_entry_reads_the_same_however_it_was_saved() {
        let clean = "[Desktop Entry]\nName=Notes\nExec=\"my notes\" %i --new %U --end\n[Desktop Action x]\nExec=other\n";
        let saved = [
            clean.to_owned(),
            format!("\u{feff}{}", clean.replace('\n', "\r\n")),
            format!("# A comment\n\n{}", clean.replace('=', " = ").trim_end()),
        ];
        for file in saved {
            assert_eq!(
                argv(&file, "a b").unwrap(),
                ["my notes", "--new", "a b", "--end"],
                "{file}"
            );
        }
    }

    #[test]
    fn a_file_name_never_becomes_part_of_a_script() {
        for script in ["%f", "view %f"] {
            assert!(argv(&format!("[Desktop Entry]\nExec=sh -c \"{script}\""), "$(true)").is_err());
        }
        assert_eq!(
            argv("[Desktop Entry]\nExec=view --file=%f", "a b").unwrap(),
            ["view", "--file=a b"]
        );
    }
}
