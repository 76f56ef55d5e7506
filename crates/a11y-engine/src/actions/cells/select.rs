//! `perform` with `select` and a range of a sheet's cells.

use std::time::Duration;

use a11y_core::backend::Action;
use a11y_core::keys::Key;
use a11y_core::range::Span;
use a11y_core::{Code, Error, Result, Role, Traits};

use crate::input::foreground::{Raise, bring_forward};
use crate::input::keys::press_key;
use crate::input::ladder::deliver;
use crate::input::operation::Operation;
use crate::input::typing::type_unwatched;
use crate::report::action::Performed;
use crate::report::note::{KeyboardReason, Note};
use crate::snapshot::read::holds_focus;
use crate::verify::postcondition::Postcondition;

pub(crate) fn select_cells(op: &mut Operation, range: &Span) -> Result<Postcondition> {
    let sheet = op.element().clone();
    let Some(size) = sheet.size.filter(|_| sheet.role == Role::Table && sheet.has(Traits::SHEET))
    else {
        let message = format!("{} is no sheet, so a range of it cannot be selected", op.label());
        return Err(Error::new(Code::Unsupported, message)
            .with_hint("select each row, or click with Shift"));
    };
    let columns = range.columns.clone().unwrap_or(0..size.columns);
    if range.rows.start >= size.rows || columns.start >= size.columns {
        return Err(Error::invalid(format!("the range starts past the end of {}", op.label())));
    }
    let span = Span {
        rows: range.rows.start..range.rows.end.min(size.rows),
        columns: Some(columns.start..columns.end.min(size.columns)),
    };
    deliver(op, &Action::SelectCells(span.clone()), |op| enter_range(op, &span))?;
    let mut selected = None;
    let is_selected = op.poll_until(|op| {
        selected = op.details(&sheet)?.selected_cells;
        Ok(selected.as_ref() == Some(&span))
    })?;
    if !is_selected {
        let selected = selected.map_or("no block".to_owned(), |other| other.to_string());
        return Err(Error::new(
            Code::Mismatch,
            format!("wanted {span} selected, but read back {selected}"),
        ));
    }
    let performed = Performed::SelectedCells { sheet: op.label(), span };
    Ok(Postcondition::verified(performed).ignoring_scrolling(sheet.handle))
}

/// Types the range into the app's own field for it.
fn enter_range(op: &mut Operation, span: &Span) -> Result<()> {
    let sheet = op.element().clone();
    let no_field = || {
        Error::new(Code::Unsupported, "so many cells can be selected only by name, and the app has not opened its field for that")
            .with_hint("show the formula bar, or select fewer cells")
    };
    let shortcut = op.details(&sheet)?.range_shortcut.ok_or_else(no_field)?;
    let window = bring_forward(op, Raise::IfUnfocused)?;
    op.note(Note::UsedKeyboard(KeyboardReason::NoSelectAction));
    // The range would otherwise be typed into a cell, so the focus must be seen to leave the sheet.
    if !op.poll_until(|op| Ok(holds_focus(&op.reader, &sheet)))? {
        return Err(no_field());
    }
    press_key(op, window, shortcut)?;
    if !op.poll_until(|op| Ok(!holds_focus(&op.reader, &sheet)))? {
        return Err(no_field());
    }
    type_unwatched(op, window, &span.to_string(), Duration::ZERO)?;
    press_key(op, window, Key::Enter)
}
