//! Values, text and selections. Apps count in UTF-16 units, and callers count in characters.

use std::ops::Range;

use a11y_core::backend::TextRange;
use a11y_core::text::{from_utf16_range, slice_chars, truncate};
use a11y_core::{Branch, Deadline, Element, Fields, Role};

use crate::element::{AxElement, AxResult};
use crate::value::Value;

/// The most text that is read from an element, in UTF-16 units.
const MAX_TEXT_UNITS: usize = 20_000_000;

pub(crate) fn store_value(element: &mut Element, text: &str) {
    let start = truncate(text, Element::MAX_VALUE_CHARS);
    element.length = (start.len() < text.len()).then(|| text.chars().count());
    element.value = Some(start.to_owned());
    element.loaded |= Fields::VALUE;
}

/// Reads a field's whole text, or returns `None` if the app does not provide it.
pub(crate) fn read_all(ax: &AxElement, deadline: &Deadline) -> AxResult<Option<TextRange>> {
    let node = ax.read(&["AXNumberOfCharacters", "AXSelectedTextRange"], deadline)?;
    let is_cut =
        node.number("AXNumberOfCharacters").is_some_and(|units| units > MAX_TEXT_UNITS as f64);
    let value = match is_cut {
        true => ax.parameterized("AXStringForRange", Value::Range(0..MAX_TEXT_UNITS), deadline)?,
        false => ax.get("AXValue", deadline)?,
    };
    let text = match value {
        Value::Text(text) => text,
        // An empty field may have no value at all.
        _ if node.number("AXNumberOfCharacters") == Some(0.0) => String::new(),
        Value::Number(number) => number.to_string(),
        _ => return Ok(None),
    };
    let selection = match node.get("AXSelectedTextRange") {
        Value::Range(range) => Some(from_utf16_range(&text, range)),
        _ => None,
    };
    Ok(Some(TextRange {
        length: text.chars().count(),
        text,
        selection,
        is_cut,
        ..TextRange::default()
    }))
}

pub(crate) fn load(ax: &AxElement, element: &mut Element, deadline: &Deadline) -> AxResult<()> {
    if let Some(TextRange { text, selection, .. }) = read_all(ax, deadline)? {
        // The value of a page's number field was read with its element, and more exactly.
        if !element.loaded.contains(Fields::VALUE) || element.role != Role::Spinbutton {
            store_value(element, &text);
        }
        element.selection = selection;
    }
    element.loaded |= Fields::VALUE | Fields::SELECTION;
    Ok(())
}

/// Assembles a page's text from its elements, because the attributes for the whole text are not
/// public.
pub(crate) fn page_text(page: &Branch) -> TextRange {
    fn append(branch: &Branch, output: &mut TextRange) {
        let Element { role, name, unread, .. } = &branch.element;
        output.is_cut |= unread.is_some();
        output.text.extend((*role == Role::Text).then_some(&**name));
        branch.children.iter().for_each(|child| append(child, output));
        if !matches!(role, Role::Text | Role::Link)
            && !output.text.is_empty()
            && !output.text.ends_with('\n')
        {
            output.text.push('\n');
        }
    }
    let mut output = TextRange::default();
    append(page, &mut output);
    TextRange { length: output.text.chars().count(), ..output }
}

pub(crate) fn slice(full: TextRange, range: Range<usize>) -> TextRange {
    TextRange { text: slice_chars(&full.text, range).to_owned(), ..full }
}
