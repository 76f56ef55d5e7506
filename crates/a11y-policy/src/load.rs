//! Loads the settings from the config file, then from environment variables, and then from flags.
//! Anything that is not understood is an error, because ignoring it could leave a looser policy
//! than the user intended.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use a11y_core::keys::parse_chords;
use a11y_core::text::{closest, one_line, quote, quote_short};
use a11y_core::{Error, Result};
use etcetera::BaseStrategy;
use toml::de::{DeTable, DeValue};

use crate::values::Shape;
use crate::{SETTINGS, Secret, Setting, Settings, defaults};

pub const CONFIG_VARIABLE: &str = "A11Y_CONFIG";
/// Names the private desktop that commands are for.
pub const DESKTOP_VARIABLE: &str = "A11Y_DESKTOP";
/// On a private desktop, it holds the user's own home folder, which `~` stands for in a setting.
pub const USER_HOME_VARIABLE: &str = "A11Y_USER_HOME";

pub fn user_home() -> Option<PathBuf> {
    let given = std::env::var_os(USER_HOME_VARIABLE).filter(|path| !path.is_empty());
    given.map(Into::into).or_else(std::env::home_dir)
}
const MAX_FILE_BYTES: u64 = 1 << 20;

/// The inputs from which settings are loaded, besides the environment.
#[derive(Default)]
pub struct Sources<'a> {
    /// A config file to read instead of the default one.
    pub config: Option<PathBuf>,
    /// Each setting that was given as a flag, with the value of every occurrence.
    pub flags: Vec<(&'static Setting, Vec<String>)>,
    /// Each setting that a program has given, with its items. A comma in one does not split it.
    pub given: Vec<(&'static Setting, Vec<String>)>,
    /// The names of all tools. If this is empty, tool names are not validated.
    pub tools: &'a [&'a str],
}

/// Returns the config file that `A11Y_CONFIG` names, or else the user's default file if it exists.
pub fn config_file() -> Option<PathBuf> {
    if let Some(named) = std::env::var_os(CONFIG_VARIABLE).filter(|path| !path.is_empty()) {
        return Some(named.into());
    }
    let default_path =
        etcetera::choose_base_strategy().ok()?.config_dir().join("a11y").join("config.toml");
    // A broken link or an unreadable folder may hide a real policy, so neither counts as absent.
    let is_absent = default_path
        .symlink_metadata()
        .is_err_and(|error| matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory));
    (!is_absent).then_some(default_path)
}

fn with_location(location: impl std::fmt::Display, error: Error) -> Error {
    let message = format!("{location}: {}", error.message());
    error.with_message(message)
}

fn unknown_name_error<'a>(
    what: &str,
    word: &str,
    known: impl Iterator<Item = &'a str> + Clone,
) -> Error {
    Error::invalid(format!("there is no {what} {}", quote_short(word))).with_hint(
        match closest(word, known.clone()) {
            Some(suggestion) => format!("did you mean {suggestion}?"),
            None => format!("use one of: {}", known.collect::<Vec<_>>().join(", ")),
        },
    )
}

/// Rejects a variable that looks like a misspelt setting. Other programs also use the `A11Y_`
/// prefix, so only a near miss is an error.
fn check_variable(name: &str) -> Result<()> {
    let Some(rest) = name.strip_prefix("A11Y_").map(str::to_lowercase) else { return Ok(()) };
    let is_similar = |setting: &&Setting| {
        strsim::damerau_levenshtein(setting.name, &rest) <= setting.name.len() / 6
    };
    match SETTINGS.iter().filter(is_similar).min_by_key(|setting| setting.name != rest) {
        Some(suggestion) if suggestion.variable() != name => {
            Err(Error::invalid(format!("there is no setting {name}"))
                .with_hint(format!("did you mean {}?", suggestion.variable())))
        }
        _ => Ok(()),
    }
}

impl Setting {
    fn split_items(&self, values: &[String]) -> Vec<String> {
        match self.shape {
            Shape::List => values.iter().flat_map(|word| word.split(',')).map(Into::into).collect(),
            _ => values.to_vec(),
        }
    }

    fn items_from_toml(&self, value: &DeValue) -> Result<Vec<String>> {
        let text = |item: &DeValue| item.as_str().map(str::to_owned);
        let items = match (value, self.shape) {
            (DeValue::Array(all), Shape::List) => {
                all.iter().map(|item| text(item.get_ref())).collect()
            }
            (DeValue::String(word), _) => Some(self.split_items(&[word.to_string()])),
            (DeValue::Boolean(is_on), Shape::Switch) => Some(vec![is_on.to_string()]),
            (DeValue::Float(number), Shape::One("FACTOR")) => {
                Some(vec![number.as_str().to_owned()])
            }
            (DeValue::Integer(number), Shape::One("N" | "FACTOR")) if number.radix() == 10 => {
                Some(vec![number.as_str().to_owned()])
            }
            _ => None,
        };
        items.ok_or_else(|| {
            Error::invalid(match self.shape {
                Shape::Switch => "it must be true or false",
                Shape::One("N") => "it must be a whole number",
                Shape::One("FACTOR") => "it must be a number",
                Shape::One(_) => "it must be a string",
                Shape::List => "it must be a list of strings",
            })
        })
    }
}

impl Sources<'_> {
    pub fn load(&self) -> Result<Settings> {
        let mut settings = Settings::default();
        if let Some(path) = self.config.clone().or_else(config_file) {
            self.read_file(&path, &mut settings)
                .map_err(|error| with_location(quote(&path.to_string_lossy()), error))?;
        }
        std::env::vars_os().try_for_each(|(name, _)| check_variable(&name.to_string_lossy()))?;
        for setting in SETTINGS {
            let Some(value) = std::env::var_os(setting.variable()) else { continue };
            // An empty variable must not clear the list from the config file. For a setting that
            // rejects an empty value, it is still an error.
            if value.is_empty() && (setting.set)(&mut Settings::default(), &[]).is_ok() {
                continue;
            }
            let value = value.into_string().map_err(|_| Error::invalid("it is not Unicode"));
            value
                .and_then(|value| {
                    self.apply(&mut settings, setting, &setting.split_items(&[value]))
                })
                .map_err(|error| with_location(setting.variable(), error))?;
        }
        for (setting, values) in &self.flags {
            self.apply(&mut settings, setting, &setting.split_items(values))
                .map_err(|error| with_location(format!("--{}", setting.flag()), error))?;
        }
        for (setting, items) in &self.given {
            self.apply(&mut settings, setting, items)
                .map_err(|error| with_location(setting.name, error))?;
        }
        Ok(settings)
    }

    fn read_file(&self, path: &Path, settings: &mut Settings) -> Result<()> {
        let mut bytes = Vec::new();
        let length = File::open(path)
            .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|error| Error::invalid(format!("cannot read it: {error}")))?;
        if length as u64 > MAX_FILE_BYTES {
            return Err(Error::invalid(format!("it is longer than {MAX_FILE_BYTES} bytes")));
        }
        self.parse_file(&bytes, path.parent().unwrap_or(path), settings)
    }

    fn parse_file(&self, bytes: &[u8], folder: &Path, settings: &mut Settings) -> Result<()> {
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
        let line = |byte: usize| text.bytes().take(byte).filter(|&byte| byte == b'\n').count() + 1;
        if is_malformed {
            let line = line(text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0));
            return Err(Error::invalid(format!("line {line}: this is not UTF-8"))
                .with_hint("save the file as UTF-8"));
        }
        let table = DeTable::parse(&text).map_err(|error| {
            let line = line(error.span().map_or(0, |span| span.start));
            let key = text
                .lines()
                .nth(line - 1)
                .and_then(|line| line.split_once('='))
                .map(|(key, _)| format!(", {}", one_line(key.trim())));
            Error::invalid(format!(
                "line {line}{}: this is not TOML: {}",
                key.unwrap_or_default(),
                error.message()
            ))
        })?;
        let mut seen = Vec::new();
        let mut pairs: Vec<_> = table.get_ref().iter().collect();
        pairs.sort_by_key(|(key, _)| key.span().start);
        for (key, value) in pairs {
            let location = format!("line {}", line(key.span().start));
            let name = key.get_ref().replace('-', "_");
            if name == "secrets" {
                let not_table_error = || {
                    with_location(&location, Error::invalid("write each secret as [secrets.NAME]"))
                };
                for (name, table) in value.get_ref().as_table().ok_or_else(not_table_error)? {
                    let location = format!(
                        "line {}, secrets.{}",
                        line(name.span().start),
                        one_line(name.get_ref())
                    );
                    let secret = Secret::parse(table.get_ref())
                        .map_err(|error| with_location(location, error))?;
                    settings.secrets.insert(name.get_ref().to_string(), secret);
                }
                continue;
            }
            let setting = SETTINGS.iter().find(|setting| setting.name == name);
            let setting = setting.ok_or_else(|| {
                with_location(
                    &location,
                    unknown_name_error(
                        "setting",
                        key.get_ref(),
                        SETTINGS.iter().map(|setting| setting.name),
                    ),
                )
            })?;
            let set = |mut items: Vec<String>| {
                if seen.contains(&setting.name) {
                    return Err(Error::invalid("it is given twice"));
                }
                for path in items.iter_mut().filter(|path| {
                    setting.shape == Shape::One("FILE")
                        && !path.is_empty()
                        && !path.starts_with('~')
                }) {
                    *path = folder.join(&path).to_string_lossy().into_owned();
                }
                self.apply(settings, setting, &items)
            };
            setting
                .items_from_toml(value.get_ref())
                .and_then(set)
                .map_err(|error| with_location(format!("{location}, {}", setting.name), error))?;
            seen.push(setting.name);
        }
        Ok(())
    }

    fn apply(&self, settings: &mut Settings, setting: &Setting, items: &[String]) -> Result<()> {
        (setting.set)(settings, items)?;
        for item in
            items.iter().map(|item| item.trim().to_lowercase()).filter(|item| !item.is_empty())
        {
            let defaults = defaults::for_setting(setting.name).iter().copied();
            match (setting.name, item.strip_prefix('!')) {
                (_, Some(removed))
                    if setting.shape == Shape::List
                        && removed != "*"
                        && !defaults.clone().any(|default| default == removed) =>
                {
                    return Err(unknown_name_error("default", removed, defaults));
                }
                ("tools" | "exclude_tools", _)
                    if !self.tools.is_empty() && !self.tools.contains(&&*item) =>
                {
                    return Err(unknown_name_error("tool", &item, self.tools.iter().copied()));
                }
                (
                    "allow_apps" | "deny_apps" | "confirm_apps" | "consent_apps"
                    | "confirm_programs",
                    None,
                ) if item.contains([',', ';', '/', '\\']) || item.ends_with(".desktop") => {
                    return Err(Error::invalid(format!(
                        "{} is not the name of one app",
                        quote_short(&item)
                    ))
                    .with_hint("give each by itself, as apps shows it, with no path"));
                }
                ("confirm_words" | "harmless_words" | "confirm_fields", None)
                    if item.contains('*') =>
                {
                    return Err(Error::invalid(format!(
                        "{} must be whole words, with no *",
                        quote_short(&item)
                    )));
                }
                ("confirm_keys" | "deny_keys", None) => drop(parse_chords(&item)?),
                ("deny_urls" | "confirm_urls", None) => crate::urls::validate_pattern(&item)?,
                _ => {}
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(file: impl AsRef<[u8]>) -> Result<Settings> {
        let mut settings = Settings::default();
        let sources = Sources { tools: &["tree", "click"], ..Sources::default() };
        sources.parse_file(file.as_ref(), Path::new("."), &mut settings).map(|()| settings)
    }

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        let file = "# Mine\nread-only = true\n\nrate = 1_000 # fast\ntools = [\n  'Tree',\n]\ndeny_apps = \"Zoë, b\"\n";
        let utf16: Vec<_> =
            format!("\u{feff}{file}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for file in
            [file.as_bytes(), &utf16, format!("\u{feff}{}", file.replace('\n', "\r\n")).as_bytes()]
        {
            let settings = read(file).expect("it is valid");
            assert!(
                settings.read_only
                    && settings.denies_app(&["ZOË"])
                    && settings.denies_app(&["KeePassXC"])
            );
            assert_eq!((settings.rate, settings.tools), (1000, Some(vec!["tree".to_owned()])));
        }
    }

    #[test]
    fn a_secret_needs_one_source_and_a_place() {
        let secret = |keys: &str| {
            read(format!("[secrets.erp]\n{keys}")).map_err(|error| error.message().to_owned())
        };
        let settings =
            secret("keyring = 'erp/ada'\nurls = ['https://erp.example']").expect("it is valid");
        let sites =
            ["https://eu.erp.example/a", "http://erp.example", "https://erp.example.evil.test"];
        assert_eq!(
            sites.map(|site| settings.secrets["erp"].is_for_site(site)),
            [true, false, false]
        );
        for (keys, why) in [
            ("env = 'A'", "it needs apps or urls"),
            ("apps = ['a']", "it needs either env or keyring"),
            ("value = 'hunter2'", "a secret has no key \"value\""),
            ("keyring = 'erp'", "keyring must be written service/account"),
        ] {
            let error = secret(keys).expect_err("it is not valid");
            assert!(error.starts_with(&format!("line 1, secrets.erp: {why}")), "{error}");
        }
    }

    #[test]
    fn what_is_not_understood_is_named_with_its_line_and_key() {
        let lines = [
            "raed_only = true",
            "read_only = 'maybe'",
            "read_only = True",
            "tools = []",
            "tools = ['clik']",
            "deny_apps = [1]",
            "deny_apps = ['!keepas']",
            "deny_apps = ['a, b']",
            "deny_urls = ['a b']",
            "deny_urls = ['a.example;b.example']",
            "confirm_words = ['sq*']",
            "confirm_keys = ['Ctrl-Q']",
            "confirm_by = 'me'",
            "rate = -1",
            "dry-run = false",
            "[policy]",
        ];
        let error = |line| {
            read(format!("dry_run = true\n{line}"))
                .map_or_else(|error| error.to_string(), |_| "read".into())
        };
        insta::assert_snapshot!(lines.map(error).join("\n"), @r#"
        error invalid_argument: line 2: there is no setting "raed_only"
        next: did you mean read_only?
        error invalid_argument: line 2, read_only: it must be true or false, not "maybe"
        error invalid_argument: line 2, read_only: this is not TOML: invalid boolean, expected `true`
        error invalid_argument: line 2, tools: the list is empty
        next: name something, or leave the setting out
        error invalid_argument: line 2, tools: there is no tool "clik"
        next: did you mean click?
        error invalid_argument: line 2, deny_apps: it must be a list of strings
        error invalid_argument: line 2, deny_apps: there is no default "keepas"
        next: did you mean keepass*?
        error invalid_argument: line 2, deny_apps: "a, b" is not the name of one app
        next: give each by itself, as apps shows it, with no path
        error invalid_argument: line 2, deny_urls: "a b" is no site
        next: write it as in example.com, example.com/admin or file://
        error invalid_argument: line 2, deny_urls: "a.example;b.example" is no site
        next: write it as in example.com, example.com/admin or file://
        error invalid_argument: line 2, confirm_words: "sq*" must be whole words, with no *
        error invalid_argument: line 2, confirm_keys: "ctrl-q" is not a key
        next: write chords as in `Ctrl+S Enter`, and use type for text
        error invalid_argument: line 2, confirm_by: it must be agent or human, not "me"
        error invalid_argument: line 2, rate: it must be a whole number, 0 or more, not "-1"
        error invalid_argument: line 2, dry_run: it is given twice
        error invalid_argument: line 2: there is no setting "policy"
        next: use one of: read_only, tools, exclude_tools, dry_run, background_only, input_unrestricted, allow_apps, deny_apps, consent_apps, allow_titles, deny_titles, deny_urls, deny_keys, confirm_by, ask_client, confirm_apps, confirm_urls, confirm_fields, confirm_words, harmless_words, confirm_keys, confirm_programs, confirm_passwords, yield_ms, rate, burst, audit_log, audit_log_kb, time_scale, log, cursor, structured, headless, no_daemon, daemon_idle, caller
        "#);
    }
}
