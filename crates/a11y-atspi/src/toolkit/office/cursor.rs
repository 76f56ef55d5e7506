//! Calc's current cell: moving to it, writing a number into it, and reading its editable content.

use std::time::Duration;

use a11y_core::backend::{Action, Delivery};
use a11y_core::range::{Span, cell_name};
use a11y_core::{Code, Element, Error, Result, Role, States};
use atspi::{Role as Native, State};

use crate::action::scrollbar::{Bar, Orientation};
use crate::protocol::call::Call;
use crate::protocol::constants::{ACCESSIBLE, COMPONENT, SELECTION};
use crate::protocol::key::Key;
use crate::protocol::reply::Reply;
use crate::session::context::Session;
use crate::toolkit::office::cells::{cell_object, parse_cell_key};
use crate::toolkit::office::formula_bar::FormulaBar;
use crate::toolkit::office::panes::tables_of;
use crate::toolkit::office::parts::{
    ancestor, has_state, lines_of, scroll_bars_of_sheet, shown_under,
};
use crate::toolkit::office::selection::{Block, Selection};

const EDIT_END_TIMEOUT: Duration = Duration::from_secs(1);
const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// Beyond the used cells, a scroll bar grows by one view each time it is moved to its end.
const MAX_VIEWS_PAST_END: usize = 2000;
/// More rows or columns than a view can have frozen.
const MAX_FROZEN: usize = 200;

/// Fails if a cell is being edited. It waits briefly first, because Calc takes a moment to process
/// an Enter that was just pressed.
fn require_not_editing(session: &mut Session, sheet: &Key) -> Result<()> {
    let until = session.deadline.within(EDIT_END_TIMEOUT);
    while is_editing(session, sheet)? {
        if until.is_expired() {
            return Err(Error::new(Code::Blocked, "a cell is being edited")
                .with_hint("press Enter or Escape first"));
        }
        until.sleep(POLL_INTERVAL);
    }
    Ok(())
}

/// The editor that covers a cell while the cell is being edited.
fn editor(session: &mut Session, sheet: &Key) -> Result<Option<Key>> {
    let tables = tables_of(session, sheet);
    let parents = session.query_each(&tables, |table| Call::get(table, ACCESSIBLE, "Parent"))?;
    let documents = parents.iter().filter_map(Reply::key).collect();
    let beside = shown_under(session, documents, |role| role == Native::DocumentSpreadsheet)?;
    for (key, _, role) in beside {
        if role == Native::Panel && has_state(session, &key, State::MultiLine)? {
            return Ok(Some(key));
        }
    }
    Ok(None)
}

/// Whether a cell is being edited. Moving to another cell would then insert its name into the
/// formula.
pub(super) fn is_editing(session: &mut Session, sheet: &Key) -> Result<bool> {
    Ok(!has_state(session, sheet, State::Focusable)? || editor(session, sheet)?.is_some())
}

/// Focusing a cell neither clears the selection nor scrolls.
fn make_current(session: &mut Session, sheet: &Key, cell: &Key) -> Result<Delivery> {
    // Keys would go to a chart or a picture that is selected, which the document has.
    if let Some(document) = ancestor(session, sheet, 1)? {
        _ = session.command(Call::on(&document, SELECTION, "ClearSelection"))?;
    }
    _ = session.command(Call::on(sheet, SELECTION, "ClearSelection"))?;
    session.command(Call::on(cell, COMPONENT, "GrabFocus"))
}

/// Makes a cell the current one and the only one selected, and scrolls to it.
pub(super) fn go_to(
    session: &mut Session,
    sheet: &Key,
    row: usize,
    column: usize,
) -> Result<Delivery> {
    require_not_editing(session, sheet)?;
    if let Some(bar) = FormulaBar::of(session, sheet)? {
        return bar.name_box.go_to(session, &cell_name(row, column));
    }
    let object = cell_object(session, sheet, row, column)?;
    let delivery = make_current(session, sheet, &object)?;
    if delivery == Delivery::Accepted && !has_state(session, &object, State::Showing)? {
        scroll_to(session, sheet, row, column)?;
    }
    Ok(delivery)
}

fn scroll_to(session: &mut Session, sheet: &Key, row: usize, column: usize) -> Result<()> {
    let bars = scroll_bars_of_sheet(session, sheet)?;
    // A bar's range starts after the frozen rows or columns, and Calc does not report how many
    // there are, so several counts are tried.
    for frozen in [0, 1, 2, 4, 8, 16, 32, MAX_FROZEN] {
        for bar in &bars {
            let line = if bar.orientation == Orientation::Vertical { row } else { column };
            move_bar(session, &bar.key, line.saturating_sub(frozen + 2) as f64)?;
        }
        let object = cell_object(session, sheet, row, column)?;
        if has_state(session, &object, State::Showing)? {
            break;
        }
    }
    Ok(())
}

fn move_bar(session: &mut Session, key: &Key, wanted: f64) -> Result<()> {
    let mut last = None;
    for _ in 0..MAX_VIEWS_PAST_END {
        let bar = Bar::read(session, key.clone(), Orientation::Vertical)?;
        let Some(bar) = bar.filter(|bar| bar.value != wanted && last != Some(bar.value)) else {
            break;
        };
        last = Some(bar.value);
        _ = bar.set(session, wanted)?;
    }
    Ok(())
}

fn select(session: &mut Session, element: &Element) -> Result<Delivery> {
    let Some((sheet, row, column)) = parse_cell_key(&element.handle.key) else {
        return Ok(Delivery::Refused);
    };
    go_to(session, &sheet, row, column)
}

fn select_cells(session: &mut Session, sheet: &Key, span: &Span) -> Result<Delivery> {
    let selection = Selection::of(session, sheet)?;
    let block = Block::of_span(span, selection.size);
    let (row, column) = block.first();
    match go_to(session, sheet, row, column)? {
        Delivery::Accepted => {
            let name_box = FormulaBar::of(session, sheet)?.map(|bar| bar.name_box);
            selection.select(session, &block, name_box.as_ref())
        }
        Delivery::Refused => Ok(Delivery::Refused),
    }
}

/// Whether a cell is the current one. Two checks are needed: the name box may show a range's name
/// in place of the cell's, and a cell reports the focus only while its window has it.
fn is_current(session: &mut Session, sheet: &Key, row: usize, column: usize) -> Result<bool> {
    if let Some(bar) = FormulaBar::of(session, sheet)?
        && bar.name_box.text(session)? == cell_name(row, column)
    {
        return Ok(true);
    }
    let object = cell_object(session, sheet, row, column)?;
    has_state(session, &object, State::Focused)
}

fn plain_number(text: &str) -> Option<f64> {
    let is_plain =
        text.len() <= 15 && text.bytes().all(|byte| byte.is_ascii_digit() || b".-".contains(&byte));
    text.parse().ok().filter(|_| is_plain)
}

/// Writes `text` into a cell if it is a plain number. Anything else needs an editor, and is
/// refused.
fn write(session: &mut Session, cell: &Element, text: &str) -> Result<Delivery> {
    let Some((sheet, row, column)) = parse_cell_key(&cell.handle.key) else {
        return Ok(Delivery::Refused);
    };
    require_not_editing(session, &sheet)?;
    let object = cell_object(session, &sheet, row, column)?;
    if !has_state(session, &object, State::Editable)? {
        return Err(Error::new(Code::ReadOnly, format!("{} is protected", cell_name(row, column))));
    }
    plain_number(text)
        .map_or(Ok(Delivery::Refused), |number| session.command(Call::set_number(&object, number)))
}

/// Like [`select`], but is refused unless keys will go to exactly that cell.
fn focus(session: &mut Session, cell: &Element) -> Result<Delivery> {
    let Some((sheet, row, column)) = parse_cell_key(&cell.handle.key) else {
        return Ok(Delivery::Refused);
    };
    // The name box would go on to the next cell that shows, and no scrolling can reach this one.
    let delivery = if cell.is(States::HIDDEN) {
        require_not_editing(session, &sheet)?;
        let object = cell_object(session, &sheet, row, column)?;
        make_current(session, &sheet, &object)?
    } else {
        go_to(session, &sheet, row, column)?
    };
    Ok(if is_current(session, &sheet, row, column)? { delivery } else { Delivery::Refused })
}

/// What the formula bar or the cell's own editor shows, if `cell` is the current one.
pub(super) fn entry(session: &mut Session, cell: &Element) -> Result<Option<String>> {
    let Some((sheet, row, column)) =
        parse_cell_key(&cell.handle.key).filter(|_| cell.role == Role::Cell)
    else {
        return Ok(None);
    };
    let editor = match FormulaBar::of(session, &sheet)? {
        Some(bar) => Some(bar.input),
        None => editor(session, &sheet)?,
    };
    match editor {
        Some(editor) if is_current(session, &sheet, row, column)? => {
            Ok(Some(lines_of(session, &editor)?.join("\n")))
        }
        _ => Ok(None),
    }
}

pub(super) fn perform_on_sheet(
    session: &mut Session,
    element: &Element,
    action: &Action,
) -> Result<Delivery> {
    let key = &element.handle.key;
    match action {
        Action::ShowRow(row) => go_to(session, key, *row, 0),
        Action::SelectCells(span) if element.role == Role::Table => {
            select_cells(session, key, span)
        }
        Action::Focus if element.role == Role::Table => {
            // The view passes the focus to the pane that has the current cell.
            let view = ancestor(session, key, 2)?.unwrap_or_default();
            session.command(Call::on(&view, COMPONENT, "GrabFocus"))
        }
        Action::SetText(text) if element.role == Role::Cell => write(session, element, text),
        Action::Focus => focus(session, element),
        Action::Activate | Action::Select | Action::Reveal => select(session, element),
        _ => Ok(Delivery::Refused),
    }
}
