//! Finds the parts of a paragraph that a new text changes. Writer shows a footnote's mark or a field
//! as ordinary characters, in an attribute run of its own, so only a run that is left alone survives.

use std::ops::Range;

use a11y_core::text::quote_short;
use a11y_core::{Code, Error, Result};

use crate::toolkit::office::superscripts::SUPERSCRIPTS;

/// A shorter run may occur in the new text by chance.
const MIN_RECOGNIZED_CHARS: usize = 4;

/// So many words at a page break tell that a value was made from one page's part of a paragraph.
const SEAM_WORDS: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Text,
    /// It looks like the mark of a footnote or an endnote, whose text would go with it.
    NoteMark,
    /// A tracked deletion or an anchor. It is not read, so no value repeats it, and it always stays.
    Omitted,
}

/// A range in the app's offsets, and the text that it has.
#[derive(Clone)]
pub(super) struct Run {
    pub(super) range: Range<i32>,
    pub(super) text: String,
    pub(super) kind: Kind,
}

/// A range in the app's offsets, and the text that it is to get.
pub(super) struct Edit {
    pub(super) range: Range<i32>,
    pub(super) text: String,
}

/// Whether notes are ever numbered like this.
pub(super) fn may_be_note_mark(text: &str) -> bool {
    let is_made_of = |all: &str| text.chars().all(|c| all.contains(c.to_ascii_lowercase()));
    let is_letter = text.len() == 1 && text.starts_with(char::is_alphabetic);
    text.chars().count() <= 6
        && (is_letter || ["0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹", "ivx", "*†‡§"].into_iter().any(is_made_of))
}

/// Refuses a value that stops or starts just where a page break divides the paragraph. Its writer
/// has seen only one part, and would lose the others.
pub(super) fn require_all_parts(parts: &[Vec<Run>], text: &str) -> Result<()> {
    let text_of = |runs: &Vec<Run>| -> String {
        runs.iter().filter(|run| run.kind != Kind::Omitted).map(|run| &*run.text).collect()
    };
    let texts: Vec<_> = parts.iter().map(text_of).collect();
    let [first, .., last] = &texts[..] else { return Ok(()) };
    let head = |text: &str| text.split_whitespace().take(SEAM_WORDS).collect::<String>();
    let tail = |text: &str| text.split_whitespace().rev().take(SEAM_WORDS).collect::<String>();
    let is_at_seam = |pair: &[String]| {
        (tail(text) == tail(&pair[0]) && tail(text) != tail(last))
            || (head(text) == head(&pair[1]) && head(text) != head(first))
    };
    if texts.windows(2).any(is_at_seam) {
        let message =
            "the paragraph is on several pages, and the value has only one page's part of it";
        return Err(Error::new(Code::Unsupported, message)
            .with_hint(
                "read the document and give the whole paragraph, or use select_text and type",
            )
            .with_program_hint(
                "read the document and give the whole paragraph, or use select_text and type_text",
            ));
    }
    Ok(())
}

/// `text` without the labels that it repeats, if it starts with `label`. The list adds them itself.
fn without_labels(text: &str, label: &str) -> String {
    let shape = |label: &str| label.replace(char::is_alphanumeric, "");
    let Some(rest) = text.strip_prefix(label).filter(|_| !label.is_empty()) else {
        return text.to_owned();
    };
    let unlabelled = |(nth, line): (usize, &str)| match line.split_once(' ') {
        Some((word, rest))
            if nth > 0 && !shape(word).is_empty() && shape(word) == shape(label.trim_end()) =>
        {
            rest.to_owned()
        }
        _ => line.to_owned(),
    };
    rest.split('\r').enumerate().map(unlabelled).collect::<Vec<_>>().join("\r")
}

/// The edits, in order, that turn `runs` into `text`. What lies before `start` is a list's label.
pub(super) fn edits(runs: &[Run], start: i32, text: &str) -> Result<Vec<Edit>> {
    let (label, runs) = runs.split_at(runs.partition_point(|run| run.range.end <= start));
    let text = without_labels(text, &label.iter().map(|run| &*run.text).collect::<String>());
    let read: Vec<_> = runs.iter().filter(|run| run.kind != Kind::Omitted).cloned().collect();
    let whole = start..runs.last().map_or(start, |last| last.range.end);
    let mut edits = Vec::new();
    for Edit { range, text } in differences(&read, whole, &text)? {
        let is_replaced = |run: &&Run| range.start <= run.range.start && run.range.end <= range.end;
        let replaced: Vec<_> = read.iter().filter(is_replaced).collect();
        if let Some(mark) = replaced.iter().find(|run| run.kind == Kind::NoteMark && read.len() > 1)
        {
            let message = format!(
                "its {} looks like a footnote's mark, and the footnote would be deleted",
                quote_short(&mark.text)
            );
            return Err(Error::new(Code::Unsupported, message).with_hint(
                "repeat the mark and change one side of it at a time, or delete it with select_text and key",
            ));
        }
        match &*replaced {
            [] => edits.push(Edit { range: range.start..range.start, text }),
            runs => edits.extend(divide(runs, &text)),
        }
    }
    edits.retain(|edit| !edit.range.is_empty() || !edit.text.is_empty());
    // Each misspelled word is a run, and each edit makes the app lay the paragraph out again.
    edits.dedup_by(|next, deletion| {
        let can_join = deletion.text.is_empty() && deletion.range.end == next.range.start;
        if can_join {
            *deletion = Edit {
                range: deletion.range.start..next.range.end,
                text: std::mem::take(&mut next.text),
            };
        }
        can_join
    });
    Ok(edits)
}

/// Where `text` has the border between two runs: after the last word of one, or before the first of
/// the next.
fn border_in(text: &str, before: &str, after: &str) -> Option<usize> {
    let is_word = char::is_alphanumeric;
    let last = &before[before.trim_end_matches(|c| !is_word(c)).trim_end_matches(is_word).len()..];
    let rest = after.trim_start_matches(|c| !is_word(c)).trim_start_matches(is_word);
    let only_place = |part: &str| {
        let is_whole = |&at: &usize| {
            !cuts_word(&text[..at], part) && !cuts_word(part, &text[at + part.len()..])
        };
        let mut places = text.match_indices(part).map(|(at, _)| at).filter(is_whole);
        places.next().filter(|_| part.contains(is_word) && places.next().is_none())
    };
    only_place(&after[..after.len() - rest.len()]).or_else(|| Some(only_place(last)? + last.len()))
}

/// Gives each of `runs` its part of `text`, so that this keeps its formatting. Among runs whose borders
/// are not found, the longest gets it all.
fn divide(runs: &[&Run], text: &str) -> Vec<Edit> {
    // Only the last edit can add paragraphs, as it is made first.
    let (mut line, paragraphs) = text.split_at(text.find('\r').unwrap_or(text.len()));
    let (mut edits, mut first) = (Vec::new(), 0);
    for (nth, run) in runs.iter().enumerate() {
        edits.push(Edit { range: run.range.clone(), text: String::new() });
        let border = runs
            .get(nth + 1)
            .map_or(Some(line.len()), |next| border_in(line, &run.text, &next.text));
        let Some((own, rest)) = border.map(|at| line.split_at(at)) else { continue };
        let longest = (first..=nth).max_by_key(|&other| runs[other].range.len()).unwrap_or(nth);
        own.clone_into(&mut edits[longest].text);
        (line, first) = (rest, nth + 1);
    }
    edits.last_mut().into_iter().for_each(|last| last.text.push_str(paragraphs));
    edits
}

/// Whether dividing a text into `left` and `right` cuts a number or a word in two.
fn cuts_word(left: &str, right: &str) -> bool {
    left.chars().next_back().zip(right.chars().next()).is_some_and(|(left, right)| {
        (left.is_ascii_digit() && right.is_ascii_digit())
            || (left.is_alphabetic() && right.is_alphabetic())
    })
}

/// What lies between the runs that `text` repeats, in order. The runs are within `whole`.
fn differences(mut runs: &[Run], mut whole: Range<i32>, mut text: &str) -> Result<Vec<Edit>> {
    while let [first, others @ ..] = runs
        && let Some(rest) = text.strip_prefix(&first.text).filter(|rest| {
            !cuts_word(&first.text, rest)
                || others.first().is_some_and(|next| rest.starts_with(&next.text))
        })
    {
        (runs, text, whole.start) = (others, rest, first.range.end);
    }
    while let [others @ .., last] = runs
        && let Some(rest) = text.strip_suffix(&last.text).filter(|rest| {
            !cuts_word(rest, &last.text)
                || others.last().is_some_and(|next| rest.ends_with(&next.text))
        })
    {
        (runs, text, whole.end) = (others, rest, last.range.start);
    }
    // A paragraph that is divided gets new offsets, so only one edit can do that.
    let has_break = text.contains('\r');
    let mut edits = Vec::new();
    for run in runs.iter().filter(|_| runs.len() > 1) {
        let mut splits = text
            .match_indices(&run.text)
            .map(|(at, found)| (&text[..at], &text[at + found.len()..]));
        let Some((before, after)) = splits
            .find(|(before, after)| !cuts_word(before, &run.text) && !cuts_word(&run.text, after))
        else {
            continue;
        };
        let is_recognized = run.text.trim().chars().count() >= MIN_RECOGNIZED_CHARS
            || run.text.starts_with(SUPERSCRIPTS);
        if is_recognized && !has_break {
            edits.push(Edit { range: whole.start..run.range.start, text: before.to_owned() });
            (text, whole.start) = (after, run.range.end);
        } else if run.text.chars().all(char::is_numeric) {
            let message = format!(
                "its {} may be a footnote's mark or a field, which would become plain text",
                quote_short(&run.text)
            );
            return Err(Error::new(Code::Unsupported, message)
                .with_hint("change the text on one side of it at a time"));
        }
    }
    edits.push(Edit { range: whole, text: text.to_owned() });
    Ok(edits)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The new text with brackets around what is written. Bars divide the old one into runs.
    /// A run may start with `#` for a label, `^` for a note's mark or `-` for a tracked deletion.
    fn written(old: &str, new: &str) -> Option<String> {
        let mut runs: Vec<Run> = Vec::new();
        for text in old.split('|') {
            let kind = match text.chars().next() {
                Some('^') => Kind::NoteMark,
                Some('-') => Kind::Omitted,
                _ => Kind::Text,
            };
            let text = text.trim_start_matches(['#', '^', '-']);
            let start = runs.last().map_or(0, |run| run.range.end);
            runs.push(Run {
                range: start..start + i32::try_from(text.len()).unwrap(),
                text: text.into(),
                kind,
            });
        }
        let mut text = old.replace(['|', '#', '^', '-'], "");
        let start = if old.starts_with('#') { runs[0].range.end } else { 0 };
        for edit in edits(&runs, start, new).ok()?.iter().rev() {
            let [start, end] =
                [edit.range.start, edit.range.end].map(|n| usize::try_from(n).unwrap());
            text.replace_range(start..end, &format!("[{}]", edit.text));
        }
        Some(text)
    }

    #[test]
    fn runs_that_stay_are_not_written() {
        for (old, new, expected) in [
            ("rose|1| north", "rose1 south", Some("rose1[ south]")),
            ("Page |1", "Seite 1", Some("[Seite ]1")),
            ("Page |1", "Page 11", Some("Page [11]")),
            ("see |Table 2| now", "read Table 2 later", Some("[read ]Table 2[ later]")),
            ("rose|1| north", "fell in 2021", Some("[fell in 2021]")),
            ("rose|1| north", "fell1 south", None),
            ("rose|^1| north", "fell", None),
            ("in 2021|^1| north", "in 20211 south", Some("in 20211[ south]")),
            ("is |-ten|twelve| euros", "is two euros", Some("is ten[two] euros")),
            ("#2. |Step", "2. Go\r3. Stop", Some("2. [Go\rStop]")),
            ("#2. |Step", "3. May", Some("2. [3. May]")),
            ("The |Firm| shall pay", "A Firm must pay", Some("[A ]Firm[ must pay]")),
            ("is |not| due now", "is never due today", Some("is [never][ due today]")),
            ("EUR 50|^¹| a year", "EUR 60¹ a year", Some("[EUR 60]¹ a year")),
            ("1", "a 1 b", Some("[a 1 b]")),
        ] {
            assert_eq!(written(old, new).as_deref(), expected, "{old} to {new}");
        }
    }
}
