//! Probes Calc's cells for what they show. The tree has a number as it would be edited, nothing for
//! an error, and a formula only up to its first `:` or `;`.

use std::time::Instant;

use a11y_core::backend::{CellFacts, Probe};
use a11y_core::range::parse_cell;
use a11y_core::{Element, Result, Role, States, Traits};
use atspi::State;

use crate::protocol::call::Call;
use crate::protocol::constants::COMPONENT;
use crate::protocol::key::Key;
use crate::session::context::Session;
use crate::toolkit::office::cells::{cell_object, position_of};
use crate::toolkit::office::cursor::is_editing;
use crate::toolkit::office::export::Export;
use crate::toolkit::office::format::add_formats;
use crate::toolkit::office::formula_bar::FormulaBar;
use crate::toolkit::office::formulas;
use crate::toolkit::office::merges::mark_covered;
use crate::toolkit::office::panes::tables_of;
use crate::toolkit::office::parts::{has_state, window_of};
use crate::toolkit::office::selection::{Selection, in_blocks};
use crate::toolkit::office::whole_sheet::{WholeSheet, read_whole_sheet};

/// What a formula shows if Calc has not understood a name or a reference in it.
const UNKNOWN_NAME: &str = "#NAME?";

fn cells_where<'a>(
    elements: &'a mut [&mut Element],
    test: impl Fn(&Element) -> bool,
) -> Vec<&'a mut Element> {
    let all = elements.iter_mut().map(|element| &mut **element);
    all.filter(|cell| cell.role == Role::Cell && test(cell)).collect()
}

fn read_shown(
    session: &mut Session,
    export: &Export,
    elements: &mut [&mut Element],
    facts: CellFacts,
) -> Result<()> {
    let wants_format = facts.contains(CellFacts::FORMAT);
    let is_unknown =
        |cell: &Element| cell.traits.intersects(Traits::UNFORMATTED | Traits::UNREAD_RESULT);
    let mut cells = cells_where(elements, |cell| {
        (facts.intersects(CellFacts::SHOWN | CellFacts::FORMAT) && is_unknown(cell))
            || (wants_format && !cell.name.is_empty())
    });
    let until = session.deadline.within(session.deadline.remaining() / 2);
    let mut whole = WholeSheet::default();
    for (block, cells) in in_blocks(&mut cells).into_iter().take_while(|_| !until.is_expired()) {
        // Only a block's own export has formats.
        let own = if wants_format { export.texts(session, &block)? } else { None };
        let has_formats = own.is_some();
        let texts = match own {
            None if wants_format => whole.texts(session, export, &block)?,
            None => whole.texts_of_any(session, export, &block)?,
            own => own,
        };
        let Some(texts) = texts else { continue };
        for cell in cells.iter_mut().filter(|cell| is_unknown(cell)) {
            let (row, column) = position_of(cell);
            let text = &texts[row - block.rows.start][column - block.columns.start];
            // The export has spaces in place of a text's line breaks.
            let is_same = text.split_whitespace().eq(cell.name.split_whitespace());
            cell.shown = Some(if is_same { cell.name.clone() } else { text.trim().to_owned() });
            cell.states.set(
                States::INVALID,
                cell.has(Traits::UNREAD_RESULT) && text.trim() == UNKNOWN_NAME,
            );
            // The sheet may be showing formulas anyway.
            formulas::complete_from_export(cell, text);
        }
        if has_formats && let Some(html) = export.html(session)? {
            let is_exported =
                |cell: &Element| !cell.is(States::HIDDEN) && !cell.shown_name().trim().is_empty();
            add_formats(session, &mut cells_where(cells, is_exported), &html)?;
        }
    }
    Ok(())
}

/// `bar` is the formula bar, if it has named the current cell, so that this can be restored.
fn read_all(
    session: &mut Session,
    selection: &Selection,
    bar: Option<&FormulaBar>,
    elements: &mut [&mut Element],
    probe: Probe,
) -> Result<()> {
    let export = Export::open(session, selection, probe.clipboard)?;
    if let Some(export) = &export {
        for sheet in elements.iter_mut().filter(|element| element.role == Role::Table) {
            sheet.shown = read_whole_sheet(session, export)?;
        }
        read_shown(session, export, elements, probe.facts)?;
    }
    let mut cut = cells_where(elements, Element::has_cut_formula);
    match (bar, export) {
        _ if cut.is_empty() || !probe.facts.contains(CellFacts::WHOLE_FORMULA) => Ok(()),
        (Some(bar), _) => {
            selection.clear(session)?;
            formulas::read_from_bar(session, bar, &mut cut)
        }
        (None, Some(export)) => formulas::read_from_view(session, &export, &mut cut),
        (None, None) => Ok(()),
    }
}

/// Whether another part of the window has the keyboard, which a move of the cell cursor would take.
fn is_focus_elsewhere(session: &mut Session, sheet: &Key) -> Result<bool> {
    for table in tables_of(session, sheet) {
        if has_state(session, &table, State::Focused)? {
            return Ok(false);
        }
    }
    let window = window_of(session, sheet)?;
    has_state(session, &window, State::Active)
}

/// `elements` are cells of `sheet` in reading order, or the sheet itself.
pub(super) fn probe_sheet(
    session: &mut Session,
    sheet: &Key,
    elements: &mut [&mut Element],
    probe: Probe,
) -> Result<()> {
    if probe.facts == CellFacts::MERGED_INTO {
        return mark_covered(session, sheet, elements);
    }
    if is_editing(session, sheet)? {
        return Ok(());
    }
    let (selection, started) = (Selection::of(session, sheet)?, Instant::now());
    let selected = selection.read(session)?;
    let name_box = selection.name_box(session, &selected)?;
    if !selection.can_restore(&selected, name_box.as_ref()) {
        return Ok(());
    }
    let (mut current, may_move) =
        (None, name_box.is_some() && !is_focus_elsewhere(session, sheet)?);
    let mut read = |session: &mut Session| {
        // While cells are selected, the name box has their range in place of the current cell.
        selection.clear(session)?;
        if let Some(name_box) = name_box.as_ref().filter(|_| may_move) {
            current = parse_cell(&name_box.text(session)?);
        }
        let bar = FormulaBar::of(session, sheet)?;
        read_all(session, &selection, bar.as_ref().filter(|_| current.is_some()), elements, probe)
    };
    let outcome = read(session);
    session.with_cleanup_deadline(started.elapsed(), |session| {
        _ = selection.restore(session, &selected, name_box.as_ref())?;
        if let Some((row, column)) = current {
            let cell = cell_object(session, sheet, row, column)?;
            if !has_state(session, &cell, State::Focused)? {
                session.query_one(Call::on(&cell, COMPONENT, "GrabFocus"))?;
            }
        }
        Ok(())
    })?;
    outcome
}
