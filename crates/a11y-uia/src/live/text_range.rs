//! Converts between the Text pattern's ranges and ranges of characters.

use std::ops::Range;

use uiautomation::patterns::{UITextPattern, UITextRange};
use uiautomation::types::TextPatternRangeEndpoint::{End, Start};
use uiautomation::types::TextUnit;

use crate::live::com::{ComResult, optional};
use crate::read::text::normalize_newlines;

const MAX_TEXT_UNITS: i32 = crate::client::MAX_TEXT_UNITS as i32;
const MAX_CORRECTIONS: usize = 8;

fn character_count(range: &UITextRange) -> ComResult<usize> {
    Ok(normalize_newlines(&range.get_text(MAX_TEXT_UNITS)?).chars().count())
}

pub(super) fn whole_text(pattern: &UITextPattern) -> ComResult<String> {
    pattern.get_document_range()?.get_text(MAX_TEXT_UNITS)
}

pub(super) fn selected_characters(pattern: &UITextPattern) -> ComResult<Option<Range<usize>>> {
    let Some(selected) = optional(pattern.get_selection())?.and_then(|all| all.into_iter().next())
    else {
        return Ok(None);
    };
    let before = pattern.get_document_range()?;
    before.move_endpoint_by_range(End, &selected, Start)?;
    let start = character_count(&before)?;
    Ok(Some(start..start + character_count(&selected)?))
}

/// Returns the range that covers the first `wanted` characters. Providers disagree on how many
/// units an emoji or a line ending takes, so the range is measured after each move.
fn prefix_range(pattern: &UITextPattern, wanted: usize) -> ComResult<Option<UITextRange>> {
    let range = pattern.get_document_range()?;
    range.move_endpoint_by_range(End, &pattern.get_document_range()?, Start)?;
    let full = whole_text(pattern)?;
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
pub(super) fn find_range(
    pattern: &UITextPattern,
    wanted: &Range<usize>,
) -> ComResult<Option<UITextRange>> {
    let (Some(before), Some(range)) =
        (prefix_range(pattern, wanted.start)?, prefix_range(pattern, wanted.end)?)
    else {
        return Ok(None);
    };
    range.move_endpoint_by_range(Start, &before, End)?;
    Ok(Some(range))
}
