//! Values, text and selections. Callers count in characters, and a line ending counts as one.

use std::ops::Range;

use a11y_core::backend::TextRange;
use a11y_core::text::{slice_chars, truncate};
use a11y_core::{Code, Element, Fields, Result, Role, States};

use crate::client::MAX_TEXT_UNITS;
use crate::node::{Framework, Node};
use crate::property::Property as P;
use crate::session::Session;

/// The Win32 edit control truncates its value at about this many UTF-16 units.
const MAX_EDIT_VALUE_UNITS: usize = 4095;
/// What Windows Forms gives as the value of an empty cell, in each of its languages.
const EMPTY_CELL_VALUES: [&str; 4] = ["(null)", "(NULL)", "(nulo)", "(なし)"];

/// Converts line endings to LF. Edit controls use CR LF, and rich edit controls use CR.
pub(crate) fn normalize_newlines(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

fn store_value(element: &mut Element, raw: &str) {
    let full = normalize_newlines(raw);
    let start = truncate(&full, Element::MAX_VALUE_CHARS);
    element.length = (start.len() < full.len()).then(|| full.chars().count());
    if element.role == Role::Textbox && full.contains('\n') {
        element.states |= States::MULTILINE;
    }
    element.value = Some(start.to_owned());
    element.loaded |= Fields::VALUE;
}

/// Whether the element shows its value, and has a name that only says where in its grid it is.
pub(super) fn shows_value_as_name(element: &Element, node: &Node) -> bool {
    let is_drawn_in_cell =
        matches!(element.role, Role::Button | Role::Link) && node.is_in_winforms_grid();
    element.role == Role::Cell || is_drawn_in_cell
}

/// Gives an element what its Value pattern says.
pub(super) fn apply_value(element: &mut Element, node: &Node, value: &str) {
    let is_empty_cell = node.is_in_winforms_grid() && EMPTY_CELL_VALUES.contains(&value);
    let value = if is_empty_cell { "" } else { value };
    if shows_value_as_name(element, node) {
        // Qt and Chromium give a cell's text as its name, and give a value only while the cell is
        // being edited.
        if !(value.is_empty() && matches!(node.framework(), Framework::Qt | Framework::Chrome)) {
            element.name =
                truncate(&normalize_newlines(value), Element::MAX_VALUE_CHARS).to_owned();
        }
        return;
    }
    // Such a value is loaded later, through the Text pattern.
    let may_be_cut = value.encode_utf16().count() >= MAX_EDIT_VALUE_UNITS
        && element.role == Role::Textbox
        && node.is(P::IsTextPatternAvailable);
    // An empty number field has the number 0.
    let is_field_text = element.role == Role::Spinbutton;
    if is_field_text && value.is_empty() {
        element.number = None;
    }
    // An entry of a PropertyGrid is named for its property.
    let is_setting =
        element.role == Role::TreeItem && node.is_in_winforms_grid() && !value.is_empty();
    let is_wanted = element.missing_fields(Fields::VALUE) == Fields::VALUE;
    if (is_wanted && !may_be_cut) || is_field_text || is_setting || element.is_page() {
        store_value(element, value);
    }
}

fn full_text(session: Session, node: &Node) -> Result<Option<String>> {
    if node.is(P::IsPassword) {
        Ok(None)
    } else if node.is(P::IsTextPatternAvailable) {
        session.client.text(node).map(Some)
    } else if node.is(P::IsValuePatternAvailable) {
        session.client.value(node).map(Some)
    } else {
        Ok(None)
    }
}

fn selection(session: Session, node: &Node) -> Result<Option<Range<usize>>> {
    if !node.is(P::IsTextPatternAvailable) || node.is(P::IsPassword) {
        return Ok(None);
    }
    session.client.selection(node)
}

fn load_one(session: Session, element: &mut Element, fields: Fields) -> Result<()> {
    let node = session.cached(&element.handle)?.node;
    let missing = element.missing_fields(fields);
    if missing.contains(Fields::VALUE) {
        let value = match full_text(session, &node)? {
            // A combo box without a value shows the name of its selected item.
            None if node.is(P::IsSelectionPatternAvailable) => {
                Some(session.client.selected_name(&node)?)
            }
            text => text,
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

/// An element that has disappeared or withholds its value does not fail the others.
pub(crate) fn load<'e>(
    session: Session,
    elements: impl IntoIterator<Item = &'e mut Element>,
    fields: Fields,
) -> Result<()> {
    for element in elements {
        let Err(error) = load_one(session, element, fields) else { continue };
        match error.code() {
            // The field would otherwise look empty.
            Code::Stale | Code::Unsupported
                if element.missing_fields(fields).contains(Fields::VALUE) =>
            {
                element.unread = Some(session.client.withheld())
            }
            Code::Stale | Code::Unsupported => {}
            _ => return Err(error),
        }
    }
    Ok(())
}

pub(crate) fn read_range(session: Session, node: &Node, range: Range<usize>) -> Result<TextRange> {
    let raw = full_text(session, node)?.unwrap_or_default();
    let full = normalize_newlines(&raw);
    Ok(TextRange {
        text: slice_chars(&full, range).to_owned(),
        length: full.chars().count(),
        selection: selection(session, node)?,
        is_cut: raw.encode_utf16().count() >= MAX_TEXT_UNITS,
        ..TextRange::default()
    })
}
