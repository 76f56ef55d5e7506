//! What `read` with `search` and `select_text` share.

use std::ops::Range;

use a11y_core::backend::TextRange;
use a11y_core::text::{occurrences, slice_chars};

use crate::report::read::SearchHit;

/// How many characters of a text are searched.
pub(crate) const MAX_SEARCHED_CHARS: usize = 20_000_000;
/// How many characters are shown on each side of a hit, and of the hit itself.
const CONTEXT_CHARS: usize = 40;
const MAX_HIT_CHARS: usize = 200;

/// The text with spaces in place of its asides, so that every other character keeps its offset.
pub(crate) fn running_text(whole: &TextRange) -> String {
    let mut asides = whole.asides.iter().peekable();
    let blank = |(offset, character)| {
        while asides.next_if(|aside| aside.end <= offset).is_some() {}
        if asides.peek().is_some_and(|aside| aside.contains(&offset)) { ' ' } else { character }
    };
    whole.text.chars().enumerate().map(blank).collect()
}

/// Where `wanted` occurs in a text that was read from its start. A phrase may run past a page's
/// footer and the next page's header.
pub(crate) fn occurrences_in(whole: &TextRange, wanted: &str) -> Vec<Range<usize>> {
    let mut places = occurrences(&whole.text, wanted);
    if !whole.asides.is_empty() {
        places.extend(occurrences(&running_text(whole), wanted));
        places.sort_by_key(|place| place.start);
        places.dedup_by_key(|place| place.start);
    }
    places
}

/// The start of a line, if that may be the number or the bullet of a list item, such as `2. ` or `• `.
pub(crate) fn list_label(line: &str) -> Option<&str> {
    let (label, _) = line.split_once([' ', '\t'])?;
    (!label.chars().all(char::is_alphabetic)).then(|| &line[..=label.len()])
}

pub(crate) fn hit_in_text(text: &str, range: Range<usize>) -> SearchHit {
    let shown = range.start.saturating_sub(CONTEXT_CHARS)
        ..range.end.min(range.start + MAX_HIT_CHARS) + CONTEXT_CHARS;
    SearchHit::Text { context: slice_chars(text, shown).to_owned(), range }
}
