//! `set` on a cell, or on a block of them.

use std::time::Duration;

use a11y_core::backend::{Action, Click};
use a11y_core::keys::{Chord, Key, Modifier};
use a11y_core::outline::{self, NoRefs, Outline};
use a11y_core::range::{Span, cell_name};
use a11y_core::text::{pluralize, quote_short};
use a11y_core::{Code, Element, Error, Fields, NodeId, Result, Role, States, Traits, Tree, View};

use crate::input::operation::{Operation, Verdict};
use crate::snapshot::changes::BUDGET;
use crate::snapshot::rows::can_scan;
use crate::verify::postcondition::Postcondition;
use crate::verify::same_value::same_number;

const MAX_CELLS: usize = 1000;
/// Far more than a cell takes in a slow app.
pub(crate) const PER_CELL: Duration = Duration::from_millis(600);
const MAX_LISTED: usize = 10;

/// Lines of cells that are separated by tabs, as a spreadsheet copies them.
pub(crate) fn parse_block(value: &str) -> Result<Vec<Vec<String>>> {
    let value = value.trim_start_matches('\u{feff}');
    let lines = value.strip_suffix('\n').unwrap_or(value).split('\n');
    let block: Vec<Vec<_>> =
        lines.map(|line| line.split('\t').map(str::to_owned).collect()).collect();
    if block.len().saturating_mul(width(&block)) > MAX_CELLS {
        return Err(Error::invalid(format!("at most {MAX_CELLS} cells can be set in one call")));
    }
    Ok(block)
}

fn width(block: &[Vec<String>]) -> usize {
    block.iter().map(Vec::len).max().unwrap_or(0)
}

/// The cells that `block` covers. One cell stands for the top left corner.
fn extent(block: &[Vec<String>], given: &Span) -> Result<Span> {
    let Some(columns) = &given.columns else {
        return Err(Error::invalid("range must name cells, as in B2 or A1:D20"));
    };
    let (top, left) = (given.rows.start, columns.start);
    let span = Span {
        rows: top..top.saturating_add(block.len()),
        columns: Some(left..left + width(block)),
    };
    if span != *given && (given.rows.len(), columns.len()) != (1, 1) {
        let (lines, cells) = (pluralize(block.len(), "line"), pluralize(width(block), "cell"));
        return Err(Error::invalid(format!("the value has {lines} of {cells}, which is {span} and not the range"))
            .with_hint("separate cells with tabs and rows with line breaks, or give only the first cell as range"));
    }
    Ok(span)
}

pub(crate) fn cell_at(tree: &Tree, table: NodeId, row: usize, column: usize) -> Option<NodeId> {
    let (_, row) = tree.items(table).find(|item| item.0 == row)?;
    tree.cells(row).find(|cell| cell.0 == Some(column)).map(|cell| cell.1)
}

/// A formula without what an app may change in it: case, spaces and the separator.
fn plain_formula(formula: &str) -> String {
    let outside =
        |part: &str| part.split_whitespace().collect::<String>().to_uppercase().replace(';', ",");
    let parts = formula
        .split('"')
        .enumerate()
        .map(|(nth, part)| if nth % 2 == 0 { outside(part) } else { part.to_owned() });
    parts.collect::<Vec<_>>().join("\"")
}

/// Whether a cell that would be edited as `entry` holds what was wanted.
fn is_entry(entry: &str, wanted: &str, in_sheet: bool) -> bool {
    match wanted.strip_prefix('\'').filter(|_| in_sheet) {
        _ if in_sheet && wanted.starts_with('=') => plain_formula(entry) == plain_formula(wanted),
        Some(text) => entry == text || entry == wanted,
        None => entry == wanted || same_number(entry, wanted),
    }
}

/// Whether that is certain from what the table shows.
fn shows(tree: &Tree, cell: NodeId, wanted: &str) -> bool {
    let (formula, in_sheet) = (&tree[cell].formula, tree[cell].has(Traits::SHEET));
    match in_sheet && (wanted.starts_with('=') || !formula.is_empty()) {
        true => !formula.ends_with('…') && is_entry(formula, wanted, true) && !formula.is_empty(),
        false => is_entry(&tree.text_of(cell), wanted, in_sheet),
    }
}

impl Operation<'_> {
    /// The target is a cell, or with `range` a table.
    pub(crate) fn set_cells(
        &mut self,
        block: &[Vec<String>],
        range: Option<&Span>,
    ) -> Result<Postcondition> {
        let tree = &self.snapshot.view.tree;
        let table = tree
            .ancestors(self.target)
            .find(|&id| tree[id].role == Role::Table && tree[id].size.is_some());
        let own_place = || {
            let (row, table) = (tree.parent(self.target)?, table?);
            let number = tree.items(table).find(|item| item.1 == row)?.0;
            let column = tree.cells(row).find(|cell| cell.1 == self.target)?.0?;
            Some(Span { rows: number..number + 1, columns: Some(column..column + 1) })
        };
        let given = if range.is_some() {
            range.cloned().filter(|_| table == Some(self.target))
        } else {
            own_place()
        };
        let (Some(table), Some(given)) = (table.filter(|&id| can_scan(&tree[id])), given) else {
            return Err(Error::new(
                Code::Unsupported,
                format!("{} is no table or cell that can be written to", self.brief()),
            )
            .with_hint("give range with a sheet or a table, or set a field in the cell"));
        };
        if range.is_none() && (block.len(), width(block)) != (1, 1) {
            return Err(Error::invalid(
                "the value has a tab or a line break, which would spill into other cells",
            )
            .with_hint("give the table and range to write a block"));
        }
        self.target = table;
        let span = extent(block, &given)?;
        let left = span.columns.as_ref().map_or(0, |columns| columns.start);
        let cells: Vec<_> = span
            .rows
            .clone()
            .zip(block)
            .flat_map(|(row, line)| {
                (left..).zip(line).map(move |(column, text)| (row, column, text.as_str()))
            })
            .collect();

        let before = self.read_cells(&span)?.tree;
        let mut objects = Vec::new();
        for &(row, column, _) in &cells {
            let outside = || {
                Error::invalid(format!("{} has no cell {}", self.brief(), cell_name(row, column)))
            };
            let id = cell_at(&before, 0, row, column).ok_or_else(outside)?;
            if before
                .subtree(id)
                .any(|part| before[part].role.is_control() || before[part].is(States::CHECKABLE))
            {
                let message =
                    format!("{} holds a control, and no text to write", cell_name(row, column));
                return Err(Error::new(Code::Unsupported, message)
                    .with_hint("read its row, and set the control"));
            }
            objects.push(id);
        }
        let windows = self.window_count();
        for (done, (&(row, column, text), id)) in cells.iter().zip(objects).enumerate() {
            // A sheet may show a rounded number, or one that looks like the text that is wanted.
            let may_differ = before[id].has(Traits::SHEET)
                && !text.starts_with('=')
                && text.contains(|c: char| c.is_ascii_digit());
            let written = if shows(&before, id, text) && !may_differ {
                Ok(())
            } else {
                self.write_cell(&before[id], row, column, text)
            };
            // The dialog may be the app's refusal of the value.
            let has_dialog = self.window_count() > windows;
            let done_now = done + usize::from(written.is_ok() && !has_dialog);
            let written =
                written.and_then(|()| self.check_unmoved(&before, &span, &cells[done + 1..]));
            let asks = || {
                Error::new(
                    Code::Blocked,
                    "the app has opened a dialog, and may not have taken that cell",
                )
                .with_hint("read the window, and answer it")
            };
            if has_dialog { Err(asks()) } else { written }.map_err(|error| {
                let place = if done_now > done { "after" } else { "at" };
                let message = format!(
                    "stopped {place} {}, with {} done: {}",
                    cell_name(row, column),
                    pluralize(done_now, "cell"),
                    error.message()
                );
                error.with_message(message)
            })?;
        }
        self.verify_cells(&span, &cells)
    }

    /// A table that keeps itself sorted moves a row that is written to, and others with it.
    fn check_unmoved(
        &self,
        before: &Tree,
        span: &Span,
        rest: &[(usize, usize, &str)],
    ) -> Result<()> {
        let Some(&(row, column, _)) = rest.first().filter(|_| !self.element().has(Traits::SHEET))
        else {
            return Ok(());
        };
        let now =
            self.read_cells(&Span { rows: row..row + 1, columns: span.columns.clone() })?.tree;
        let text = |tree: &Tree| cell_at(tree, 0, row, column).map(|id| tree.text_of(id));
        if text(before) == text(&now) {
            return Ok(());
        }
        Err(Error::new(Code::Stale, "the rows have moved since")
            .with_hint("read the table, and set the rest"))
    }

    /// Typed, the text would be corrected. Even pasted it is completed, unless Delete follows, and its last
    /// word is corrected, unless it is selected.
    fn paste_into_sheet(&mut self, cell: &Element, text: &str) -> Result<()> {
        let window = self.bring_forward(false)?;
        if !self.perform_on(cell, &Action::Focus)? {
            return Err(Error::new(Code::Unsupported, "the app would not go to it")
                .with_hint("click the cell, and type"));
        }
        if text.is_empty() {
            return self.press(window, &[Key::Delete.into()], Duration::ZERO);
        }
        // A space opens the editor empty, and F2 gives it the cursor keys. Shortcuts take effect late, so none
        // follows the paste, which is waited for.
        let open = [Key::Char(' '), Key::Backspace, Key::Function(2)];
        self.press(window, &open.map(Chord::from), Duration::ZERO)?;
        if !self.paste(window, text)? {
            self.press(window, &[Key::Escape.into()], Duration::ZERO)?;
            return Err(Error::new(Code::Mismatch, "the app did not take the text")
                .with_hint("read the cell"));
        }
        let select = (!text.starts_with('='))
            .then(|| Chord { modifiers: vec![Modifier::Shift], key: Key::Home });
        let keys: Vec<_> =
            [Key::Delete.into()].into_iter().chain(select).chain([Key::Enter.into()]).collect();
        self.press(window, &keys, Duration::ZERO)?;
        // This returns once the entry is in, and fails if the app has something to ask.
        self.perform_on(cell, &Action::Focus).map(drop)
    }

    fn read_cells(&self, span: &Span) -> Result<View> {
        let mut view = self.call.read_cells_of(self.element(), span)?;
        view.tree.load(view.tree.ids(), Fields::FORMULA | Fields::VALUE, &self.call)?;
        Ok(view)
    }

    fn write_cell(&mut self, cell: &Element, row: usize, column: usize, text: &str) -> Result<()> {
        if cell.has(Traits::SILENT_ACTION) {
            match self.bring_forward(true) {
                Ok(window) => return self.write_in_editor(window, (row, column), text),
                Err(error) => self.doubt = Some(self.why_ruled_out(error)?),
            }
        }
        if self.deliver_to(cell, &Action::SetText(text.to_owned()))? {
            return Ok(());
        }
        if cell.has(Traits::SHEET) {
            return self.paste_into_sheet(cell, text);
        }
        // A click on the current cell opens its editor, which takes the focus from the table.
        let (table, window) = (self.element().clone(), self.bring_forward(true)?);
        self.show_row(row)?;
        let in_look = |act: &Self| {
            cell_at(&act.snapshot.view.tree, act.target, row, column)
                .ok_or_else(|| act.stale_error())
        };
        let table_has_focus = |act: &Self| {
            Ok::<_, Error>(act.call.read_subtree(&table, false)?.tree[0].is(States::FOCUSED))
        };
        self.perform_on(&self.snapshot.view.tree[in_look(self)?].clone(), &Action::Focus)?;
        let focused = self.poll_until(|act| Ok(table_has_focus(act)?.then_some(())))?.is_some();
        self.target = in_look(self)?;
        let clicked = if focused { self.pointer(&Click::default(), None) } else { Ok(()) };
        self.retarget(&table.handle)?;
        clicked?;
        if !focused || self.poll_until(|act| Ok((!table_has_focus(act)?).then_some(())))?.is_none()
        {
            return Err(Error::new(Code::ReadOnly, "the app opened no editor for it"));
        }
        self.replace_by_keys(window, text)?;
        self.press(window, &[Key::Enter.into()], Duration::ZERO)
    }

    /// What the current cell of a sheet would be edited as. With no formula bar to show that, its editor
    /// is opened and cancelled.
    fn entry_of(&mut self, cell: &Element) -> Result<Option<String>> {
        let read =
            |act: &mut Self| Ok(act.call.accessibility().details(cell, &act.call.deadline)?.entry);
        if let Some(entry) = read(self)? {
            return Ok(Some(entry));
        }
        let window = self.bring_forward(false)?;
        self.press(window, &[Key::Function(2).into()], Duration::ZERO)?;
        let entry = self.poll_until(read);
        self.press(window, &[Key::Escape.into()], Duration::ZERO)?;
        entry
    }

    fn verify_cells(
        &mut self,
        span: &Span,
        cells: &[(usize, usize, &str)],
    ) -> Result<Postcondition> {
        let mut view = self.read_cells(span)?;
        let mut wrong = Vec::new();
        for &(row, column, wanted) in cells {
            let id = cell_at(&view.tree, 0, row, column).ok_or_else(|| self.stale_error())?;
            if shows(&view.tree, id, wanted) {
                continue;
            }
            // A format may hide what a cell holds, and only the current cell gives its whole formula.
            let cell = &view.tree[id];
            // Coming from another cell makes the app show it afresh, and not as we left its editor.
            let is_current = cell.has(Traits::SHEET)
                && self.perform_on(
                    &view.tree[0],
                    &Action::ShowRow(if row == 0 { 1 } else { row - 1 }),
                )?
                && self.perform_on(cell, &Action::Select)?;
            let entry = if is_current { self.entry_of(cell)? } else { None };
            let entry = entry.unwrap_or_else(|| view.tree.text_of(id));
            let is_formula = !wanted.starts_with('=') || !cell.formula.is_empty();
            if !is_entry(&entry, wanted, cell.has(Traits::SHEET))
                || (cell.has(Traits::SHEET) && !is_formula)
            {
                wrong.push(format!(
                    "{}: wanted {}, but read back {}",
                    cell_name(row, column),
                    quote_short(wanted),
                    quote_short(&entry)
                ));
            }
        }
        let plan = outline::Options {
            budget: BUDGET,
            items: Some(span.rows.clone()),
            columns: span.columns.clone(),
            ..outline::Options::default()
        };
        let outline = Outline::new(&mut view, &[0], &plan, &self.call)?;
        let is_row = |line: &String| line.trim_start().starts_with('|');
        let lines: Vec<_> =
            outline.lines(&view.tree, &mut NoRefs).into_iter().filter(is_row).collect();
        if !wrong.is_empty() {
            let message = format!(
                "wrote {span}, but {} of {} read back otherwise",
                wrong.len(),
                pluralize(cells.len(), "cell")
            );
            let advice = "check what the app kept; in a sheet, a leading ' keeps a value as text";
            return Err(Error::new(Code::Mismatch, message)
                .with_details(wrong.into_iter().take(MAX_LISTED))
                .with_details(lines)
                .with_hint(advice));
        }
        let formulas = cells
            .iter()
            .filter(|cell| cell.2.starts_with('=') && self.element().has(Traits::SHEET))
            .count();
        let formulas = if formulas > 0 {
            format!(", with {}", pluralize(formulas, "formula"))
        } else {
            String::new()
        };
        if self.loan.is_some() {
            self.notes.push(
                "pasted, as the app has no other sure way; the clipboard is put back".to_owned(),
            );
        }
        let (did, rows) = (format!("set {span} of {}{formulas}", self.brief()), span.rows.clone());
        let table = self.element().handle.clone();
        // What else changed in the rows that were there, such as a total, is still news.
        Ok(Postcondition::seen(Verdict::Verified, did, lines).apart_from(
            move |change, tree, id| {
                let is_row = tree.parent(id).is_some_and(|parent| tree[parent].handle == table);
                let is_other = matches!(change, a11y_core::diff::Change::Altered { .. })
                    && tree[id].position.is_some_and(|row| !rows.contains(&row));
                tree[id].handle == table || (is_row && !is_other)
            },
        ))
    }
}
