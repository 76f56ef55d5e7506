//! Reads the formulas that the tree has only the start of.

use std::time::{Duration, Instant};

use a11y_core::backend::Delivery;
use a11y_core::range::cell_name;
use a11y_core::{Element, Result};
use atspi::Role as Native;

use crate::action::perform::do_action;
use crate::protocol::call::{Arguments, Call, get_text};
use crate::protocol::constants::{ACCESSIBLE, ACTION, COMPONENT};
use crate::protocol::key::{Key, address};
use crate::session::context::Session;
use crate::toolkit::office::cells::position_of;
use crate::toolkit::office::export::Export;
use crate::toolkit::office::formula_bar::FormulaBar;
use crate::toolkit::office::parts::{lines_of, shown_under, window_of};
use crate::toolkit::office::selection::{Block, in_blocks};
use crate::toolkit::office::whole_sheet::WholeSheet;

/// The shortcut of View > Show Formulas, whose name depends on the language.
const SHOW_FORMULAS: &str = ";<Primary>grave";
const CELLS_PER_EXCHANGE: usize = 50;
const TOGGLE_TIMEOUT: Duration = Duration::from_secs(1);

/// What an export has in place of the name of a sheet before this one, and of one after it.
const LOST_NAMES: [&str; 2] = ["''", "#REF!"];
/// Any of these may stand for something that the export has left behind.
const LOST_IN_EXPORT: [&str; 4] = ["''.", "''!", "#REF!", "#NAME?"];

/// Stores `text` as the cell's formula if it starts as that is known to.
fn complete(cell: &mut Element, text: &str) {
    if cell.formula.strip_suffix('…').is_some_and(|start| text.starts_with(start)) {
        cell.formula = text.to_owned();
    }
}

/// The length of the sheet's name that `reference` starts with.
fn name_length(reference: &str) -> Option<usize> {
    let mut is_quoted = false;
    reference.find(|c| {
        is_quoted ^= c == '\'';
        !is_quoted && matches!(c, '.' | '!')
    })
}

/// Continues `start` from an exported formula, as far as that has lost nothing.
fn continued(start: &str, mut exported: &str) -> Option<String> {
    let mut known = start;
    while let Some(next) = known.chars().next() {
        let after_name = |lost| {
            exported
                .strip_prefix(lost)
                .filter(|rest| rest.starts_with(['.', '!']) && !known.starts_with(lost))
        };
        (known, exported) = match LOST_NAMES.into_iter().find_map(after_name) {
            Some(rest) => (&known[name_length(known)?..], rest),
            None => (&known[next.len_utf8()..], exported.strip_prefix(next)?),
        };
    }
    Some(match LOST_IN_EXPORT.iter().filter_map(|lost| exported.find(lost)).min() {
        Some(end) => format!("{start}{}…", &exported[..end]),
        None => format!("{start}{exported}"),
    })
}

pub(super) fn complete_from_export(cell: &mut Element, text: &str) {
    if let Some(formula) = cell.formula.strip_suffix('…').and_then(|start| continued(start, text))
    {
        cell.formula = formula;
    }
}

/// Makes each cell the current one, which the bar then shows. No cells may be selected. Calc repaints
/// between two exchanges, so each is about many cells.
pub(super) fn read_from_bar(
    session: &mut Session,
    bar: &FormulaBar,
    cells: &mut [&mut Element],
) -> Result<()> {
    let until = session.deadline.within(session.deadline.remaining() / 2);
    let focus = |cell: &Element| Call::on(address(cell), COMPONENT, "GrabFocus");
    for cells in cells.chunks_mut(CELLS_PER_EXCHANGE).take_while(|_| !until.is_expired()) {
        let lines = session.query_one(Call::on(&bar.input, ACCESSIBLE, "GetChildren"))?.keys();
        let first_line = lines.into_iter().next().unwrap_or_default();
        let calls = |cell: &&mut Element| {
            [
                focus(cell),
                bar.name_box.get_text(),
                Call::get(&bar.input, ACCESSIBLE, "ChildCount"),
                get_text(&first_line, 0, -1),
            ]
        };
        let replies = session.query_all(&cells.iter().flat_map(calls).collect::<Vec<_>>())?;
        for (cell, replies) in cells.iter_mut().zip(replies.chunks(4)) {
            let (row, column) = position_of(cell);
            if replies[1].get() != Some(cell_name(row, column)) {
                continue;
            }
            if replies[2].count() == Some(1) {
                complete(cell, &replies[3].get::<String>().unwrap_or_default());
            }
            if cell.has_cut_formula() {
                session.query_one(focus(cell))?;
                complete(cell, &lines_of(session, &bar.input)?.join("\n"));
            }
        }
    }
    Ok(())
}

/// A window, and its menu entry that shows formulas.
#[derive(Default)]
struct ToggleCache(Option<(Key, Option<Key>)>);

fn find_toggle(session: &mut Session, sheet: &Key) -> Result<Option<Key>> {
    let window = window_of(session, sheet)?;
    if let ToggleCache(Some((cached, toggle))) = session.app.caches.get()
        && *cached == window
    {
        return Ok(toggle.clone());
    }
    let is_outside_pane = |role| !matches!(role, Native::RootPane | Native::Menu);
    let menus = shown_under(session, vec![window.clone()], is_outside_pane)?;
    let menus = menus.iter().filter(|part| part.2 == Native::Menu);
    let lists = session.query_each(menus, |menu| Call::on(&menu.0, ACCESSIBLE, "GetChildren"))?;
    let entries: Vec<_> = lists.iter().flat_map(|list| list.keys()).collect();
    let shortcuts = session.query_each(&entries, |entry| {
        Call::on(entry, ACTION, "GetKeyBinding").with(Arguments::Index(0))
    })?;
    let toggle = shortcuts
        .iter()
        .position(|reply| reply.get::<String>().is_some_and(|keys| keys.ends_with(SHOW_FORMULAS)));
    let toggle = toggle.map(|index| entries[index].clone());
    *session.app.caches.get() = ToggleCache(Some((window, toggle.clone())));
    Ok(toggle)
}

/// Returns whether what is exported of `cell` has changed. The entry's command
/// runs a moment after its action.
fn toggle_view(session: &mut Session, export: &Export, toggle: &Key, cell: &Block) -> Result<bool> {
    let read = |session: &mut Session| WholeSheet::default().texts_of_any(session, export, cell);
    let before = read(session)?;
    if do_action(session, toggle, &["click"])? == Delivery::Refused {
        return Ok(false);
    }
    let until = session.deadline.within(TOGGLE_TIMEOUT);
    while !until.is_expired() {
        if read(session)? != before {
            return Ok(true);
        }
    }
    Ok(false)
}

fn read_exported(session: &mut Session, export: &Export, cells: &mut [&mut Element]) -> Result<()> {
    let mut whole = WholeSheet::default();
    for (block, cells) in in_blocks(cells) {
        let texts = whole.texts_of_any(session, export, &block)?;
        for cell in cells {
            let (row, column) = position_of(cell);
            match &texts {
                Some(texts) => complete_from_export(
                    cell,
                    &texts[row - block.rows.start][column - block.columns.start],
                ),
                None => {
                    let alone = export.texts(session, &Block::of_cell((row, column)))?;
                    alone.iter().for_each(|texts| complete_from_export(cell, &texts[0][0]));
                }
            }
        }
    }
    Ok(())
}

/// Has the sheet show formulas in place of their results for a moment. In 25.2, but not in 7.4,
/// that is also what it exports.
pub(super) fn read_from_view(
    session: &mut Session,
    export: &Export,
    cells: &mut [&mut Element],
) -> Result<()> {
    let (Some(first), Some(toggle)) = (cells.first(), find_toggle(session, export.sheet())?) else {
        return Ok(());
    };
    let (first, started) = (Block::of_cell(position_of(first)), Instant::now());
    // A cancel must not come between deciding to toggle and knowing that it was done.
    let shows_formulas = session.with_cleanup_deadline(Duration::ZERO, |session| {
        toggle_view(session, export, &toggle, &first)
    })?;
    let read = if shows_formulas { read_exported(session, export, cells) } else { Ok(()) };
    session.with_cleanup_deadline(started.elapsed(), |session| {
        toggle_view(session, export, &toggle, &first)
    })?;
    read
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sheet_name_that_the_export_lacks_is_restored_or_ends_the_formula() {
        for (start, exported, formula) in [
            ("=SUM(A1", "=SUM(A1:A9)", Some("=SUM(A1:A9)")),
            ("=SUM($Orders.D3", "=SUM($''.D3:D9)", Some("=SUM($Orders.D3:D9)")),
            ("=SUM($Next.D3", "=SUM($#REF!.D3:D9)", Some("=SUM($Next.D3:D9)")),
            ("=$'v1.2'.A1+SUM(Q!D3", "=$''.A1+SUM(''!D3:D9)", Some("=$'v1.2'.A1+SUM(Q!D3:D9)")),
            ("=SUM(A1", "=SUM(A1:A9)+$''.B2", Some("=SUM(A1:A9)+$…")),
            ("=SUM(A1", "12", None),
        ] {
            assert_eq!(continued(start, exported).as_deref(), formula);
        }
    }
}
