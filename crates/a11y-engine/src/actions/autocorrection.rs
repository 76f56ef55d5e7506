//! Reads back what was typed into a document, which the app may have corrected on the way.

use a11y_core::{Element, Result, Traits};

use crate::input::operation::Operation;
use crate::policy::destructive::is_native_document;
use crate::query::text_search::{MAX_SEARCHED_CHARS, running_text};
use crate::report::action::Performed;
use crate::report::note::Note;
use crate::snapshot::model::Node;
use crate::verify::postcondition::Postcondition;

/// How many words before the caret mark the place where the typed text starts.
const ANCHOR_WORDS: usize = 6;

/// The text in view that comes before the caret of a document or a shape.
pub(crate) struct TextBeforeCaret {
    holder: Element,
    /// `None` if the caret is out of view.
    text: Option<String>,
}

impl TextBeforeCaret {
    /// Returns `None` unless the keys for the target go to a document.
    pub(crate) fn read(op: &Operation) -> Result<Option<Self>> {
        let is_holder = |node: &Node| node.has(Traits::TEXT_SHAPE) || is_native_document(node);
        let holder = match op.node().focused() {
            Some(focused) => focused.ancestors().find(is_holder),
            // A document reports no focus while it has a selection, or while its caret is out of view.
            None => op
                .node()
                .ancestors()
                .find(is_holder)
                .or_else(|| op.node().descendants().find(|inner| is_native_document(inner))),
        };
        let Some(holder) = holder else { return Ok(None) };
        let holder =
            Element { traits: holder.traits - Traits::SCROLLS_TO_READ, ..holder.element().clone() };
        Ok(Some(Self { text: text_before_caret(op, &holder)?, holder }))
    }
}

fn text_before_caret(op: &Operation, holder: &Element) -> Result<Option<String>> {
    let whole = op.read_text(holder, 0..MAX_SEARCHED_CHARS)?;
    let Some(caret) = whole.selection.as_ref().map(|selection| selection.start) else {
        return Ok(None);
    };
    let is_in_aside = whole.asides.iter().any(|aside| (aside.start..=aside.end).contains(&caret));
    let text = if is_in_aside { whole.text } else { running_text(&whole) };
    Ok(Some(text.chars().take(caret).collect()))
}

/// Each run of words in `wanted` that `found` has otherwise, with what it has there.
fn differences(wanted: &[&str], found: &[&str]) -> Vec<(String, String)> {
    let (mut pairs, mut wanted, mut found) = (Vec::new(), wanted, found);
    while !(wanted.is_empty() && found.is_empty()) {
        // The nearest place at which both go on with the same word.
        let next = (0..wanted.len() + found.len()).find_map(|distance| {
            let mut splits = (0..=distance).map(|skipped| (skipped, distance - skipped));
            splits.find(|&(a, b)| wanted.get(a).is_some_and(|word| found.get(b) == Some(word)))
        });
        let (a, b) = next.unwrap_or((wanted.len(), found.len()));
        if a + b > 0 {
            pairs.push((wanted[..a].join(" "), found[..b].join(" ")));
        }
        (wanted, found) =
            (wanted.get(a + 1..).unwrap_or_default(), found.get(b + 1..).unwrap_or_default());
    }
    pairs
}

/// What the app has made of `typed`, word by word. `None` if its start is no longer in view.
fn corrections(before: &str, typed: &str, after: &str) -> Option<Vec<(String, String)>> {
    // The word that the caret was at may have been completed, and corrected with the rest.
    let (settled, last_word) = before.rsplit_once(char::is_whitespace).unwrap_or(("", before));
    let settled: Vec<_> = settled.split_whitespace().collect();
    let anchor = &settled[settled.len().saturating_sub(ANCHOR_WORDS)..];
    let whole = format!("{last_word}{typed}");
    let (wanted, found): (Vec<_>, Vec<_>) =
        (whole.split_whitespace().collect(), after.split_whitespace().collect());
    let expected_start = found.len().saturating_sub(wanted.len());
    let starts = (anchor.len()..=found.len()).filter(|&start| found[..start].ends_with(anchor));
    let start = if anchor.is_empty() {
        0
    } else {
        starts.min_by_key(|start| start.abs_diff(expected_start))?
    };
    Some(differences(&wanted, &found[start..]))
}

/// Like [`corrections`], where it is not known what came before. The last words are compared.
fn corrections_at_end(typed: &str, after: &str) -> Vec<(String, String)> {
    let [mut wanted, mut found] =
        [typed, after].map(|text| text.split_whitespace().collect::<Vec<_>>());
    let count = wanted.len().min(found.len());
    wanted.drain(..wanted.len() - count);
    found.drain(..found.len() - count);
    // The first word may have been added to one that was there.
    let joined =
        wanted.first().zip(found.first()).is_some_and(|(wanted, found)| found.ends_with(wanted));
    differences(&wanted[usize::from(joined)..], &found[usize::from(joined)..])
}

/// `before` was read just before `typed` was sent.
pub(crate) fn typed_in_document(
    op: &mut Operation,
    before: &TextBeforeCaret,
    typed: &str,
    performed: Performed,
) -> Result<Postcondition> {
    // The app may pause between two keys, so a text that has stopped changing is not enough. Only a
    // correction of the last word itself has to be waited out.
    let last_word = typed.trim_end().rsplit(char::is_whitespace).next().unwrap_or_default();
    let ending = typed[typed.trim_end().len() - last_word.len()..].to_lowercase();
    let (mut last, mut is_settled) = (None, false);
    op.poll_until(|op| {
        let now = text_before_caret(op, &before.holder)?;
        is_settled = now == last && now != before.text;
        last = now;
        Ok(is_settled && last.as_ref().is_some_and(|now| now.to_lowercase().ends_with(&ending)))
    })?;
    let Some(after) = last.filter(|_| is_settled) else {
        return Ok(Postcondition::any_change(performed));
    };
    let pairs = before.text.as_ref().and_then(|before| corrections(before, typed, &after));
    match pairs.unwrap_or_else(|| corrections_at_end(typed, &after)) {
        pairs if !pairs.is_empty() => op.note(Note::Autocorrected(pairs)),
        _ if before.text.is_some() && after.ends_with(typed) => {
            return Ok(Postcondition::verified(performed));
        }
        _ => {}
    }
    Ok(Postcondition::any_change(performed))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_changed_word_is_paired_with_what_was_typed() {
        let pairs = |before, typed, after| {
            let pairs = corrections(before, typed, after)?;
            Some(
                pairs
                    .iter()
                    .map(|(typed, made)| format!("{typed}>{made}"))
                    .collect::<Vec<_>>()
                    .join(";"),
            )
        };
        assert_eq!(pairs("Dear Ada, ", "all is well", "Dear Ada, all is well").unwrap(), "");
        assert_eq!(
            pairs("", "teh cat -- 1/2 of it", "The cat – ½ of it").unwrap(),
            "teh>The;-- 1/2>– ½"
        );
        assert_eq!(pairs("a b te", "h end", "a b the end").unwrap(), "teh>the");
        assert_eq!(pairs("x ", "up\nCosts", "x upCosts").unwrap(), "up Costs>upCosts");
        assert_eq!(pairs("far above ", "long text", "text"), None);
        assert_eq!(corrections_at_end("s teh end", "cats the end"), [("teh".into(), "the".into())]);
    }
}
