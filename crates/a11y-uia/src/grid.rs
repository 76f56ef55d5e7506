//! A large table, of which only the rows in view and those asked for are read.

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
use crate::table::row_of;
use crate::walk::{Spot, Walk};

const MAX_ROWS_READ_WHOLE: usize = 200;
const SCREENFUL: usize = 60;
const MAX_COLUMNS: usize = 50;
const MAX_ASKED: usize = 1000;

pub(crate) fn is_large(table: &Node) -> bool {
    table.count(P::GridRowCount) > MAX_ROWS_READ_WHOLE
}

fn rows_in_view(table: &Node, rows: usize) -> Range<usize> {
    if !table.is(P::ScrollVerticallyScrollable) {
        return 0..SCREENFUL;
    }
    let share = |property| table.number(property).clamp(0.0, 100.0) / 100.0;
    let shown = rows as f64 * share(P::ScrollVerticalViewSize);
    let first = ((rows as f64 - shown) * share(P::ScrollVerticalScrollPercent)).round() as usize;
    first..first + (shown.ceil() as usize).clamp(1, MAX_ROWS_READ_WHOLE)
}

/// WPF scrolls to each cell that it is asked for.
fn scroll_back(session: &Session, table: &Node) -> Result<()> {
    if !table.is_of(&["WPF"]) || !table.is(P::ScrollVerticallyScrollable) {
        return Ok(());
    }
    let [across, down] = [P::ScrollHorizontalScrollPercent, P::ScrollVerticalScrollPercent]
        .map(|way| table.number(way));
    session.call(|| table.0.get_pattern::<UIScrollPattern>()?.set_scroll_percent(across, down))
}

pub(crate) fn read(
    walk: &mut Walk,
    table: &Node,
    mut element: Element,
    spot: &Spot,
) -> Result<Branch> {
    let session = walk.session;
    let size =
        Size { rows: table.count(P::GridRowCount), columns: table.count(P::GridColumnCount) };
    let asked = walk.extra.items.iter().filter(|items| items.of == element.handle);
    let shown =
        if asked.clone().any(|items| items.alone) { 0..0 } else { rows_in_view(table, size.rows) };
    let asked_columns = asked.clone().find_map(|items| items.columns.clone());
    let others = asked.flat_map(|items| items.rows.clone().take(MAX_ASKED));
    let others: BTreeSet<_> = others.filter(|row| !shown.contains(row)).collect();
    let is_wide = size.columns > MAX_COLUMNS;
    element.unread = (is_wide && asked_columns.is_none()).then_some(Unread::TooLarge);
    let first = asked_columns.filter(|_| is_wide).map_or(0, |asked| asked.start);
    let columns = first..size.columns.min(first + MAX_COLUMNS);
    (element.role, element.size) = (Role::Table, Some(size));

    let grid: UIGridPattern = session.call(|| table.0.get_pattern())?;
    let cell = |row: usize, column: usize| {
        session.call(|| {
            let cell = optional(grid.get_item(row as i32, column as i32))?;
            // One that is out of view may be a placeholder, which answers nothing else.
            let placeholder = cell
                .as_ref()
                .filter(|_| !shown.contains(&row))
                .and_then(|cell| cell.get_pattern::<UIVirtualizedItemPattern>().ok());
            placeholder.map(|placeholder| placeholder.realize()).transpose().map(|_| cell)
        })
    };
    let cells = |walk: &mut Walk,
                 row: usize,
                 parts: Vec<(usize, UIElement)>|
     -> Result<Vec<Branch>> {
        let mut read = Vec::new();
        for (column, part) in parts {
            let mut spot =
                spot.inside(table, &element, row.wrapping_mul(size.columns).wrapping_add(column));
            spot.setting.parent = Some(Role::Row);
            if let Some(mut cell) = walk.read_whole(&part.into(), &spot)? {
                cell.element.column = Some(column);
                read.push(cell);
            }
        }
        Ok(read)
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
        let headers = cells(walk, size.rows, headers.collect())?;
        children.extend((!headers.is_empty()).then(|| row_of(&element.handle, None, headers)));
    }
    let (walker, mut has_rows) =
        (session.call(|| session.automation.get_control_view_walker())?, None);
    // Those in view come last, so that their bounds are true when it has been scrolled back.
    for row in others.into_iter().chain(shown.clone()).filter(|&row| row < size.rows) {
        if row == shown.start {
            scroll_back(session, table)?;
        }
        let Some(leader) = cell(row, columns.start)? else { continue };
        let parent = |depth| {
            session
                .call(|| walker.get_parent_build_cache(&leader, &session.request(depth)?))
                .map(Node::from)
        };
        // The parent may be the table itself, whose subtree must not be asked for.
        if has_rows.is_none() {
            let parent = parent(Depth::Element)?;
            has_rows = Some(
                !is_wide
                    && !parent.is(P::IsGridPatternAvailable)
                    && parent.kind() != uiautomation::types::ControlType::Group,
            );
        }
        let read = if has_rows == Some(true) {
            walk.take_whole(&parent(Depth::Subtree)?, &spot.inside(table, &element, row))?
        } else {
            let mut parts = vec![(columns.start, leader)];
            for column in columns.clone().skip(1) {
                parts.extend(cell(row, column)?.map(|cell| (column, cell)));
            }
            Some(row_of(&element.handle, Some(row), cells(walk, row, parts)?))
        };
        children.extend(read.map(|mut read| {
            read.element.position = Some(row);
            read
        }));
    }
    scroll_back(session, table)?;
    children.sort_by_key(|row| row.element.position);
    Ok(Branch { element, children })
}
