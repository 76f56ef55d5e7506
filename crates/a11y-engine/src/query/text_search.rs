//! What `read` with `search` and `select_text` share.

use std::ops::Range;

use a11y_core::text::slice_chars;

use crate::report::read::SearchHit;

/// How many characters of a text are searched.
pub(crate) const MAX_SEARCHED_CHARS: usize = 20_000_000;
/// How many characters are shown on each side of a hit, and of the hit itself.
const CONTEXT_CHARS: usize = 40;
const MAX_HIT_CHARS: usize = 200;

pub(crate) fn hit_in_text(text: &str, range: Range<usize>) -> SearchHit {
    let shown = range.start.saturating_sub(CONTEXT_CHARS)
        ..range.end.min(range.start + MAX_HIT_CHARS) + CONTEXT_CHARS;
    SearchHit::Text { context: slice_chars(text, shown).to_owned(), range }
}
