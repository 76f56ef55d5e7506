//! Reading a large table. Only the visible rows and the requested rows are read.

use std::collections::BTreeSet;
use std::ops::Range;

use a11y_core::{Branch, Element, Result, Role, Size, Unread};
use uiautomation::UIElement;
use uiautomation::patterns::{
    UIGridPattern, UIScrollPattern, UITablePattern, UIVirtualizedItemPattern,
};
use uiautomation::types::UIProperty as P;

use crate::com::optional;
use crate::node::Node;
use crate::session::{Depth, Session};
use crate::table::synthetic_row;
use crate::walk::{Placement, Walk};

const MAX_SMALL_TABLE_ROWS: usize = 200;
const DEFAULT_VISIBLE_ROWS: usize = 60;
const MAX_COLUMNS: usize = 50;
const MAX_REQUESTED_ROWS: usize = 1000;

pub(crate) fn is_large(table: &Node) -> bool {
    table.count(P::GridRowCount) > MAX_SMALL_TABLE_ROWS
}

fn rows_in_view(table: &Node, rows: usize) -> Range<usize> {
    if !table.is(P::ScrollVerticallyScrollable) {
        return 0..DEFAULT_VISIBLE_ROWS;
    }
    let fraction = |property| table.number(property).clamp(0.0, 100.0) / 100.0;
    let visible = rows as f64 * fraction(P::ScrollVerticalViewSize);
    let first =
        ((rows as f64 - visible) * fraction(P::ScrollVerticalScrollPercent)).round() as usize;
    first..first + (visible.ceil() as usize).clamp(1, MAX_SMALL_TABLE_ROWS)
}

/// Restores the table's scroll position, because WPF scrolls to each cell that is requested.
fn restore_scroll(session: &Session, table: &Node) -> Result<()> {
    if !table.has_framework(&["WPF"]) || !table.is(P::ScrollVerticallyScrollable) {
        return Ok(());
    }
    let [horizontal, vertical] = [P::ScrollHorizontalScrollPercent, P::ScrollVerticalScrollPercent]
        .map(|axis| table.number(axis));
    session
        .call(|| table.0.get_pattern::<UIScrollPattern>()?.set_scroll_percent(horizontal, vertical))
}

pub(crate) fn read(
    walk: &mut Walk,
    table: &Node,
    mut element: Element,
    placement: &Placement,
) -> Result<Branch> {
    let session = walk.session;
    let size =
        Size { rows: table.count(P::GridRowCount), columns: table.count(P::GridColumnCount) };
    let requested = walk.options.items.iter().filter(|items| items.of == element.handle);
    let visible = if requested.clone().any(|items| items.exclusive) {
        0..0
    } else {
        rows_in_view(table, size.rows)
    };
    let requested_columns = requested.clone().find_map(|items| items.columns.clone());
    let other_rows = requested.flat_map(|items| items.rows.clone().take(MAX_REQUESTED_ROWS));
    let other_rows: BTreeSet<_> = other_rows.filter(|row| !visible.contains(row)).collect();
    let is_wide = size.columns > MAX_COLUMNS;
    element.unread = (is_wide && requested_columns.is_none()).then_some(Unread::TooLarge);
    let first = requested_columns.filter(|_| is_wide).map_or(0, |requested| requested.start);
    let columns = first..size.columns.min(first + MAX_COLUMNS);
    element.role = Role::Table;
    element.size = Some(size);

    let grid: UIGridPattern = session.call(|| table.0.get_pattern())?;
    let cell = |row: usize, column: usize| {
        session.call(|| {
            let cell = optional(grid.get_item(row as i32, column as i32))?;
            // A cell that is out of view may be a placeholder, which answers nothing until it is
            // realized.
            let placeholder = cell
                .as_ref()
                .filter(|_| !visible.contains(&row))
                .and_then(|cell| cell.get_pattern::<UIVirtualizedItemPattern>().ok());
            if let Some(placeholder) = placeholder {
                placeholder.realize()?;
            }
            Ok(cell)
        })
    };
    let read_cells =
        |walk: &mut Walk, row: usize, parts: Vec<(usize, UIElement)>| -> Result<Vec<Branch>> {
            let mut branches = Vec::new();
            for (column, part) in parts {
                let mut placement = placement.for_child(
                    table,
                    &element,
                    row.wrapping_mul(size.columns).wrapping_add(column),
                );
                placement.context.parent = Some(Role::Row);
                if let Some(mut cell) = walk.read_subtree(&part.into(), &placement)? {
                    cell.element.column = Some(column);
                    branches.push(cell);
                }
            }
            Ok(branches)
        };
    let mut children = Vec::new();
    if table.is(P::IsTablePatternAvailable) {
        let headers = session
            .call(|| optional(table.0.get_pattern::<UITablePattern>()?.get_column_headers()))?;
        let headers = headers
            .into_iter()
            .flatten()
            .enumerate()
            .filter(|(column, _)| columns.contains(column));
        let headers = read_cells(walk, size.rows, headers.collect())?;
        children
            .extend((!headers.is_empty()).then(|| synthetic_row(&element.handle, None, headers)));
    }
    let walker = session.call(|| session.automation.get_control_view_walker())?;
    let mut has_row_elements = None;
    // The visible rows are read last, after the scroll position is restored, so that their bounds
    // are correct.
    for row in other_rows.into_iter().chain(visible.clone()).filter(|&row| row < size.rows) {
        if row == visible.start {
            restore_scroll(session, table)?;
        }
        let Some(first_cell) = cell(row, columns.start)? else { continue };
        let parent = |depth| {
            session
                .call(|| walker.get_parent_build_cache(&first_cell, &session.cache_request(depth)?))
                .map(Node::from)
        };
        // The parent may be the table itself, whose subtree is too large to request.
        if has_row_elements.is_none() {
            let parent = parent(Depth::Element)?;
            has_row_elements = Some(
                !is_wide
                    && !parent.is(P::IsGridPatternAvailable)
                    && parent.control_type() != uiautomation::types::ControlType::Group,
            );
        }
        let branch = if has_row_elements == Some(true) {
            walk.build_with_values(
                &parent(Depth::Subtree)?,
                &placement.for_child(table, &element, row),
            )?
        } else {
            let mut parts = vec![(columns.start, first_cell)];
            for column in columns.clone().skip(1) {
                parts.extend(cell(row, column)?.map(|cell| (column, cell)));
            }
            Some(synthetic_row(&element.handle, Some(row), read_cells(walk, row, parts)?))
        };
        if let Some(mut branch) = branch {
            branch.element.position = Some(row);
            children.push(branch);
        }
    }
    restore_scroll(session, table)?;
    children.sort_by_key(|row| row.element.position);
    Ok(Branch { element, children })
}
