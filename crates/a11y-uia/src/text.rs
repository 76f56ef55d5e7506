//! Values, text and selections. Callers count in characters, and a line ending counts as one.

use std::ops::Range;

use a11y_core::backend::TextRange;
use a11y_core::text::{slice_chars, truncate};
use a11y_core::{Element, Fields, Result, Role, States};
use uiautomation::patterns::{UISelectionPattern, UITextPattern, UITextRange, UIValuePattern};
use uiautomation::types::TextPatternRangeEndpoint::{End, Start};
use uiautomation::types::{TextUnit, UIProperty as P};

use crate::com::{ComResult, optional};
use crate::node::Node;
use crate::session::{Depth, Session};

/// The most text that is read from an element, in UTF-16 units.
const MAX_TEXT_UNITS: i32 = 20_000_000;
const MAX_CORRECTIONS: usize = 8;

/// Converts line endings to LF. Edit controls use CR LF, and rich edit controls use CR.
pub(crate) fn normalize_newlines(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

pub(crate) fn store_value(element: &mut Element, raw: &str) {
    let full = normalize_newlines(raw);
    let start = truncate(&full, Element::MAX_VALUE_CHARS);
    element.length = (start.len() < full.len()).then(|| full.chars().count());
    if element.role == Role::Textbox && full.contains('\n') {
        element.states |= States::MULTILINE;
    }
    element.value = Some(start.to_owned());
    element.loaded |= Fields::VALUE;
}

fn character_count(range: &UITextRange) -> ComResult<usize> {
    Ok(normalize_newlines(&range.get_text(MAX_TEXT_UNITS)?).chars().count())
}

fn full_text(session: &Session, node: &Node) -> Result<Option<String>> {
    session.call(|| {
        if node.is(P::IsPassword) {
            Ok(None)
        } else if node.is(P::IsTextPatternAvailable) {
            let document = node.0.get_pattern::<UITextPattern>()?.get_document_range()?;
            document.get_text(MAX_TEXT_UNITS).map(Some)
        } else if node.is(P::IsValuePatternAvailable) {
            node.0.get_pattern::<UIValuePattern>()?.get_value().map(Some)
        } else {
            Ok(None)
        }
    })
}

fn selection(session: &Session, node: &Node) -> Result<Option<Range<usize>>> {
    if !node.is(P::IsTextPatternAvailable) || node.is(P::IsPassword) {
        return Ok(None);
    }
    session.call(|| {
        let pattern: UITextPattern = node.0.get_pattern()?;
        let Some(selected) =
            optional(pattern.get_selection())?.and_then(|all| all.into_iter().next())
        else {
            return Ok(None);
        };
        let before = pattern.get_document_range()?;
        before.move_endpoint_by_range(End, &selected, Start)?;
        let start = character_count(&before)?;
        Ok(Some(start..start + character_count(&selected)?))
    })
}

/// The name of the selected item, which is what a combo box without a value shows.
fn selected_name(session: &Session, node: &Node) -> Result<Option<String>> {
    if !node.is(P::IsSelectionPatternAvailable) {
        return Ok(None);
    }
    let selected =
        session.call(|| optional(node.0.get_pattern::<UISelectionPattern>()?.get_selection()))?;
    let Some(item) = selected.and_then(|all| all.into_iter().next()) else {
        return Ok(Some(String::new()));
    };
    Ok(Some(session.read(&item, Depth::Element)?.text(P::Name)))
}

pub(crate) fn load(session: &Session, element: &mut Element, fields: Fields) -> Result<()> {
    let node = session.cached(&element.handle)?.node;
    let missing = element.missing_fields(fields);
    if missing.contains(Fields::VALUE) {
        let value = match full_text(session, &node)? {
            Some(text) => Some(text),
            None => selected_name(session, &node)?,
        };
        if let Some(value) = value {
            store_value(element, &value);
        }
    }
    if missing.contains(Fields::SELECTION) {
        element.selection = selection(session, &node)?;
    }
    Ok(())
}

pub(crate) fn read_range(session: &Session, node: &Node, range: Range<usize>) -> Result<TextRange> {
    let raw = full_text(session, node)?.unwrap_or_default();
    let full = normalize_newlines(&raw);
    let is_cut = raw.encode_utf16().count() >= MAX_TEXT_UNITS as usize;
    let text = slice_chars(&full, range).to_owned();
    Ok(TextRange {
        text,
        length: full.chars().count(),
        selection: selection(session, node)?,
        is_cut,
        ..TextRange::default()
    })
}

/// Returns the range that covers the first `wanted` characters. Providers disagree on how many
/// units an emoji or a line ending takes, so the range is measured after each move.
fn prefix_range(pattern: &UITextPattern, wanted: usize) -> ComResult<Option<UITextRange>> {
    let range = pattern.get_document_range()?;
    range.move_endpoint_by_range(End, &pattern.get_document_range()?, Start)?;
    let full = pattern.get_document_range()?.get_text(MAX_TEXT_UNITS)?;
    for _ in 0..MAX_CORRECTIONS + wanted.max(1).ilog2() as usize {
        let text = range.get_text(MAX_TEXT_UNITS)?;
        // Half of an emoji or of a CR LF also counts as one character, so the count alone is not
        // enough.
        let is_at_boundary = full
            .strip_prefix(&text)
            .is_some_and(|rest| !(text.ends_with('\r') && rest.starts_with('\n')));
        let steps = match wanted as i64 - normalize_newlines(&text).chars().count() as i64 {
            0 if is_at_boundary => return Ok(Some(range)),
            0 => 1,
            steps => i32::try_from(steps).unwrap_or(i32::MAX),
        };
        range.move_endpoint_by_unit(End, TextUnit::Character, steps)?;
    }
    Ok(None)
}

/// Returns the range that covers the `wanted` characters, or `None` if the provider cannot locate
/// them.
pub(crate) fn find_range(node: &Node, wanted: &Range<usize>) -> ComResult<Option<UITextRange>> {
    let pattern: UITextPattern = node.0.get_pattern()?;
    let (Some(before), Some(range)) =
        (prefix_range(&pattern, wanted.start)?, prefix_range(&pattern, wanted.end)?)
    else {
        return Ok(None);
    };
    range.move_endpoint_by_range(Start, &before, End)?;
    Ok(Some(range))
}
