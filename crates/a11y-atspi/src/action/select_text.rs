//! Selects a range of an element's text.

use std::ops::Range;

use a11y_core::backend::Delivery;
use a11y_core::text::to_utf16_range;
use a11y_core::{Element, Result, Traits};

use crate::protocol::call::{Arguments, Call, to_i32};
use crate::protocol::constants::TEXT;
use crate::protocol::key::{Key, address};
use crate::read::composite_text::CompositeText;
use crate::read::text::{LastSelection, is_composite, read};
use crate::session::context::Session;

fn add_selection(key: &Key, range: &Range<usize>) -> Call {
    Call::on(key, TEXT, "AddSelection")
        .with(Arguments::Pair(to_i32(range.start), to_i32(range.end)))
}

fn select_in_object(session: &mut Session, key: &Key, range: &Range<usize>) -> Result<Delivery> {
    let (start, end) = (to_i32(range.start), to_i32(range.end));
    // Placing the caret also scrolls it into view, and clears any other selection.
    let located =
        session.command(Call::on(key, TEXT, "SetCaretOffset").with(Arguments::Index(start)))?;
    if range.is_empty() {
        return Ok(located);
    }
    match session
        .command(Call::on(key, TEXT, "SetSelection").with(Arguments::Triple(0, start, end)))?
    {
        Delivery::Refused => session.command(add_selection(key, range)),
        accepted => Ok(accepted),
    }
}

pub(super) fn select(
    session: &mut Session,
    element: &Element,
    range: &Range<usize>,
) -> Result<Delivery> {
    if !is_composite(element) {
        let object_range = if session.quirks.uses_utf16_offsets() {
            to_utf16_range(&read(session, element, 0..range.end)?.text, range)
        } else {
            range.clone()
        };
        return select_in_object(session, address(element), &object_range);
    }
    let mut delivery = Delivery::Refused;
    let composite = CompositeText::read(session, element, |session, composite| {
        delivery = select_in_latest_part(session, composite, range, delivery)?;
        Ok(composite.latest_segments().last().is_none_or(|last| last.whole.end < range.end))
    })?;
    if element.has(Traits::SCROLLS_TO_READ) {
        session.app.caches.get::<LastSelection>().0 = Some((address(element).clone(), composite));
    }
    Ok(delivery)
}

/// Selects the portion of `range` that lies in the latest part of the text. `delivery` is the
/// result for the earlier parts.
fn select_in_latest_part(
    session: &mut Session,
    composite: &CompositeText,
    range: &Range<usize>,
    mut delivery: Delivery,
) -> Result<Delivery> {
    let mut parts = Vec::<(&Key, Range<usize>)>::new();
    for segment in composite.latest_segments() {
        let key = segment.key;
        let whole = &segment.whole;
        let (start, end) = (range.start.max(whole.start), range.end.min(whole.end));

        if start < end || (range.is_empty() && start == end && parts.is_empty()) {
            let object_range = segment.to_object_offset(start)..segment.to_object_offset(end);
            // Anything embedded between two segments of one object is selected along with them.
            match parts.iter().position(|(outer, _)| *outer == key) {
                Some(index) => {
                    parts.truncate(index + 1);
                    parts[index].1.end = object_range.end;
                }
                None => parts.push((key, object_range)),
            }
        }
    }
    for (key, object_range) in parts {
        delivery = match delivery {
            Delivery::Refused => select_in_object(session, key, &object_range)?,
            Delivery::Accepted => {
                session.command(add_selection(key, &object_range)).map(|_| delivery)?
            }
        };
    }
    Ok(delivery)
}
