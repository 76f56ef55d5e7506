//! Reads cells back after they have been written, and reports them.

use a11y_core::backend::{Action, CellFacts};
use a11y_core::diff::Change;
use a11y_core::keys::Key;
use a11y_core::outline::{self, NoRefs, Outline, is_inline_row};
use a11y_core::range::Span;
use a11y_core::text::{pluralize, quote_short};
use a11y_core::{Code, Element, Error, Fields, Result, States, Traits, View};

use crate::actions::cells::block::CellValue;
use crate::actions::cells::meaning::meanings;
use crate::input::foreground::{Raise, bring_forward};
use crate::input::keys::press_key;
use crate::input::ladder::send_native;
use crate::input::operation::Operation;
use crate::report::action::{Finding, Performed};
use crate::report::note::Note;
use crate::runtime::call::Call;
use crate::snapshot::changes::CHANGES_BUDGET;
use crate::snapshot::model::Node;
use crate::snapshot::probe::probe_where_needed;
use crate::snapshot::reader::Reader;
use crate::snapshot::rows::read_span;
use crate::verify::postcondition::Postcondition;
use crate::verify::same_value::Date;

const MAX_LISTED_MISMATCHES: usize = 10;

pub(crate) fn read_cells(reader: &Reader, table: &Element, span: &Span) -> Result<View> {
    let mut view = read_span(reader, table, span)?;
    view.tree.load(
        view.tree.ids(),
        Fields::FORMULA | Fields::STORED_NUMBER | Fields::VALUE,
        &reader.call,
    )?;
    Ok(view)
}

/// The whole formula of a sheet's cell, where a probe could not read it. None if the app does not say.
fn read_entry(
    op: &mut Operation,
    table: &Element,
    cell: &Element,
    row: usize,
) -> Result<Option<String>> {
    // Coming from another row makes the app show the cell afresh, and not as its editor was left.
    let other_row = Action::ShowRow(if row == 0 { 1 } else { row - 1 });
    if !(send_native(op, table, &other_row)? && send_native(op, cell, &Action::Select)?) {
        return Ok(None);
    }
    let read = |op: &mut Operation| Ok(op.details(cell)?.entry);
    if let Some(entry) = read(op)? {
        return Ok(Some(entry));
    }
    // With no formula bar, the editor is opened and then cancelled.
    let window = bring_forward(op, Raise::IfUnfocused)?;
    press_key(op, window, Key::Function(2))?;
    let entry = op.poll(read);
    press_key(op, window, Key::Escape)?;
    entry
}

/// The lines of the rows that were written.
fn row_lines(call: &Call, view: &mut View, span: &Span) -> Result<Vec<String>> {
    let options = outline::Options {
        budget: CHANGES_BUDGET,
        items: Some(span.rows.clone()),
        columns: span.columns.clone(),
        ..outline::Options::default()
    };
    let listed: Vec<_> =
        Outline::new(view, &[0], &options, call)?.elements(&view.tree).map(|(_, id)| id).collect();
    probe_where_needed(call, &mut view.tree, listed, CellFacts::SHOWN)?;
    let outline = Outline::new(view, &[0], &options, call)?;
    let lines = outline.entries.iter().zip(outline.lines(&view.tree, &mut NoRefs));
    let is_row = |entry: &outline::Entry| matches!(*entry, outline::Entry::Element(id) if is_inline_row(&view.tree, id));
    Ok(lines.filter(|((_, entry), _)| is_row(entry)).map(|(_, line)| line).collect())
}

/// A sheet reads a date in the order of the app's language, which may not be that of the cell's format.
fn swapped_dates(call: &Call, view: &mut View, values: &[CellValue]) -> Result<Vec<String>> {
    let dates: Vec<_> = values
        .iter()
        .filter_map(|value| {
            Some((value, Date::uncertain_order(value.text)?, value.find(&view.tree, 0)?))
        })
        .collect();
    probe_where_needed(call, &mut view.tree, dates.iter().map(|date| date.2), CellFacts::SHOWN)?;
    let swapped = dates.into_iter().filter_map(|(value, [first, second], id)| {
        let shown = view.tree[id].shown_name();
        (Date::uncertain_order(shown) == Some([second, first])).then(|| {
            format!(
                "{}: day and month show swapped, as {}; give the date as YYYY-MM-DD",
                value.name(),
                quote_short(shown)
            )
        })
    });
    Ok(swapped.collect())
}

/// A sheet keeps a formula that it cannot parse, and may save it as another.
fn misunderstood_formulas(
    call: &Call,
    view: &mut View,
    values: &[CellValue],
) -> Result<Vec<String>> {
    let formulas = values.iter().filter(|value| value.is_formula());
    let mut failing: Vec<_> =
        formulas.filter_map(|value| Some((value, value.find(&view.tree, 0)?))).collect();
    failing.retain(|&(_, id)| view.tree[id].has(Traits::UNREAD_RESULT));
    probe_where_needed(call, &mut view.tree, failing.iter().map(|cell| cell.1), CellFacts::SHOWN)?;
    failing.retain(|&(_, id)| view.tree[id].is(States::INVALID));
    let describe = |(value, _): (&CellValue, _)| {
        format!(
            "{}: the app does not know a name in it; another sheet's cell is written as $Sheet.A1",
            value.name()
        )
    };
    Ok(failing.into_iter().map(describe).collect())
}

pub(crate) fn read_back(
    op: &mut Operation,
    span: &Span,
    values: &[CellValue],
) -> Result<Postcondition> {
    let mut view = read_cells(&op.reader, op.element(), span)?;
    let all = view.tree.ids();
    probe_where_needed(op.call(), &mut view.tree, all, CellFacts::WHOLE_FORMULA)?;
    let (mut mismatches, mut kept_as_text) = (Vec::new(), Vec::new());
    for &value in values {
        let tree = &view.tree;
        let id = value.find(tree, 0).ok_or_else(|| op.stale_error())?;
        let cell = &tree[id];
        if value.is_shown_by(tree, id) {
            let is_text = cell.number == Some(0.0) && !value.is_stored_as_number(cell);
            kept_as_text
                .extend((is_text && !meanings(value.text).is_empty()).then(|| value.name()));
            continue;
        }
        let entry = match &*cell.formula {
            "" => tree.text_of(id),
            start if cell.has_cut_formula() => {
                read_entry(op, &tree[0], cell, value.row)?.unwrap_or_else(|| start.to_owned())
            }
            whole => whole.to_owned(),
        };
        let is_formula_taken_as_text =
            cell.has(Traits::SHEET) && value.is_formula() && cell.formula.is_empty();
        if !value.matches_entry(cell, &entry) || is_formula_taken_as_text {
            let (wanted, entry) = (quote_short(value.text), quote_short(&entry));
            mismatches.push(format!("{}: wanted {wanted}, but read back {entry}", value.name()));
        }
    }
    let rows = row_lines(op.call(), &mut view, span)?;
    mismatches.extend(misunderstood_formulas(op.call(), &mut view, values)?);
    mismatches.extend(swapped_dates(op.call(), &mut view, values)?);
    if !mismatches.is_empty() {
        let (wrong, total) = (mismatches.len(), pluralize(values.len(), "cell"));
        return Err(Error::new(
            Code::Mismatch,
            format!("wrote {span}, but {wrong} of {total} read back otherwise"),
        )
        .with_details(mismatches.into_iter().take(MAX_LISTED_MISMATCHES))
        .with_details(rows)
        .with_hint("check what the app kept; in a sheet, a leading ' keeps a value as text"));
    }
    if op.devices.clipboard.is_some() {
        op.note(Note::PastedCells);
    }
    if !kept_as_text.is_empty() {
        op.note(Note::KeptAsText(kept_as_text));
    }
    let formulas =
        values.iter().filter(|value| value.is_formula() && op.element().has(Traits::SHEET)).count();
    let performed = Performed::SetCells { table: op.label(), span: span.clone(), formulas };
    let (table, written_rows) = (op.element().handle.clone(), span.rows.clone());
    // A change in another row that was there before, such as a total, is still reported.
    let is_own_change = move |change: &Change, node: Node| {
        let is_other_row = matches!(change, Change::Modified { .. })
            && node.position.is_some_and(|row| !written_rows.contains(&row));
        node.handle == table
            || (node.parent().is_some_and(|parent| parent.handle == table) && !is_other_row)
    };
    Ok(Postcondition::verified(performed)
        .with_findings(rows.into_iter().map(Finding::OutlineLine).collect())
        .ignoring(is_own_change))
}
