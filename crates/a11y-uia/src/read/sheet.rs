//! Reads a sheet of Excel. Its grid has only the cells in view, and numbers them from the corner of
//! the view, so a cell's place is taken from its address.

use std::collections::{BTreeMap, BTreeSet};

use a11y_core::range::{column_name, parse_cell};
use a11y_core::{Branch, Element, Result, Role, States, Unread};

use crate::client::Depth;
use crate::node::Node;
use crate::property::{ControlType, Property as P};
use crate::read::synthetic;
use crate::read::translate::{SHEET_CELL_CLASS, is_decoration};
use crate::read::walk::{MAX_NODES, Placement, Walk};

const COLUMN_HEADER_CLASS: &str = "XLGridColumnHeader";
const ROW_HEADER_CLASS: &str = "XLGridRowHeader";
const CORNER_CLASS: &str = "XLSelectAllHeader";

/// The row and the column of a cell. Some versions write `B4` as `"B" 4`, and a workbook may use
/// the style `R4C2`, in the letters of its language.
fn address(cell: &Node) -> Option<(usize, usize)> {
    [P::AutomationId, P::Name].into_iter().find_map(|property| {
        let text = cell.text(property).replace(['"', ' '], "");
        let numbers = text.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty());
        let numbers: Option<Vec<_>> =
            numbers.map(|digits| digits.parse::<usize>().ok()?.checked_sub(1)).collect();
        match numbers?[..] {
            [row, column] => Some((row, column)),
            _ => parse_cell(&text),
        }
    })
}

pub(super) fn read(
    walk: &mut Walk,
    grid: &Node,
    table: Branch,
    placement: &Placement,
) -> Result<Branch> {
    let mut element = table.element;
    (element.role, element.unread) = (Role::Table, Some(Unread::OutOfView));
    let mut parts = Vec::new();
    for part in grid.children() {
        // A range that is formatted as a table has its cells inside it.
        if part.control_type() == ControlType::Table {
            parts.extend(walk.read_with_values(&part, Depth::Children)?.children());
        } else {
            parts.push(part);
        }
    }
    let mut rows = BTreeMap::<usize, BTreeMap<usize, Branch>>::new();
    let (mut headers, mut others) = (BTreeMap::new(), Vec::new());
    for (index, part) in parts.iter().enumerate() {
        let mut placement = placement.for_child(grid, &element, index);
        if ![SHEET_CELL_CLASS, COLUMN_HEADER_CLASS, ROW_HEADER_CLASS].contains(&part.class()) {
            if part.class() != CORNER_CLASS && !is_decoration(part, &element) {
                placement.context.parent = Some(Role::Group);
                others.extend(walk.read(part, &placement)?);
            }
            continue;
        }
        placement.context.parent = Some(Role::Row);
        let Some(mut cell) = walk.describe(part, &placement)? else { continue };
        if part.class() != SHEET_CELL_CLASS {
            headers.insert(cell.name.clone(), cell);
        } else if let Some((row, column)) = address(part) {
            cell.column = Some(column);
            rows.entry(row).or_default().insert(column, cell.into());
        }
    }

    let handle = &element.handle;
    let mut header = |name: String, role: Role, column: Option<usize>| {
        let made_up = || synthetic::leaf(handle, &format!("head{name}"), role, &name).element;
        Branch::from(Element { role, column, ..headers.remove(&name).unwrap_or_else(made_up) })
    };
    let columns: BTreeSet<_> = rows.values().flat_map(|cells| cells.keys().copied()).collect();
    if rows.len().saturating_mul(columns.len()) > MAX_NODES {
        return Ok(Element { unread: Some(Unread::TooLarge), ..element }.into());
    }
    let mut top = vec![header(String::new(), Role::RowHeader, None)];
    top.extend(
        columns.iter().map(|&column| header(column_name(column), Role::ColumnHeader, Some(column))),
    );
    let mut children = vec![synthetic::row(handle, None, top)];
    for (number, mut cells) in rows {
        let mut parts = vec![header((number + 1).to_string(), Role::RowHeader, None)];
        // A merged cell stands for several, and the cells after it must stay in their columns.
        parts.extend(columns.iter().map(|&column| {
            cells.remove(&column).unwrap_or_else(|| {
                let mut gap =
                    synthetic::leaf(handle, &format!("{number},{column}"), Role::Cell, "");
                gap.element.column = Some(column);
                gap
            })
        }));
        let mut row = synthetic::row(handle, Some(number), parts);
        row.element.position = Some(number);
        // One selected cell does not select its row.
        row.element.states -= States::SELECTABLE | States::SELECTED;
        children.push(row);
    }
    children.extend(others);
    Ok(Branch { element, children })
}
