//! Finds secrets, and sizeable parts of them, in a text.

use std::collections::BTreeSet;
use std::ops::Range;

use a11y_core::text::{quote, truncate};
use a11y_core::{Error, Role, States};
use foldhash::HashMap;

/// A part counts once it has two thirds of a secret's characters, but within these bounds.
const PART_LENGTHS: (usize, usize) = (6, 8);
/// Only so many characters of a secret are looked for.
const MAX_LENGTH: usize = 20_000;
/// The words that a reply starts with.
const OPENINGS: [&str; 8] =
    ["verified", "changed", "unchanged", "sent", "dry", "error", "present", "gone"];

pub(crate) struct Secret {
    pub(crate) value: String,
    label: String,
    /// Each run of characters that gives it away, and whether the app's own labels had that already.
    parts: Vec<(String, bool)>,
}

/// Each run of `length` characters, by its place.
fn runs(text: &str, length: usize) -> impl Iterator<Item = Range<usize>> {
    let starts = text.char_indices().map(|(at, _)| at);
    starts.clone().zip(starts.chain([text.len()]).skip(length)).map(|(start, end)| start..end)
}

impl Secret {
    /// `labels` are the texts that the app showed before it had the secret. To mask the label
    /// "Password" for the sake of "Password123" would hide nothing, and tell much.
    pub(crate) fn new(value: &str, label: &str, labels: &[&str]) -> Self {
        let start = truncate(value, MAX_LENGTH);
        let count = start.chars().count();
        let length = (2 * count).div_ceil(3).clamp(PART_LENGTHS.0, PART_LENGTHS.1).min(count);
        let quoted = quote(start);
        let escaped = &quoted[1..quoted.len() - 1];
        let in_cell = escaped.replace('|', r"\|").replace('[', r"\[");
        let forms =
            BTreeSet::from([start.to_owned(), escaped.to_owned(), in_cell, start.to_uppercase()]);
        let mut parts = Vec::new();
        for form in &forms {
            let is_label = |part: &str| labels.iter().any(|label| label.contains(part));
            let own: Vec<_> = runs(form, length)
                .map(|run| &form[run])
                .map(|part| (part.to_owned(), is_label(part)))
                .collect();
            match own.iter().all(|(_, is_label)| *is_label) {
                true => parts.push((form.clone(), false)),
                false => parts.extend(own),
            }
        }
        Self { value: value.to_owned(), label: label.to_owned(), parts }
    }
}

struct Part {
    /// Which of the mask's labels stands for it.
    label: usize,
    /// It is masked only where it runs into another part.
    is_public: bool,
}

/// Replaces each secret that an engine knows with its label.
#[derive(Default)]
pub struct Mask {
    parts: HashMap<String, Part>,
    lengths: BTreeSet<usize>,
    labels: Vec<String>,
}

/// Whether `place` lies in a word of a11y's own, such as a verdict, a role or a ref. A reply must
/// keep its form even if the password is "changeme".
fn is_in_own_word(reply: &str, place: &Range<usize>) -> bool {
    let is_break = |c: char| !c.is_ascii_alphanumeric();
    let before = reply[..place.start].rsplit('\n').next().unwrap_or_default();
    let start = place.start - before.rsplit(is_break).next().map_or(0, str::len);
    let word = reply[start..].split(is_break).next().unwrap_or_default();
    let quotes = before.replace(r"\\", "").replace("\\\"", "").matches('"').count();
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let is_ref = reply[..start].ends_with('[') && word.get(1..).is_some_and(is_number);
    let is_own = OPENINGS.contains(&word)
        || Role::parse(word).is_some_and(|role| role.as_str() == word)
        || States::all().words().chain(States::empty().words()).any(|state| state == word);
    start + word.len() >= place.end
        && quotes.is_multiple_of(2)
        && (is_ref || reply[..start].ends_with("pid=") || (is_own && !before.contains('|')))
}

impl Mask {
    pub(crate) fn new<'a>(secrets: impl Iterator<Item = &'a Secret>) -> Self {
        let mut mask = Self::default();
        for (label, secret) in secrets.enumerate() {
            mask.labels.push(secret.label.clone());
            for (text, is_public) in &secret.parts {
                mask.lengths.insert(text.chars().count());
                let part =
                    mask.parts.entry(text.clone()).or_insert(Part { label, is_public: true });
                part.is_public &= is_public;
            }
        }
        mask
    }

    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    /// The places of secrets in `text`, in order, each with its label.
    fn find(&self, text: &str) -> Vec<(Range<usize>, &str)> {
        let runs = self.lengths.iter().flat_map(|&length| runs(text, length));
        let mut hits: Vec<_> =
            runs.filter_map(|run| Some((self.parts.get(&text[run.clone()])?, run))).collect();
        hits.sort_by_key(|(_, run)| run.start);
        let mut joined: Vec<(Range<usize>, Option<&str>)> = Vec::new();
        for (part, run) in hits {
            let label = (!part.is_public).then(|| &*self.labels[part.label]);
            match joined.last_mut().filter(|(last, _)| run.start < last.end) {
                Some((last, own)) => (last.end, *own) = (last.end.max(run.end), own.or(label)),
                None => joined.push((run, label)),
            }
        }
        joined.into_iter().filter_map(|(place, label)| Some((place, label?))).collect()
    }

    fn replace(&self, text: &str, is_kept: impl Fn(&Range<usize>) -> bool) -> String {
        let (mut masked, mut done) = (String::new(), 0);
        for (place, label) in self.find(text).into_iter().filter(|(place, _)| !is_kept(place)) {
            masked.extend([&text[done..place.start], label]);
            done = place.end;
        }
        masked + &text[done..]
    }

    /// For a text that is all an app's or a caller's.
    pub fn text(&self, text: &str) -> String {
        self.replace(text, |_| false)
    }

    /// For lines of a reply, whose own words stay.
    pub fn reply(&self, reply: &str) -> String {
        self.replace(reply, |place| is_in_own_word(reply, place))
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
