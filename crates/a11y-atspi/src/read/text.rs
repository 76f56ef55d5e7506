//! Reads a range of an element's text, together with its selection.

use std::ops::Range;

use a11y_core::backend::TextRange;
use a11y_core::text::{from_utf16_range, slice_chars};
use a11y_core::{Code, Element, Error, Result, Role, States, Traits};

use foldhash::HashSet;

use crate::model::hypertext::without_padding;
use crate::protocol::call::{Call, get_selection, get_text, to_i32};
use crate::protocol::constants::TEXT;
use crate::protocol::key::{Key, address};
use crate::protocol::reply::parse_selection;
use crate::read::composite_text::CompositeText;
use crate::session::context::Session;

/// A document and its text as far as it was read while a range of it was being selected.
#[derive(Default)]
pub(crate) struct LastSelection(pub(crate) Option<(Key, CompositeText)>);

/// The objects of the part being read whose text interrupts the running text, as a page footer's
/// does. A toolkit sets it before it hands over each part.
#[derive(Default)]
pub(crate) struct Asides(pub(crate) HashSet<Key>);

pub(crate) fn is_composite(element: &Element) -> bool {
    element.traits.intersects(Traits::WEB | Traits::PARAGRAPHS) || element.role == Role::Document
}

/// Reads a range that was just selected. If the view in which it was selected holds all of it, only
/// that view is read. Otherwise the whole text is.
pub(crate) fn read_selected(
    session: &mut Session,
    element: &Element,
    range: Range<usize>,
) -> Result<TextRange> {
    if let Some((document, mut composite)) = session.app.caches.get::<LastSelection>().0.take()
        && document == *address(element)
    {
        composite.reread_latest_part(session)?;
        composite.read_selection(session)?;
        let text_range = TextRange { is_cut: true, ..composite.into_text_range(range.clone()) };
        if text_range.selection.as_ref() == Some(&range) {
            return Ok(text_range);
        }
    }
    read(session, element, range)
}

pub(crate) fn read(
    session: &mut Session,
    element: &Element,
    range: Range<usize>,
) -> Result<TextRange> {
    let unreadable = || Error::new(Code::Unsupported, "the app does not give this element's text");
    if element.is(States::PASSWORD) {
        return Err(unreadable());
    }
    if is_composite(element) {
        let mut asides = Vec::new();
        let composite = CompositeText::read(session, element, |session, composite| {
            let Asides(keys) = session.app.caches.get();
            let segments = composite.latest_segments().into_iter();
            asides.extend(segments.filter(|part| keys.contains(part.key)).map(|part| part.whole));
            composite.read_selection(session).map(|()| true)
        })?;
        return Ok(TextRange { asides, ..composite.into_text_range(range) });
    }
    let key = address(element);
    let uses_utf16_offsets = session.quirks.uses_utf16_offsets();
    let calls = [
        Call::get(key, TEXT, "CharacterCount"),
        Call::get(key, TEXT, "CaretOffset"),
        get_selection(key),
    ];
    let [length, caret, selection] = session.query(calls)?;
    let length = length.count().ok_or_else(unreadable)?;
    let selection = parse_selection(&selection).or(caret.count().map(|offset| offset..offset));
    let mut part = |Range { start, end }: Range<usize>| {
        let part = get_text(key, to_i32(start.min(length)), to_i32(end.min(length)));
        session.query_one(part)?.get().map(without_padding).ok_or_else(unreadable)
    };
    if !uses_utf16_offsets {
        return Ok(TextRange { text: part(range)?, length, selection, ..TextRange::default() });
    }
    let whole = part(0..length)?;
    Ok(TextRange {
        text: slice_chars(&whole, range).to_owned(),
        length: whole.chars().count(),
        selection: selection.map(|units| from_utf16_range(&whole, &units)),
        ..TextRange::default()
    })
}
