//! The steps that change a text of several lines, and that select or place the caret in a field.

use std::ops::Range;

use a11y_core::range::Span;

use crate::codegen::literal::{key, set, typed};
use crate::codegen::scene::SceneNode;
use crate::codegen::step::Step;
use crate::command::action::{ActionKind, Excerpt, NamedAction};
use crate::command::text::Typing;

/// The step names what it selects, if that is known, so that it fails on a text that has something else there.
fn select(field: &SceneNode, text: Option<&[char]>, range: Range<usize>) -> Step {
    let text = text.and_then(|text| text.get(range.clone())).map(String::from_iter);
    let excerpt = Excerpt {
        text: text.filter(|text| !text.trim().is_empty()),
        range: Some(Span { rows: range, columns: None }),
    };
    Step::new(ActionKind::Perform { action: NamedAction::SelectText, excerpt }, field.clone())
}

/// The start of the line that has the character before `offset`.
fn line_start_before(text: &[char], offset: usize) -> usize {
    text[..offset.saturating_sub(1)].iter().rposition(|&c| c == '\n').map_or(0, |at| at + 1)
}

/// Writes only what has changed, as the rest may be different next time. Also returns where that leaves
/// the caret, if it is certain.
pub(super) fn change_text(field: &SceneNode, old: &str, new: &str) -> (Vec<Step>, Option<usize>) {
    // An editor would indent typed lines, and close typed brackets.
    let write = |text: &[char]| typed(field.window(), String::from_iter(text), Typing::Paste);
    let (old, new): (Vec<_>, Vec<_>) = (old.chars().collect(), new.chars().collect());
    let start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let ends = old[start..].iter().rev().zip(new[start..].iter().rev());
    let end = ends.take_while(|(a, b)| a == b).count();
    if start + end == 0 {
        return (vec![set(field.clone(), String::from_iter(new))], None);
    }
    if start == old.len() {
        return (vec![key(field.clone(), "Ctrl+End"), write(&new[start..])], Some(new.len()));
    }
    // Whole lines are replaced.
    let start = line_start_before(&old, start);
    let end = old[old.len() - end..].iter().skip(1).skip_while(|&&c| c != '\n').count();
    let written = &new[start..new.len() - end];
    let steps = vec![
        select(field, Some(&old), start..old.len() - end),
        if written.is_empty() { key(field.window(), "Delete") } else { write(written) },
    ];
    (steps, Some(new.len() - end))
}

/// An empty `selection` is the caret. `text` is None if it is too long to read.
pub(super) fn place_caret(
    field: &SceneNode,
    text: Option<&str>,
    selection: Range<usize>,
) -> Vec<Step> {
    let (text, caret) = (text.map(|text| Vec::from_iter(text.chars())), selection.end);
    match text.as_deref().filter(|text| caret <= text.len()) {
        text if !selection.is_empty() => vec![select(field, text, selection)],
        Some([]) => Vec::new(),
        Some(text) if caret == text.len() => vec![key(field.clone(), "Ctrl+End")],
        _ if caret == 0 => vec![key(field.clone(), "Ctrl+Home")],
        // The arrow puts the caret at the end of the selection.
        text => {
            let start = text.map_or(caret - 1, |text| line_start_before(text, caret));
            vec![select(field, text, start..caret), key(field.window(), "Right")]
        }
    }
}
