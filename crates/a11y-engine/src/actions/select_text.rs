//! `perform` with `select_text`.

use std::ops::Range;

use a11y_core::backend::{Action, TextRange};
use a11y_core::range::Span;
use a11y_core::text::{occurrences, pluralize, quote_short, slice_chars};
use a11y_core::{Code, Error, Result, Role, States, Traits};

use crate::actions::caret::{select_across_paragraphs, select_by_keys};
use crate::command::action::Excerpt;
use crate::input::focus::focus_target;
use crate::input::ladder::{deliver, send_native};
use crate::input::operation::Operation;
use crate::policy::destructive::is_native_document;
use crate::query::text_search::{MAX_SEARCHED_CHARS, hit_in_text, occurrences_in};
use crate::render::label::{describe_characters, describe_selection, to_lines};
use crate::report::action::Performed;
use crate::verify::postcondition::Postcondition;

const MAX_LISTED: usize = 6;
/// With more places than this, none is preferred for matching the letter case too.
const MAX_COMPARED_PLACES: usize = 1000;

/// The error for an action that the target does not offer. `done` completes "cannot be".
pub(crate) fn cannot_be(op: &Operation, done: &str) -> Error {
    Error::new(Code::Unsupported, format!("{} cannot be {done}", op.label()))
        .with_hint("read it to see what it offers")
}

pub(crate) fn select_text(op: &mut Operation, excerpt: &Excerpt) -> Result<Postcondition> {
    // A paragraph's text is only a part of its document's, which is where the selection is.
    let given = op.node();
    let holder = given
        .ancestors()
        .find(|outer| {
            outer.has(Traits::TEXT) && matches!(outer.role, Role::Document | Role::Textbox)
        })
        .unwrap_or(given);
    let paragraph = (holder != given).then(|| given.text());
    op.target.move_to(holder.index());
    let holder = op.element().clone();
    if !holder.has(Traits::TEXT) || holder.is(States::PASSWORD) {
        return Err(cannot_be(op, "selected in"));
    }
    let whole = op.read_text(&holder, 0..MAX_SEARCHED_CHARS)?;
    if (whole.is_cut || whole.length > MAX_SEARCHED_CHARS) && excerpt.range.is_none() {
        let message = format!("only part of {} could be read", op.label());
        return Err(Error::new(Code::Timeout, message)
            .with_hint("read it with search, and give the place as range")
            .with_program_hint("search it, and give the place to select_range"));
    }
    let range = find_excerpt(op, excerpt, paragraph.as_deref(), &whole)?;
    if holder.is(States::EDITABLE) && !holder.has(Traits::PLACES_CARET) {
        focus_target(op)?;
    } else if holder.is(States::EDITABLE) && !holder.is(States::FOCUSED) {
        send_native(op, &holder, &Action::Focus)?;
    }
    if is_native_document(&holder)
        && holder.is(States::EDITABLE)
        && slice_chars(&whole.text, range.clone()).contains('\n')
    {
        select_across_paragraphs(op, &whole, &range)?;
        return read_back(op, &whole.text, range);
    }
    deliver(op, &Action::SelectText(range.clone()), |op| {
        // Anywhere but in a field, the arrow keys scroll or do something else.
        if holder.role != Role::Textbox || holder.has(Traits::TERMINAL) {
            return Err(cannot_be(op, "selected in"));
        }
        select_by_keys(op, &range, whole.length)
    })?;
    read_back(op, &whole.text, range)
}

fn read_back(op: &mut Operation, whole: &str, range: Range<usize>) -> Result<Postcondition> {
    let text = slice_chars(whole, range.clone());
    let mut now = TextRange::default();
    // The characters are read again too, as the text may have changed since they were counted.
    let is_selected = op.poll_until(|op| {
        now = op.call().accessibility().selected_text(
            op.element(),
            range.clone(),
            &op.call().deadline,
        )?;
        Ok(now.selection.as_ref() == Some(&range) && now.text == text)
    })?;
    let performed =
        Performed::SelectedText { within: op.label(), text: text.to_owned(), range: range.clone() };
    if is_selected {
        return Ok(
            Postcondition::verified(performed).ignoring_scrolling(op.element().handle.clone())
        );
    }
    // A browser selects correctly after an emoji, but counts the emoji twice in what it reports.
    let has_surrogates = slice_chars(whole, 0..range.end).chars().any(|c| c.len_utf16() > 1);
    if has_surrogates && now.text == text && op.element().has(Traits::WEB) {
        return Ok(Postcondition::unreadable(performed));
    }
    let found = match &now.selection {
        _ if now.text != text => "a text that has changed meanwhile".to_owned(),
        Some(selection) => describe_selection(selection),
        None => "no selection".to_owned(),
    };
    let message = format!(
        "wanted {} of {} selected, but read back {found}",
        describe_characters(&range),
        op.label()
    );
    Err(Error::new(Code::Mismatch, message))
}

/// The one place in `whole` that is meant. With a `paragraph`, it must be in that.
fn find_excerpt(
    op: &Operation,
    excerpt: &Excerpt,
    paragraph: Option<&str>,
    text_range: &TextRange,
) -> Result<Range<usize>> {
    let whole = &*text_range.text;
    let length = whole.chars().count();
    let within = match (&excerpt.range, paragraph) {
        (Some(Span { rows, columns: None }), None) if rows.start < length => {
            Vec::from([rows.start..rows.end.min(length); 1])
        }
        (Some(_), _) => {
            return Err(Error::invalid(format!(
                "range must be characters of {}, which has {length}",
                op.label()
            )));
        }
        (None, Some(paragraph)) => occurrences(whole, paragraph),
        (None, None) => Vec::from([0..length; 1]),
    };
    let Some(text) = &excerpt.text else {
        return within.into_iter().next().ok_or_else(|| op.stale_error());
    };
    // A search leaves out white space at either end, such as a line's indentation.
    if let (Some(_), [exact]) = (&excerpt.range, &within[..])
        && slice_chars(whole, exact.clone()) == text
    {
        return Ok(exact.clone());
    }
    let mut places = occurrences_in(text_range, text);
    places.retain(|place| {
        within.iter().any(|outer| outer.start <= place.start && place.end <= outer.end)
    });
    let is_exact = |place: &Range<usize>| slice_chars(whole, place.clone()) == text.trim();
    if places.len() <= MAX_COMPARED_PLACES && places.iter().any(is_exact) {
        places.retain(is_exact);
    }
    let text = quote_short(text);
    match &places[..] {
        [only] => Ok(only.clone()),
        [] => Err(Error::new(Code::NotFound, format!("{text} was not found in {}", op.label()))
            .with_hint("read it, with search")
            .with_program_hint("read or search it")),
        several => {
            let message =
                format!("{} holds {text} {}", op.label(), pluralize(several.len(), "time"));
            let hits =
                several.iter().take(MAX_LISTED).map(|place| hit_in_text(whole, place.clone()));
            Err(Error::new(Code::Ambiguous, message)
                .with_details(to_lines(hits))
                .with_hint("give more of the text, or one of these as range")
                .with_program_hint("give more of the text, or give one of these to select_range"))
        }
    }
}
