//! Tells which text may have been a password, and recognises it later without storing it.

use std::cmp::Reverse;
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;

use a11y_core::keys::{Chord, Key, parse_chords};
use a11y_engine::{ActionKind, MIN_SECRET_CHARS, OpenCommand, Secrecy, TextSource, Typing};
use a11y_policy::names_secret;

pub(crate) const PASSWORD: &str = "password";
const MAX_SECRETS: usize = 10_000;
/// Only the latest passwords are looked for in other texts.
const MAX_SEARCHED: usize = 100;
const MAX_SEARCHED_BYTES: usize = 200;

#[derive(Default)]
pub(crate) struct SecretHashes {
    known: Vec<SecretHash>,
    hasher: RandomState,
}

#[derive(PartialEq)]
struct SecretHash {
    /// What its parameter is to be called.
    stem: &'static str,
    length: usize,
    hash: u64,
}

impl SecretHashes {
    /// Returns the secret's number.
    pub(crate) fn add(&mut self, text: &str, stem: &'static str) -> usize {
        let secret = SecretHash { stem, length: text.len(), hash: self.hasher.hash_one(text) };
        self.known.iter().position(|known| *known == secret).unwrap_or_else(|| {
            self.known.truncate(MAX_SECRETS - 1);
            self.known.push(secret);
            self.known.len() - 1
        })
    }

    pub(crate) fn stem(&self, number: usize) -> &'static str {
        self.known[number].stem
    }

    /// Where passwords are in `text`, each with its number.
    pub(crate) fn find(&self, text: &str) -> Vec<(Range<usize>, usize)> {
        let is_searched = |(_, secret): &(_, &SecretHash)| {
            secret.stem == PASSWORD
                && (MIN_SECRET_CHARS..=MAX_SEARCHED_BYTES).contains(&secret.length)
        };
        let mut searched: Vec<_> =
            self.known.iter().enumerate().rev().filter(is_searched).take(MAX_SEARCHED).collect();
        searched.sort_by_key(|(_, secret)| Reverse(secret.length));
        let mut found = Vec::<(Range<usize>, _)>::new();
        for (at, _) in text.char_indices() {
            let is_here = |(_, secret): &&(_, &SecretHash)| {
                text.get(at..at + secret.length)
                    .is_some_and(|part| self.hasher.hash_one(part) == secret.hash)
            };
            if found.last().is_none_or(|(last, _)| last.end <= at)
                && let Some((number, secret)) = searched.iter().find(is_here)
            {
                found.push((at..at + secret.length, *number));
            }
        }
        found
    }
}

/// An argument that must be saved as a parameter.
#[derive(Clone, Copy)]
pub(crate) struct SecretArgument {
    pub(crate) name: &'static str,
    /// What the parameter is to be called.
    pub(crate) stem: &'static str,
}

/// The argument that may have been a password, and its text.
pub(crate) fn typed_secret(kind: &ActionKind, secrecy: Secrecy) -> Option<(SecretArgument, &str)> {
    // `leaves_field` is whether the input goes on after a key that may move the focus.
    let (name, text, leaves_field) = match kind {
        ActionKind::Set { value: TextSource::Literal(text), .. } => ("value", text, false),
        ActionKind::Type { text: TextSource::Literal(text), method } => (
            "text",
            text,
            matches!(method, Typing::Keys(_)) && text.trim_end().contains(['\t', '\n']),
        ),
        ActionKind::Key { keys, .. } => {
            return spelt_secret(keys, secrecy)
                .then_some((SecretArgument { name: "keys", stem: "keys" }, keys));
        }
        ActionKind::Set { value: TextSource::Secret(_), .. }
        | ActionKind::Type { text: TextSource::Secret(_), .. }
        | ActionKind::Click(_)
        | ActionKind::Menu(_)
        | ActionKind::Perform { .. }
        | ActionKind::Scroll(_)
        | ActionKind::Hover
        | ActionKind::Drag { .. }
        | ActionKind::Window(_)
        | ActionKind::ChooseFile(_) => return None,
    };
    let stem = match secrecy {
        _ if text.trim_end_matches('\n').is_empty() => None,
        Secrecy::Password => Some(PASSWORD),
        Secrecy::Near => leaves_field.then_some(name),
        Secrecy::Unknown => Some(name),
        Secrecy::Open => None,
    };
    Some((SecretArgument { name, stem: stem? }, text))
}

/// Whether the chords may have spelt a password.
fn spelt_secret(keys: &str, secrecy: Secrecy) -> bool {
    let chords = parse_chords(keys).unwrap_or_default();
    let moves_focus = |chord: &Chord| matches!(chord.key.on_main_block(), Key::Tab | Key::Enter);
    chords.iter().any(Chord::types_character)
        && match secrecy {
            Secrecy::Password => true,
            Secrecy::Near => chords.iter().rev().skip(1).any(moves_focus),
            Secrecy::Unknown => chords.len() > 1,
            Secrecy::Open => false,
        }
}

/// The secrets in a command line: `--token VALUE`, `token=VALUE`, and the password of a URL.
pub(crate) fn command_line_secrets(open: &OpenCommand) -> Vec<&str> {
    let words: Vec<_> =
        [&open.what].into_iter().chain(&open.arguments).map(String::as_str).collect();
    let is_option = |word: &str| word.starts_with('-') && !word.contains('=');
    let options = words.windows(2).filter(|pair| is_option(pair[0]) && !is_option(pair[1]));
    let (urls, plain): (Vec<&str>, Vec<_>) = words.iter().partition(|word| word.contains("://"));
    let settings = urls.iter().flat_map(|url| url.split(['?', '&', '#'])).chain(plain);
    let named = options
        .map(|pair| (pair[0], pair[1]))
        .chain(settings.filter_map(|setting| setting.split_once('=')));
    let logins = urls.iter().filter_map(|url| {
        let host = url.split_once("://")?.1.split(['/', '?']).next()?;
        Some(host.rsplit_once('@')?.0.split_once(':')?.1)
    });
    named.filter(|(name, _)| names_secret(name)).map(|(_, value)| value).chain(logins).collect()
}

/// What to call the clipboard's text, if the action may have pasted it as a password.
pub(crate) fn pasted_secret(kind: &ActionKind, secrecy: Secrecy) -> Option<&'static str> {
    let (chords, by_menu) = match kind {
        ActionKind::Key { keys, .. } => (parse_chords(keys).unwrap_or_default(), false),
        ActionKind::Menu(path) => {
            (Vec::new(), path.iter().any(|name| name.to_lowercase().contains("paste")))
        }
        _ => return None,
    };
    let by_keys = chords.iter().any(|chord| {
        matches!(chord.key, Key::Char('v' | 'V') | Key::Insert) && !chord.types_character()
    });
    match secrecy {
        Secrecy::Open => None,
        Secrecy::Password => (by_keys || by_menu).then_some(PASSWORD),
        Secrecy::Near => (by_menu || (by_keys && chords.len() > 1)).then_some("text"),
        Secrecy::Unknown => by_keys.then_some("text"),
    }
}
