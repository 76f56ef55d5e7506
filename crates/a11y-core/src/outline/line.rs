//! Formats one element as a line of an outline.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::RefNamer;
use crate::range::column_name;
use crate::text::{pluralize, push_cell, quote, truncate};
use crate::{Element, NodeId, Role, Size, States, Traits, Tree, Unread};

pub(super) const UNKNOWN_ROWS: &str = "unknown number of rows";
pub const UNNAMED: &str = "unnamed";
const MAX_NAME_CHARS: usize = 1000;
pub const MAX_LINE_VALUE_CHARS: usize = 400;
const MAX_CELL_CHARS: usize = 200;
/// A row with more elements than this in one cell is page layout, and is easier to read as a nested
/// block.
const MAX_CELL_ELEMENTS: usize = 8;

/// The states that a cell shows in its row's line. They are in brackets, which its text cannot have.
const CELL_STATES: States = States::ASCENDING.union(States::DESCENDING).union(States::CURRENT);

#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    pub bounds: bool,
    /// Print `= ""` for an empty value, for replies in which the emptiness is worth reporting.
    pub empty_values: bool,
    /// Cut no name, value or cell.
    pub whole_texts: bool,
    /// The first and the last column to print, counted from 0.
    pub columns: Option<(usize, usize)>,
}

impl Style {
    fn cut(self, text: &str, limit: usize) -> &str {
        if self.whole_texts { text } else { truncate(text, limit) }
    }
}

/// Whether `id` is a row that prints with all its cells on one line.
pub fn is_inline_row(tree: &Tree, id: NodeId) -> bool {
    let is_simple = |cell: NodeId| {
        let mut inside = tree.descendants(cell);
        tree[cell].role.is_cell()
            && inside.len() <= MAX_CELL_ELEMENTS
            && inside.all(|id| tree[id].role != Role::Row && !tree.is_truncated(id))
    };
    tree[id].role == Role::Row
        && tree[id].unread.is_none()
        && !tree.descendants(id).is_empty()
        && tree.children(id).all(is_simple)
}

pub fn line(tree: &Tree, id: NodeId, style: Style, namer: &mut dyn RefNamer) -> String {
    let mut out = String::new();
    if is_inline_row(tree, id) {
        push_row(&mut out, tree, id, style, namer);
    } else {
        push_element(&mut out, tree, id, style, namer);
    }
    out
}

/// Formats the role, name and ref for use in a sentence. A row has no name, so its cells are
/// printed instead.
pub fn describe(tree: &Tree, id: NodeId, namer: &mut dyn RefNamer) -> String {
    let element = &tree[id];
    if is_inline_row(tree, id) {
        return format!("row {}", line(tree, id, Style::default(), namer));
    }
    let name = match truncate(&element.name, 100) {
        "" => String::new(),
        start if start.len() < element.name.len() => format!(" {}…", quote(start)),
        whole => format!(" {}", quote(whole)),
    };
    let mut out = format!("{}{name}", element.role);
    push_reference(&mut out, &namer.reference(id));
    out
}

fn push_element(out: &mut String, tree: &Tree, id: NodeId, style: Style, namer: &mut dyn RefNamer) {
    let element = &tree[id];
    out.push_str(element.role.as_str());
    let mut push_text = |prefix: &str, text: &str, limit: usize, length: Option<usize>| {
        let start = style.cut(text, limit);
        out.push_str(prefix);
        out.push_str(&quote(start));
        if start.len() < text.len() {
            let length = length.unwrap_or_else(|| text.chars().count());
            _ = write!(out, "… ({length} characters: read {})", namer.address(id));
        }
    };
    if !element.shown_name().is_empty() {
        push_text(" ", element.shown_name(), MAX_NAME_CHARS, None);
    }
    if let Some(value) = element.value.as_ref().filter(|v| style.empty_values || !v.is_empty()) {
        push_text(" = ", value, MAX_LINE_VALUE_CHARS, element.length);
    }
    if let Some(missing) = element.missing_text() {
        _ = write!(out, " {missing}");
    }
    if element.role == Role::Table {
        let Size { rows, columns } = size_of(tree, id);
        let rows = match tree.has_unknown_count(id) {
            true => UNKNOWN_ROWS.to_owned(),
            false => pluralize(rows, "row"),
        };
        _ = write!(out, " {rows}, {}", pluralize(columns, "column"));
        match element.used {
            Some(used) if used.rows == 0 => out.push_str(", empty"),
            Some(used) => _ = write!(out, ", nothing past row {}", used.rows),
            None => {}
        }
        if may_hide_check_boxes(tree, id) {
            out.push_str(" (not read: any unchecked boxes in its empty columns)");
        }
    }
    // A field can be recognised by its value or position, but only a name says what a button does.
    if element.role.is_pressable() && element.name.is_empty() && tree.descendants(id).is_empty() {
        _ = write!(out, " {UNNAMED}");
    }
    push_states(out, element, element.states, style);
    if element.role != Role::Text {
        push_reference(out, &namer.reference(id));
    }
}

/// Whether a column reads as empty in a toolkit that does not report a box until it is checked.
fn may_hide_check_boxes(tree: &Tree, table: NodeId) -> bool {
    let mut is_blank = BTreeMap::new();
    for (column, cell) in tree.items(table).flat_map(|(_, row)| tree.cells(row)) {
        *is_blank.entry(column).or_insert(true) &= tree[cell].has(Traits::HIDES_CHECK_BOX)
            && tree[cell].name.is_empty()
            && tree.descendants(cell).is_empty();
    }
    tree[table].unread != Some(Unread::BlankCells) && is_blank.into_values().any(|blank| blank)
}

pub(super) fn size_of(tree: &Tree, table: NodeId) -> Size {
    tree[table].size.unwrap_or_else(|| {
        let width = |row| tree.cells(row).filter(|(column, _)| column.is_some()).count();
        let widest = tree.children(table).map(width).max();
        Size { rows: tree.item_count(table), columns: widest.unwrap_or(0) }
    })
}

fn push_states(out: &mut String, element: &Element, states: States, style: Style) {
    for word in states.printed() {
        out.push(' ');
        out.push_str(word);
    }
    if element.has(Traits::OMITS_DELETIONS) {
        out.push_str(" (not read: tracked deletions)");
    }
    if element.has(Traits::MAY_BE_MIXED) {
        out.push_str(" (or mixed)");
    }
    if let Some(bounds) = element.bounds.filter(|_| style.bounds) {
        _ = write!(out, " at={bounds}");
    }
}

fn push_row(out: &mut String, tree: &Tree, row: NodeId, style: Style, namer: &mut dyn RefNamer) {
    // The row's ref is allocated before the refs of the controls in it.
    let reference = (!tree.is_header_row(row)).then(|| namer.reference(row));
    out.push('|');
    let is_wanted = |column: Option<usize>| {
        column
            .zip(style.columns)
            .is_none_or(|(column, (first, last))| (first..=last).contains(&column))
    };
    let mut next_column = style.columns.map_or(0, |(first, _)| first);
    for (column, cell) in tree.cells(row).filter(|(column, _)| is_wanted(*column)) {
        // A range counts the columns that are not shown too, so a header after one says which it is.
        let is_plain_header = tree[cell].role == Role::ColumnHeader
            && !tree[cell].traits.intersects(Traits::SHEET | Traits::WEB);
        let letter = column.filter(|&column| is_plain_header && column > next_column);
        next_column += usize::from(column.is_some());
        let inside = tree.descendants(cell);
        let has_own_part = inside.is_empty() || tree[cell].missing_text().is_some();
        for part in if has_own_part { tree.subtree(cell) } else { inside } {
            out.push(' ');
            let element = &tree[part];
            if let Some(missing) = element.missing_text() {
                out.push_str(missing);
            } else if (part == cell && !element.is(States::CHECKABLE)) || element.role == Role::Text
            {
                let start = style.cut(element.shown_name(), MAX_CELL_CHARS);
                push_cell(out, start);
                if start.len() < element.shown_name().len() {
                    _ = write!(out, "… (read {})", namer.address(part));
                }
                if element.role == Role::ColumnHeader
                    && element.is(States::HIDDEN)
                    && !tree[row].is(States::HIDDEN)
                {
                    out.push_str(" (hidden)");
                }
            } else {
                push_element(out, tree, part, Style { bounds: false, ..style }, namer);
            }
        }
        if let Some(letter) = letter.map(column_name).filter(|letter| *letter != tree[cell].name) {
            _ = write!(out, " (column {letter})");
        }
        if tree[cell].merged_into.is_some() && !tree[cell].name.is_empty() {
            out.push_str(" [hidden by a merge]");
        }
        for word in (tree[cell].states & CELL_STATES).printed() {
            _ = write!(out, " [{word}]");
        }
        out.push_str(" |");
    }
    push_states(out, &tree[row], tree[row].states, style);
    push_reference(out, &reference.unwrap_or_default());
}

fn push_reference(out: &mut String, reference: &str) {
    if !reference.is_empty() {
        _ = write!(out, " [{reference}]");
    }
}
