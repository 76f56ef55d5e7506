//! `read` on a text.

use std::ops::Range;

use a11y_core::backend::TextRange;
use a11y_core::outline;
use a11y_core::text::{pluralize, slice_chars};
use a11y_core::{Element, Error, Result, Role, States, Traits};

use crate::policy::destructive::is_native_document;
use crate::report::read::TextExcerpt;
use crate::runtime::call::Call;
use crate::snapshot::labels::{address_of, label_of};
use crate::snapshot::model::Node;
use crate::snapshot::reader::Reader;

/// How many characters are read when no range is given, and the most that a range can give.
const DEFAULT_CHARS: usize = 20_000;
pub(crate) const MAX_CHARS: usize = 1_000_000;

/// Whether a range of it counts characters, and not items.
pub(crate) fn is_read_as_text(node: Node) -> bool {
    let is_plain_leaf = node.is_leaf() && node.size.is_none() && node.unread.is_none();
    is_plain_leaf
        || is_native_document(&node)
        || (node.role == Role::Textbox && !node.has(Traits::DATE))
}

pub(crate) fn past_the_end(what: &str, count: usize, unit: &str) -> Error {
    Error::invalid(format!("the range starts past the end: {what} has {}", pluralize(count, unit)))
}

/// None if it has no text that may be read.
pub(crate) fn text_range_of(
    call: &Call,
    element: &Element,
    range: Range<usize>,
) -> Result<Option<TextRange>> {
    if element.is(States::PASSWORD) {
        return Ok(None);
    }
    // Only a long text, or a document's, is not all in the snapshot already.
    if element.has(Traits::TEXT) && (element.length.is_some() || element.role == Role::Document) {
        return call.accessibility().text(element, range, &call.deadline).map(Some);
    }
    let whole = if element.role.has_value() {
        element.value.as_deref()
    } else {
        Some(element.shown_name())
    };
    Ok(whole.map(|whole| TextRange {
        text: slice_chars(whole, range).to_owned(),
        length: whole.chars().count(),
        selection: element.selection.clone().filter(|_| element.role == Role::Textbox),
        ..TextRange::default()
    }))
}

pub(crate) fn read_excerpt(
    reader: &Reader,
    node: Node,
    range: Option<Range<usize>>,
) -> Result<Option<TextExcerpt>> {
    let Range { start, end } = range.clone().unwrap_or(0..DEFAULT_CHARS);
    let wanted = start..end.min(start.saturating_add(MAX_CHARS));
    let Some(TextRange { text, length, selection, is_cut, omits_deletions, .. }) =
        text_range_of(&reader.call, &node, wanted)?
    else {
        return Ok(None);
    };
    if start >= length.max(1) {
        return Err(past_the_end(&label_of(reader, node), length, "character"));
    }
    let fits_line =
        range.is_none() && length <= outline::MAX_LINE_VALUE_CHARS && node.role != Role::Document;
    let wanted_end = range.map_or(length, |range| range.end.min(length));
    let rest_at = (start + text.chars().count() < wanted_end).then(|| address_of(reader, node));
    Ok(Some(TextExcerpt {
        start,
        text,
        length,
        selection,
        is_in_line: length == 0 || fits_line,
        rest_at,
        timed_out: is_cut,
        omits_deletions,
    }))
}
