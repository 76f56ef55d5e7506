//! What may have been a password: telling it, and knowing it again without keeping it.

use std::hash::{BuildHasher, RandomState};
use std::ops::Range;

use a11y_core::keys::{Key, parse_chords};
use a11y_engine::{MIN_SECRET_CHARS, Secrecy};
use a11y_policy::names_secret;

use crate::Arguments;

pub(super) const PASSWORD: &str = "password";
const MOST: usize = 10_000;
/// Only the latest passwords are looked for in other texts.
const MAX_SOUGHT: usize = 100;
const LONGEST_SOUGHT: usize = 200;

#[derive(Default)]
pub(crate) struct Secrets {
    known: Vec<Secret>,
    hasher: RandomState,
}

#[derive(PartialEq)]
struct Secret {
    /// What its parameter is to be called.
    stem: &'static str,
    length: usize,
    hash: u64,
}

impl Secrets {
    /// Returns its number.
    pub(crate) fn note(&mut self, text: &str, stem: &'static str) -> usize {
        let secret = Secret { stem, length: text.len(), hash: self.hasher.hash_one(text) };
        self.known.iter().position(|known| *known == secret).unwrap_or_else(|| {
            self.known.truncate(MOST - 1);
            self.known.push(secret);
            self.known.len() - 1
        })
    }

    pub(super) fn stem(&self, number: usize) -> &'static str {
        self.known[number].stem
    }

    /// Where passwords are in `text`, each with its number.
    pub(super) fn find(&self, text: &str) -> Vec<(Range<usize>, usize)> {
        let is_sought = |(_, secret): &(_, &Secret)| {
            secret.stem == PASSWORD && (MIN_SECRET_CHARS..=LONGEST_SOUGHT).contains(&secret.length)
        };
        let mut sought: Vec<_> =
            self.known.iter().enumerate().rev().filter(is_sought).take(MAX_SOUGHT).collect();
        sought.sort_by_key(|(_, secret)| std::cmp::Reverse(secret.length));
        let mut found = Vec::<(Range<usize>, _)>::new();
        for (at, _) in text.char_indices() {
            let is_here = |(_, secret): &&(_, &Secret)| {
                text.get(at..at + secret.length)
                    .is_some_and(|part| self.hasher.hash_one(part) == secret.hash)
            };
            if found.last().is_none_or(|(last, _)| last.end <= at) {
                found.extend(
                    sought
                        .iter()
                        .find(is_here)
                        .map(|(number, secret)| (at..at + secret.length, *number)),
                );
            }
        }
        found
    }
}

/// The argument that may have been a password, and what to call it.
pub(super) fn argument(
    tool: &str,
    step: &Arguments,
    secrecy: Secrecy,
) -> Option<(&'static str, &'static str)> {
    let name = [("set", "value"), ("type", "text"), ("key", "keys")]
        .into_iter()
        .find(|(own, _)| *own == tool)?
        .1;
    let given =
        step.get(name)?.as_str().filter(|given| !given.trim_end_matches('\n').is_empty())?;
    let chords = if tool == "key" { parse_chords(given).ok()? } else { Vec::new() };
    let spells = tool != "key" || chords.iter().any(|chord| chord.is_letter());
    let moves_on = match tool {
        "key" => chords
            .iter()
            .rev()
            .skip(1)
            .any(|chord| matches!(chord.key.on_main_block(), Key::Tab | Key::Enter)),
        _ => tool == "type" && given.trim_end().contains(['\t', '\n']),
    };
    let stem = match secrecy {
        _ if !spells => None,
        Secrecy::Password => Some(if tool == "key" { name } else { PASSWORD }),
        Secrecy::Near => moves_on.then_some(name),
        Secrecy::Unknown => (tool != "key" || chords.len() > 1).then_some(name),
        Secrecy::Open => None,
    };
    Some((name, stem?))
}

/// The secrets in what `open` was given: `--token VALUE`, `token=VALUE`, and the password of a URL.
pub(super) fn in_command(arguments: &Arguments) -> Vec<&str> {
    let rest = arguments.get("args").and_then(|all| all.as_array()).into_iter().flatten();
    let words = arguments.get("what").into_iter().chain(rest);
    let words: Vec<_> = words.filter_map(|word| word.as_str()).collect();
    let is_option = |word: &str| word.starts_with('-') && !word.contains('=');
    let options = words.windows(2).filter(|pair| is_option(pair[0]) && !is_option(pair[1]));
    let (urls, plain): (Vec<&str>, Vec<_>) = words.iter().partition(|word| word.contains("://"));
    let settings = urls.iter().flat_map(|url| url.split(['?', '&', '#'])).chain(plain);
    let named = options
        .map(|pair| (pair[0], pair[1]))
        .chain(settings.filter_map(|own| own.split_once('=')));
    let logins = urls.iter().filter_map(|url| {
        let host = url.split_once("://")?.1.split(['/', '?']).next()?;
        Some(host.rsplit_once('@')?.0.split_once(':')?.1)
    });
    named.filter(|(name, _)| names_secret(name)).map(|(_, value)| value).chain(logins).collect()
}

/// What to call the clipboard's text, if the step may have pasted it as a password.
pub(super) fn pasted(tool: &str, step: &Arguments, secrecy: Secrecy) -> Option<&'static str> {
    let chords =
        step.get("keys").and_then(|keys| parse_chords(keys.as_str()?).ok()).unwrap_or_default();
    let pastes = chords
        .iter()
        .any(|chord| matches!(chord.key, Key::Char('v' | 'V') | Key::Insert) && !chord.is_letter());
    let by_menu = tool == "menu"
        && step
            .get("path")
            .and_then(|path| path.as_str())
            .is_some_and(|path| path.to_lowercase().contains("paste"));
    match secrecy {
        Secrecy::Open => None,
        Secrecy::Password => (pastes || by_menu).then_some(PASSWORD),
        Secrecy::Near => (by_menu || (pastes && chords.len() > 1)).then_some("text"),
        Secrecy::Unknown => pastes.then_some("text"),
    }
}
