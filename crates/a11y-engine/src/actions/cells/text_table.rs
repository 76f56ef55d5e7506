//! `set` on a block of cells in a text document's table. The app has only the cells that are in view,
//! and their ids tell which cell each is.

use a11y_core::backend::Action;
use a11y_core::diff::Change;
use a11y_core::keys::Key;
use a11y_core::outline::{self, NoRefs, Style};
use a11y_core::range::{Span, cell_name};
use a11y_core::text::pluralize;
use a11y_core::{Code, Element, Error, NodeId, Result, Role, Traits, Tree, Unread};

use crate::actions::cells::block::{CellBlock, CellValue};
use crate::actions::paragraphs::write_paragraphs;
use crate::input::foreground::{Raise, bring_forward};
use crate::input::keys::press_key;
use crate::input::ladder::send_native;
use crate::input::operation::Operation;
use crate::report::action::{Finding, Performed};
use crate::snapshot::model::Node;
use crate::snapshot::read::{holds_focus, read_subtree};
use crate::verify::postcondition::Postcondition;

const MAX_LISTED_ROWS: usize = 20;

pub(crate) fn is_text_table(target: Node) -> bool {
    target.role == Role::Table
        && target.descendants().any(|cell| cell.role == Role::Cell && cell.has(Traits::PARAGRAPHS))
}

/// What a document has in view of one of its tables.
struct TableView<'a> {
    document: Tree,
    table_id: &'a str,
}

impl TableView<'_> {
    fn cell(&self, row: usize, column: usize) -> Option<NodeId> {
        let (tree, name) = (&self.document, cell_name(row, column));
        let is_in_table =
            |cell| tree.ancestors(cell).nth(2).is_some_and(|table| tree[table].id == self.table_id);
        tree.ids().find(|&id| tree[id].role == Role::Cell && tree[id].id == name && is_in_table(id))
    }

    fn row(&self, row: usize) -> Option<NodeId> {
        self.document.parent(self.cell(row, 0)?)
    }

    /// The table, if it has `row` outside the view.
    fn table_hiding(&self, row: usize) -> Option<&Element> {
        let mut elements = self.document.ids().map(|id| &self.document[id]);
        let table =
            elements.find(|table| table.role == Role::Table && table.id == self.table_id)?;
        let is_hidden = self.row(row).is_none_or(|id| self.document[id].unread.is_some());
        table.size.filter(|size| row < size.rows && is_hidden).map(|_| table)
    }

    fn scroll_to(&mut self, op: &mut Operation, row: usize) -> Result<()> {
        if let Some(table) = self.table_hiding(row) {
            send_native(op, table, &Action::ShowRow(row))?;
            self.reread(op)?;
        }
        Ok(())
    }

    fn reread(&mut self, op: &Operation) -> Result<()> {
        self.document = read_subtree(&op.reader, &self.document[0])?;
        Ok(())
    }
}

/// Tab in the last cell of a row goes on to the next row and scrolls to it. After the table's last
/// row, it adds one.
fn go_below(op: &mut Operation, view: &mut TableView, above: NodeId, row: usize) -> Result<()> {
    let tree = &view.document;
    let last =
        tree.children(above).last().map(|id| tree[id].clone()).ok_or_else(|| op.stale_error())?;
    let window = bring_forward(op, Raise::IfUnfocused)?;
    // After a word, Tab would autocorrect that, so the caret goes to the start. It stops after the
    // label of a list item, where Tab would indent.
    let is_in_cell = send_native(op, &last, &Action::Focus)?
        && send_native(op, &last, &Action::SelectText(0..0))?
        && op.read_text(&last, 0..0)?.selection == Some(0..0);
    if is_in_cell && op.poll_until(|op| Ok(holds_focus(&op.reader, &last)))? {
        press_key(op, window, Key::Tab)?;
        op.poll_until(|op| view.reread(op).map(|()| view.row(row).is_some()))?;
    }
    Ok(())
}

fn writable_cell(view: &TableView, value: CellValue) -> Result<Element> {
    let Some(id) = view.cell(value.row, value.column) else {
        let hint = if view.row(value.row).is_some() {
            "its row has fewer cells"
        } else {
            "add rows first"
        };
        return Err(Error::new(Code::NotFound, format!("the table has no cell {}", value.name()))
            .with_hint(hint));
    };
    let cell = &view.document[id];
    if cell.unread == Some(Unread::NotExposed) {
        let message = format!("the app does not expose the text of {}, which is new", value.name());
        return Err(Error::new(Code::Unsupported, message)
            .with_hint("show another slide, and then this one again"));
    }
    if !cell.has(Traits::PARAGRAPHS) {
        return Err(Error::new(
            Code::Unsupported,
            format!("{} holds more than text", value.name()),
        )
        .with_hint("set what is in it"));
    }
    Ok(cell.clone())
}

/// Returns the row's line afterwards.
fn write_row(
    op: &mut Operation,
    view: &mut TableView,
    values: &[CellValue],
    done: &mut usize,
) -> Result<Option<String>> {
    let row = values[0].row;
    view.scroll_to(op, row)?;
    if view.row(row).is_none()
        && let Some(above) = row.checked_sub(1)
    {
        view.scroll_to(op, above)?;
        if let Some(above) = view.row(above) {
            go_below(op, view, above, row)?;
        }
    }
    let cells =
        values.iter().map(|&value| writable_cell(view, value)).collect::<Result<Vec<_>>>()?;
    for (cell, value) in cells.iter().zip(values) {
        write_paragraphs(op, cell, value.text)?;
        *done += 1;
    }
    view.reread(op)?;
    Ok(view.row(row).map(|id| outline::line(&view.document, id, Style::default(), &mut NoRefs)))
}

pub(crate) fn set_text_table(
    op: &mut Operation,
    block: &CellBlock,
    range: &Span,
) -> Result<Postcondition> {
    let (span, values) = block.place_at(range)?;
    let table_id = op.element().id.clone();
    let document =
        op.node().closest(Role::Document).ok_or_else(|| op.stale_error())?.element().clone();
    let mut view =
        TableView { document: read_subtree(&op.reader, &document)?, table_id: &table_id };
    // What is known to be missing is refused before anything is written.
    // A row that is added to a table on a slide could not be read back.
    let can_grow = !op.node().descendants().any(|cell| cell.has(Traits::TEXT_SHAPE));
    for &value in values.iter().filter(|value| !can_grow || view.row(value.row).is_some()) {
        writable_cell(&view, value)?;
    }
    let (mut lines, mut done) = (Vec::new(), 0);
    for row in values.chunk_by(|a, b| a.row == b.row) {
        let line = write_row(op, &mut view, row, &mut done).map_err(|error| {
            let (cell, done) = (values[done.min(values.len() - 1)].name(), pluralize(done, "cell"));
            error.map_message(|why| format!("stopped at {cell}, with {done} done: {why}"))
        })?;
        lines.extend(line.map(Finding::OutlineLine));
    }
    lines.truncate(MAX_LISTED_ROWS);
    let is_in_table = move |_: &Change, node: Node| {
        node.ancestors().any(|outer| outer.role == Role::Table && outer.id == table_id)
    };
    Ok(Postcondition::verified(Performed::SetCells { table: op.label(), span, formulas: 0 })
        .with_findings(lines)
        .ignoring(is_in_table))
}
