//! Finds and masks secrets, and long enough fragments of them, in a text.

use std::collections::BTreeSet;
use std::ops::Range;

use a11y_core::text::{quote, truncate};
use a11y_core::{Error, Role, States};
use foldhash::HashMap;

/// A fragment is masked if it has two thirds of a secret's characters. That length is clamped to
/// these bounds.
const FRAGMENT_LENGTHS: (usize, usize) = (6, 8);
/// Only this many leading characters of a secret are searched for.
const MAX_SECRET_CHARS: usize = 20_000;
/// The words that a reply starts with.
const REPLY_KEYWORDS: [&str; 8] =
    ["verified", "changed", "unchanged", "sent", "dry", "error", "present", "gone"];
/// How an app may write a text into SQL, CSV, source code, a shell's command or markup. The parts between
/// the escapes may each be too short to be masked by themselves.
const APP_ESCAPES: [&[(char, &str)]; 5] = [
    &[('\'', "''")],
    &[('"', "\"\"")],
    &[('\\', r"\\"), ('\'', r"\'")],
    &[('\'', r"'\''")],
    &[('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;")],
];

pub(crate) struct Secret {
    pub(crate) value: String,
    label: String,
    /// Each fragment that would reveal the secret, and whether the app's own labels already
    /// contained it.
    fragments: Vec<(String, bool)>,
}

/// Returns the byte range of each substring of `length` characters.
fn windows(text: &str, length: usize) -> impl Iterator<Item = Range<usize>> {
    let starts = text.char_indices().map(|(at, _)| at);
    starts.clone().zip(starts.chain([text.len()]).skip(length)).map(|(start, end)| start..end)
}

impl Secret {
    /// `labels` are the texts that the app showed before it had the secret. Masking the label
    /// "Password" because the secret is "Password123" would hide nothing, and would reveal much of
    /// the secret.
    pub(crate) fn new(value: &str, label: &str, labels: &[&str]) -> Self {
        let start = truncate(value, MAX_SECRET_CHARS);
        let count = start.chars().count();
        let length =
            (2 * count).div_ceil(3).clamp(FRAGMENT_LENGTHS.0, FRAGMENT_LENGTHS.1).min(count);
        let quoted = quote(start);
        let escaped = &quoted[1..quoted.len() - 1];
        let in_cell = escaped.replace('|', r"\|").replace('[', r"\[");
        let mut forms =
            BTreeSet::from([start.to_owned(), escaped.to_owned(), in_cell, start.to_uppercase()]);
        forms.extend(APP_ESCAPES.map(|pairs| {
            pairs.iter().fold(start.to_owned(), |text, (from, to)| text.replace(*from, to))
        }));
        let mut fragments = Vec::new();
        for form in &forms {
            let is_label = |fragment: &str| labels.iter().any(|label| label.contains(fragment));
            let candidates: Vec<_> = windows(form, length)
                .map(|window| &form[window])
                .map(|fragment| (fragment.to_owned(), is_label(fragment)))
                .collect();
            match candidates.iter().all(|(_, is_label)| *is_label) {
                true => fragments.push((form.clone(), false)),
                false => fragments.extend(candidates),
            }
        }
        Self { value: value.to_owned(), label: label.to_owned(), fragments }
    }
}

struct Fragment {
    /// The index of the label that replaces this fragment.
    label: usize,
    /// A public fragment is masked only where it overlaps one that is not public.
    is_public: bool,
}

/// Replaces each secret that an engine knows with its label.
#[derive(Default)]
pub struct Mask {
    fragments: HashMap<String, Fragment>,
    lengths: BTreeSet<usize>,
    labels: Vec<String>,
}

/// Whether `range` lies in a word that a11y itself wrote, such as a verdict, a role or a ref. A
/// reply must keep its format even if the password is "changeme".
fn is_in_keyword(reply: &str, range: &Range<usize>) -> bool {
    let is_break = |c: char| !c.is_ascii_alphanumeric();
    let before = reply[..range.start].rsplit('\n').next().unwrap_or_default();
    let start = range.start - before.rsplit(is_break).next().map_or(0, str::len);
    let word = reply[start..].split(is_break).next().unwrap_or_default();
    let quotes = before.replace(r"\\", "").replace("\\\"", "").matches('"').count();
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let is_ref = reply[..start].ends_with('[') && word.get(1..).is_some_and(is_number);
    let is_keyword = REPLY_KEYWORDS.contains(&word)
        || Role::parse(word).is_some_and(|role| role.as_str() == word)
        || States::all().words().chain(States::empty().words()).any(|state| state == word);
    start + word.len() >= range.end
        && quotes.is_multiple_of(2)
        && (is_ref || reply[..start].ends_with("pid=") || (is_keyword && !before.contains('|')))
}

impl Mask {
    pub(crate) fn new<'a>(secrets: impl Iterator<Item = &'a Secret>) -> Self {
        let mut mask = Self::default();
        for (label, secret) in secrets.enumerate() {
            mask.labels.push(secret.label.clone());
            for (text, is_public) in &secret.fragments {
                mask.lengths.insert(text.chars().count());
                let fragment = mask
                    .fragments
                    .entry(text.clone())
                    .or_insert(Fragment { label, is_public: true });
                fragment.is_public &= is_public;
            }
        }
        mask
    }

    /// Masks these texts with bullets. Each must be long enough not to turn up by chance.
    pub fn of(secrets: &[String]) -> Self {
        let secrets: Vec<_> =
            secrets.iter().map(|secret| Secret::new(secret, "••••", &[])).collect();
        Self::new(secrets.iter())
    }

    pub fn is_empty(&self) -> bool {
        self.fragments.is_empty()
    }

    /// Returns the ranges of the secrets in `text`, in order, each with its label.
    fn find(&self, text: &str) -> Vec<(Range<usize>, &str)> {
        let windows = self.lengths.iter().flat_map(|&length| windows(text, length));
        let mut hits: Vec<_> = windows
            .filter_map(|window| Some((self.fragments.get(&text[window.clone()])?, window)))
            .collect();
        hits.sort_by_key(|(_, window)| window.start);
        let mut merged: Vec<(Range<usize>, Option<&str>)> = Vec::new();
        for (fragment, window) in hits {
            let label = (!fragment.is_public).then(|| &*self.labels[fragment.label]);
            match merged.last_mut().filter(|(last, _)| window.start < last.end) {
                Some((last, last_label)) => {
                    (last.end, *last_label) = (last.end.max(window.end), last_label.or(label))
                }
                None => merged.push((window, label)),
            }
        }
        merged.into_iter().filter_map(|(range, label)| Some((range, label?))).collect()
    }

    /// Returns the byte ranges of the secrets in `text`.
    pub(crate) fn ranges(&self, text: &str) -> Vec<Range<usize>> {
        self.find(text).into_iter().map(|(range, _)| range).collect()
    }

    fn replace(&self, text: &str, is_exempt: impl Fn(&Range<usize>) -> bool) -> String {
        let (mut masked, mut copied) = (String::new(), 0);
        for (range, label) in self.find(text).into_iter().filter(|(range, _)| !is_exempt(range)) {
            masked.extend([&text[copied..range.start], label]);
            copied = range.end;
        }
        masked + &text[copied..]
    }

    /// Masks a text that comes entirely from an app or a caller.
    pub fn text(&self, text: &str) -> String {
        self.replace(text, |_| false)
    }

    /// Masks the lines of a reply, except for the words that a11y itself wrote.
    pub fn reply(&self, reply: &str) -> String {
        self.replace(reply, |range| is_in_keyword(reply, range))
    }

    pub fn error(&self, error: Error) -> Error {
        if self.is_empty() { error } else { error.map_text(|text| self.reply(text)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mask(secret: &str, labels: &[&str]) -> Mask {
        Mask::new([Secret::new(secret, "••••", labels)].iter())
    }

    #[test]
    fn a_sizeable_part_is_masked_and_a_small_one_is_not() {
        let mask = mask("tr0ub4dor&3-horse", &[]);
        assert_eq!(mask.text("a tr0ub4dor&3-horse b"), "a •••• b");
        assert_eq!(mask.text("tr0ub4do… TR0UB4DOR &3-horse"), "••••… •••• ••••");
        assert_eq!(mask.text("a horse"), "a horse");
    }

    #[test]
    fn it_is_masked_whole_where_the_app_has_escaped_it() {
        let mask = mask("Tr0ub'4dor&3-horse", &[]);
        for shown in ["Tr0ub''4dor&3-horse", r"Tr0ub\'4dor&3-horse", "Tr0ub'4dor&amp;3-horse"] {
            assert_eq!(mask.text(&format!("({shown})")), "(••••)");
        }
    }

    #[test]
    fn a_label_that_was_there_before_stays() {
        let text = r#"textbox "Password" = "Password123""#;
        assert_eq!(
            mask("Password123", &["Password"]).reply(text),
            r#"textbox "Password" = "••••""#
        );
    }

    #[test]
    fn a_reply_keeps_its_own_words() {
        let reply = "changed: text \"changeme\"\n| changeme | [e1234]";
        assert_eq!(mask("changeme", &[]).reply(reply), "changed: text \"••••\"\n| •••• | [e1234]");
        assert_eq!(
            mask("1234", &[]).reply("| 1234 | [e1234] pid=1234"),
            "| •••• | [e1234] pid=1234"
        );
    }
}
