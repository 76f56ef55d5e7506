//! `set` on paragraphs of a document: a single one, a table's cell, a shape or a short document.

use a11y_core::backend::{Action, NativeId};
use a11y_core::keys::{Key, Modifier};
use a11y_core::text::quote_short;
use a11y_core::{Code, Element, Error, Result, Role, States, Traits};

use crate::input::foreground::{Raise, bring_forward};
use crate::input::keys::{press_key, press_repeatedly, with_modifier};
use crate::input::ladder::{deliver_to, send_native};
use crate::input::operation::Operation;
use crate::input::pointer::fall_back_to_pointer;
use crate::query::text_search::{MAX_SEARCHED_CHARS, list_label, running_text};
use crate::report::action::Performed;
use crate::report::note::{KeyboardReason, Note, PointerReason};
use crate::snapshot::read::{holds_focus, read_subtree};
use crate::verify::postcondition::Postcondition;

fn is_line_of(shown: &str, wanted: &str) -> bool {
    shown == wanted || list_label(shown).is_some_and(|label| shown[label.len()..] == *wanted)
}

/// If `shown` is `wanted` followed only by empty lines, returns how many of those there are.
fn extra_lines(shown: &str, wanted: &str) -> Option<usize> {
    let mut lines = shown.split('\n');
    let starts_alike = wanted
        .split('\n')
        .all(|wanted| lines.next().is_some_and(|shown| is_line_of(shown, wanted)));
    (starts_alike && lines.clone().all(|shown| is_line_of(shown, ""))).then(|| lines.count())
}

/// Clicks the text of `shape`, which is the target. Returns whether that gave it the caret.
fn click_into(op: &mut Operation, shape: &Element) -> Result<bool> {
    // A click beside its text would only select the shape.
    let text = op.node().children().next().unwrap_or(op.node()).index();
    op.target.move_to(text);
    let clicked = fall_back_to_pointer(op, PointerReason::CaretNeedsClick);
    op.retarget(&shape.handle)?;
    clicked?;
    op.poll_until(|op| Ok(holds_focus(&op.reader, shape)))
}

/// Puts the caret at the end of a shape's text, unless it is in that text already. The shape is the target.
pub(crate) fn enter_shape(op: &mut Operation) -> Result<NativeId> {
    let window = bring_forward(op, Raise::IfUnfocused)?;
    let shape = op.element().clone();
    // A shape keeps its caret while another part of the window has the keyboard.
    let document = op.node().closest(Role::Document).unwrap_or(op.node());
    let is_focus_elsewhere = op
        .node()
        .root()
        .descendants()
        .any(|node| node.is(States::FOCUSED) && !node.overlaps(document));
    if shape.is(States::FOCUSED) && !is_focus_elsewhere {
        return Ok(window);
    }
    // The first click on a table may only select it.
    let is_cell = shape.role == Role::Cell;
    if !(click_into(op, &shape)?
        || (is_cell && op.follow().and_then(|()| click_into(op, &shape))?))
    {
        let message = format!("{} did not take the caret, so no key was sent", op.label());
        return Err(Error::new(Code::Occluded, message)
            .with_hint("double-click it, then type with no target")
            .with_program_hint("double_click it, then call type_text on the window"));
    }
    if is_cell {
        // The keys for the end of a text would lead to the table's last cell.
        let end = op.read_text(&shape, 0..0)?.length;
        send_native(op, &shape, &Action::SelectText(end..end))?;
    } else {
        press_key(op, window, with_modifier(Modifier::Cmd, Key::End))?;
    }
    op.follow()?;
    Ok(window)
}

/// Like [`enter_shape`], for a shape or a cell on a slide that need not be the target.
fn enter_shape_at(op: &mut Operation, shape: &Element) -> Result<NativeId> {
    op.preserving_target(|op| op.follow_to(&shape.handle).and_then(|()| enter_shape(op)))
}

/// Deletes the `count` empty paragraphs that follow the character at `end`.
fn remove_empty_paragraphs(
    op: &mut Operation,
    element: &Element,
    end: usize,
    count: usize,
) -> Result<()> {
    let window = if element.has(Traits::TEXT_SHAPE) && element.role == Role::Cell {
        let window = enter_shape_at(op, element)?;
        send_native(op, element, &Action::SelectText(end..end))?;
        window
    } else if element.has(Traits::TEXT_SHAPE) {
        // A shape misplaces the caret in a paragraph that has a bullet, so the keys move it.
        let window = enter_shape_at(op, element)?;
        press_key(op, window, with_modifier(Modifier::Cmd, Key::End))?;
        press_repeatedly(op, window, Key::Left, count)?;
        window
    } else {
        let window = bring_forward(op, Raise::IfUnfocused)?;
        send_native(op, element, &Action::Focus)?;
        send_native(op, element, &Action::SelectText(end..end))?;
        window
    };
    let has_caret = |op: &mut Operation| {
        Ok(op.read_text(element, 0..0)?.selection == Some(end..end)
            && holds_focus(&op.reader, element))
    };
    if !op.poll_until(has_caret)? {
        return Err(Error::new(
            Code::Occluded,
            "it has the text, but took no caret, so empty paragraphs are left after that",
        ));
    }
    op.note(Note::UsedKeyboard(KeyboardReason::NoWayToJoinParagraphs));
    press_repeatedly(op, window, Key::Delete, count)
}

/// Replaces the text of `element`, which is the target or is in its document, and reads it back.
pub(crate) fn write_paragraphs(op: &mut Operation, element: &Element, text: &str) -> Result<()> {
    // An empty placeholder shows a prompt, which is no text of its own. A paragraph may go on on
    // another page.
    let is_shown_in_full = match element.role {
        Role::Cell => element.unread.is_none(),
        role => role == Role::Document,
    };
    if is_shown_in_full && own_text(op, element)?.text == text {
        return Ok(());
    }
    if element.role == Role::Cell && element.has(Traits::TEXT_SHAPE) {
        enter_shape_at(op, element)?;
    }
    deliver_to(op, element, &Action::SetText(text.to_owned()), |_| {
        Err(Error::new(Code::Unsupported, "the app would not take the text")
            .with_hint("click it, and type")
            .with_program_hint("click it, and use type_text"))
    })?;
    let mut shown = own_text(op, element)?;

    if let Some((end, count @ 1..)) =
        extra_lines(&shown.text, text).map(|count| (shown.end_before(count), count))
    {
        remove_empty_paragraphs(op, element, end, count)?;
        op.poll_until(|op| {
            shown = own_text(op, element)?;
            Ok(extra_lines(&shown.text, text) == Some(0))
        })?;
    }
    if extra_lines(&shown.text, text) == Some(0) || has_run_over(op, element, &shown.text, text)? {
        return Ok(());
    }
    Err(Error::new(
        Code::Mismatch,
        format!("wanted {}, but read back {}", quote_short(text), quote_short(&shown.text)),
    ))
}

/// An element's own text, and where that starts in the text that offsets count in.
struct OwnText {
    text: String,
    start: usize,
}

impl OwnText {
    /// The offset at which the last `count` lines begin, including the line break before them.
    fn end_before(&self, count: usize) -> usize {
        self.start + self.text.rsplitn(count + 1, '\n').last().unwrap_or_default().chars().count()
    }
}

/// A document's own text is what lies between its first header and its last footer.
fn own_text(op: &Operation, element: &Element) -> Result<OwnText> {
    let whole = op.read_text(element, 0..MAX_SEARCHED_CHARS)?;
    let (mut start, mut end) = (0, whole.length);
    if element.role == Role::Document {
        for aside in &whole.asides {
            start = if aside.start == start { aside.end + 1 } else { start };
        }
        for aside in whole.asides.iter().rev() {
            end = if aside.end == end { aside.start.saturating_sub(1) } else { end };
        }
    }
    Ok(OwnText { text: whole.text.chars().take(end).skip(start).collect(), start })
}

fn words(text: &str) -> String {
    text.split_whitespace().collect()
}

/// Like [`words`], without the label that a list adds to each line.
fn unlabelled(text: &str) -> String {
    text.lines().map(|line| words(&line[list_label(line).map_or(0, str::len)..])).collect()
}

/// Whether `test` holds for two texts without their spacing, which pages and paragraphs change, and
/// with or without the labels that a list adds.
fn compare_words(shown: &str, wanted: &str, test: impl Fn(&str, &str) -> bool) -> bool {
    test(&words(shown), &words(wanted))
        || test(&unlabelled(shown), &words(wanted))
        || test(&unlabelled(shown), &unlabelled(wanted))
}

/// Whether `wanted` is some consecutive lines of `shown`, with nothing else in them but spacing and
/// the labels of list items.
fn has_lines(shown: &str, wanted: &str) -> bool {
    let lines: Vec<_> = shown.lines().map(|line| [words(line), unlabelled(line)]).collect();
    let starts_at = |first: usize, mut rest: &str| {
        for forms in &lines[first..] {
            match forms.iter().find_map(|form| rest.strip_prefix(form)) {
                Some("") => return true,
                Some(after) => rest = after,
                None => break,
            }
        }
        false
    };
    [words(wanted), unlabelled(wanted)]
        .iter()
        .any(|wanted| (0..lines.len()).any(|first| starts_at(first, wanted)))
}

/// Whether the document has all of `wanted`, although `element` shows only `own`. The rest may have
/// become further paragraphs, or have gone on to the next page or out of view.
fn has_run_over(op: &Operation, element: &Element, own: &str, wanted: &str) -> Result<bool> {
    let Some(document) =
        op.node().closest(Role::Document).filter(|_| !element.has(Traits::TEXT_SHAPE))
    else {
        return Ok(false);
    };
    let read = |document: &Element| {
        Ok::<_, Error>(running_text(&op.read_text(document, 0..MAX_SEARCHED_CHARS)?))
    };
    let whole = read_subtree(&op.reader, &document)?[0].clone();
    if element.role == Role::Document {
        return Ok(compare_words(&read(&whole)?, wanted, |shown, wanted| shown == wanted));
    }
    // The view comes first, as the whole document has to be scrolled through.
    let in_view = Element { traits: whole.traits - Traits::SCROLLS_TO_READ, ..whole.clone() };
    let is_in = |document| read(document).map(|shown| has_lines(&shown, wanted));
    Ok(compare_words(own, wanted, |own, wanted| wanted.contains(own))
        && (is_in(&in_view)? || is_in(&whole)?))
}

pub(crate) fn set_paragraphs(op: &mut Operation, text: &str) -> Result<Postcondition> {
    let (element, target) = (op.element().clone(), op.label());
    write_paragraphs(op, &element, text)?;
    Ok(Postcondition::verified(Performed::SetParagraphs { target, text: text.to_owned() }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_list_labels_and_empty_lines_may_be_added() {
        for (shown, wanted, extra) in [
            ("a\nb", "a\nb", Some(0)),
            ("1. a\n• b", "a\nb", Some(0)),
            ("a\n\n3. ", "a", Some(2)),
            ("", "", Some(0)),
            ("old a", "a", None),
            ("a\nold", "a", None),
            ("ab", "a\nb", None),
        ] {
            assert_eq!(extra_lines(shown, wanted), extra, "{shown:?}");
        }
    }

    #[test]
    fn a_text_that_has_run_over_must_fill_its_lines() {
        assert!(has_lines("before\n1. new and\n  \n2nd half\nafter", "new and 2nd half"));
        assert!(!has_lines("before\nnew and old", "new"));
    }
}
