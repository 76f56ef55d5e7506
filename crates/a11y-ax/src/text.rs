//! Values, texts and selections. Apps count UTF-16 units, and callers count characters.

use std::ops::Range;

use a11y_core::backend::TextRange;
use a11y_core::text::{characters, clip, in_characters};
use a11y_core::{Branch, Deadline, Element, Fields, Role};

use crate::ffi::{Answer, Ax, Value};

/// In UTF-16 units.
const LONGEST: usize = 20_000_000;

pub(crate) fn keep_value(element: &mut Element, whole: &str) {
    let start = clip(whole, Element::VALUE_LIMIT);
    element.length = (start.len() < whole.len()).then(|| whole.chars().count());
    (element.value, element.known) = (Some(start.to_owned()), element.known | Fields::VALUE);
}

/// All that a field holds. None if it will not say.
pub(crate) fn whole(ax: &Ax, deadline: &Deadline) -> Answer<Option<TextRange>> {
    let node = ax.read(&["AXNumberOfCharacters", "AXSelectedTextRange"], deadline)?;
    let is_cut = node.number("AXNumberOfCharacters").is_some_and(|units| units > LONGEST as f64);
    let value = match is_cut {
        true => ax.parameterized("AXStringForRange", Value::Range(0..LONGEST), deadline)?,
        false => ax.get("AXValue", deadline)?,
    };
    let text = match value {
        Value::Text(text) => text,
        // An empty field may have no value at all.
        _ if node.number("AXNumberOfCharacters") == Some(0.0) => String::new(),
        _ => return Ok(None),
    };
    let selection = match node.get("AXSelectedTextRange") {
        Value::Range(range) => Some(in_characters(&text, range)),
        _ => None,
    };
    Ok(Some(TextRange { length: text.chars().count(), text, selection, is_cut }))
}

pub(crate) fn load(ax: &Ax, element: &mut Element, deadline: &Deadline) -> Answer<()> {
    if let Some(TextRange { text, selection, .. }) = whole(ax, deadline)? {
        keep_value(element, &text);
        element.selection = selection;
    }
    element.known |= Fields::VALUE | Fields::SELECTION;
    Ok(())
}

/// A page's text as its elements give it, as the attributes for it all are not public.
pub(crate) fn of_page(page: &Branch) -> TextRange {
    fn add(branch: &Branch, passage: &mut TextRange) {
        let Element { role, name, unread, .. } = &branch.element;
        passage.is_cut |= unread.is_some();
        passage.text.extend((*role == Role::Text).then_some(&**name));
        branch.children.iter().for_each(|child| add(child, passage));
        if !matches!(role, Role::Text | Role::Link)
            && !passage.text.is_empty()
            && !passage.text.ends_with('\n')
        {
            passage.text.push('\n');
        }
    }
    let mut passage = TextRange::default();
    add(page, &mut passage);
    TextRange { length: passage.text.chars().count(), ..passage }
}

pub(crate) fn part(whole: TextRange, range: Range<usize>) -> TextRange {
    TextRange { text: characters(&whole.text, range).to_owned(), ..whole }
}
