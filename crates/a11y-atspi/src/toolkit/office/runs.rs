//! Finds the parts of a paragraph that a new text changes. Writer shows a footnote's mark or a field
//! as ordinary characters, in an attribute run of its own, so only a run that is left alone survives.

use std::collections::HashMap;
use std::ops::Range;

use a11y_core::text::quote_short;
use a11y_core::{Code, Error, Result};

use crate::protocol::call::{Arguments, Call, get_text};
use crate::protocol::constants::TEXT;
use crate::protocol::key::Key;
use crate::session::context::Session;

/// A shorter run may occur in the new text by chance.
const MIN_RECOGNIZED_CHARS: usize = 4;

/// A range in the app's offsets, and the text that it has or is to get.
#[derive(Debug, PartialEq)]
pub(super) struct Run {
    pub(super) range: Range<i32>,
    pub(super) text: String,
}

pub(super) fn read_runs(
    session: &mut Session,
    paragraph: &Key,
    mut rest: Range<i32>,
) -> Result<Vec<Run>> {
    let mut ranges = Vec::new();
    while !rest.is_empty() {
        let call = Call::on(paragraph, TEXT, "GetAttributes").with(Arguments::Index(rest.start));
        let run: Option<(HashMap<String, String>, i32, i32)> = session.query_one(call)?.get();
        let end = run.map_or(rest.end, |(_, _, end)| end.clamp(rest.start + 1, rest.end));
        ranges.push(rest.start..end);
        rest.start = end;
    }
    let texts = session.query_each(&ranges, |range| get_text(paragraph, range.start, range.end))?;
    let texts = texts.iter().map(|reply| reply.get().unwrap_or_default());
    Ok(ranges.into_iter().zip(texts).map(|(range, text)| Run { range, text }).collect())
}

/// Whether dividing a text into `left` and `right` cuts a number or a word in two.
fn cuts_word(left: &str, right: &str) -> bool {
    left.chars().next_back().zip(right.chars().next()).is_some_and(|(left, right)| {
        (left.is_numeric() && right.is_numeric()) || (left.is_alphabetic() && right.is_alphabetic())
    })
}

/// The edits, in order, that turn `runs` into `text`. The runs cover `whole`.
pub(super) fn edits(mut runs: &[Run], mut whole: Range<i32>, mut text: &str) -> Result<Vec<Run>> {
    while let [first, others @ ..] = runs
        && let Some(rest) =
            text.strip_prefix(&first.text).filter(|rest| !cuts_word(&first.text, rest))
    {
        (runs, text, whole.start) = (others, rest, first.range.end);
    }
    while let [others @ .., last] = runs
        && let Some(rest) =
            text.strip_suffix(&last.text).filter(|rest| !cuts_word(rest, &last.text))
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
        if run.text.trim().chars().count() >= MIN_RECOGNIZED_CHARS && !has_break {
            edits.push(Run { range: whole.start..run.range.start, text: before.to_owned() });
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
    edits.push(Run { range: whole, text: text.to_owned() });
    edits.retain(|edit| !edit.range.is_empty() || !edit.text.is_empty());
    Ok(edits)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The new text with brackets around what is written. Bars divide the old one into runs.
    fn written(old: &str, new: &str) -> Option<String> {
        let mut runs: Vec<Run> = Vec::new();
        for text in old.split('|') {
            let start = runs.last().map_or(0, |run| run.range.end);
            runs.push(Run {
                range: start..start + i32::try_from(text.len()).unwrap(),
                text: text.into(),
            });
        }
        let mut text = old.replace('|', "");
        for edit in edits(&runs, 0..runs.last()?.range.end, new).ok()?.iter().rev() {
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
            ("1", "a 1 b", Some("[a 1 b]")),
        ] {
            assert_eq!(written(old, new).as_deref(), expected, "{old} to {new}");
        }
    }
}
