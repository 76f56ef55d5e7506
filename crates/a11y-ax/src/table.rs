//! Tables and outlines. AppKit creates the views of each row that is queried, which is slow.

use std::collections::BTreeMap;

use a11y_core::{Branch, Element, Role, Size, States, Traits, Unread};

use crate::context::Context;
use crate::element::AxResult;
use crate::node::Node;
use crate::walk::{PendingNode, Walk};

pub(crate) const MAX_SMALL_TABLE_ROWS: usize = 60;
pub(crate) const MAX_REQUESTED_ROWS: usize = 1000;

/// Lists a table's header and rows. For a large table, only the visible and the requested rows are
/// listed.
pub(crate) fn rows(
    walk: &Walk,
    node: &Node,
    table: &mut Element,
    context: &Context,
) -> AxResult<Vec<PendingNode>> {
    let (ax, deadline) = (&node.ax, walk.deadline);
    let size =
        Size { rows: ax.count("AXRows", deadline)?, columns: ax.count("AXColumns", deadline)? };
    if size.columns > 1 {
        table.role = Role::Table;
    }
    let parts = ax.read(&["AXHeader", "AXVisibleRows", "AXShownMenuUIElement"], deadline)?;
    let mut wanted = vec![0..size.rows; 1];
    let mut rows = BTreeMap::new();
    if size.rows > MAX_SMALL_TABLE_ROWS {
        table.size = Some(size);
        let requested = walk.options.items.iter().filter(|items| items.of == table.handle);
        wanted = requested
            .clone()
            .map(|items| items.rows.start..items.rows.end.min(size.rows))
            .collect();
        let visible = parts.elements("AXVisibleRows");
        if let Some(first) =
            visible.first().filter(|_| !requested.clone().any(|items| items.exclusive))
        {
            let first = first.read(&["AXIndex"], deadline)?.number("AXIndex");
            table.unread = first.is_none().then_some(Unread::OutOfView);
            rows.extend((first.unwrap_or(0.0) as u32 as usize..).zip(visible));
        }
    }
    for part in wanted.into_iter().filter(|part| !part.is_empty()) {
        let part = part.start..part.end.min(part.start + MAX_REQUESTED_ROWS);
        rows.extend(part.clone().zip(ax.slice("AXRows", part, deadline)?.elements()));
    }
    let row_context = context.for_child(node, table.role);
    let is_numbered = table.size.is_some() && table.unread.is_none();
    let pending = |ax, position: Option<usize>| PendingNode {
        may_be_large: false,
        position: position.filter(|_| is_numbered),
        ..PendingNode::new(ax, row_context.clone())
    };
    let header = parts
        .element("AXHeader")
        .filter(|_| table.role == Role::Table)
        .map(|header| pending(header, None));
    let rows = rows.into_iter().map(|(position, row)| pending(row, Some(position)));
    let count = ax.count("AXChildren", deadline)?;
    // A table that an app has built itself may list its contents only as children.
    if size.rows == 0 && count > 0 {
        table.unread = (count > MAX_REQUESTED_ROWS).then_some(Unread::TooLarge);
        let children = ax.slice("AXChildren", 0..count.min(MAX_REQUESTED_ROWS), deadline)?;
        let children = children.elements().into_iter().map(|child| pending(child, None));
        return Ok(header.into_iter().chain(children).collect());
    }
    // A table's context menu is its last child. The other children are not requested.
    let last = ax.slice("AXChildren", count.saturating_sub(1)..count, deadline)?.elements().pop();
    let menu =
        last.filter(|last| last.read(&[], deadline).is_ok_and(|last| last.role() == "AXMenu"));
    let menu = parts.element("AXShownMenuUIElement").or(menu).map(|menu| pending(menu, None));
    Ok(header.into_iter().chain(rows).chain(menu).collect())
}

/// Removes a row's disclosure triangle, and returns its expanded or collapsed state.
fn take_disclosure_triangle(row: &mut Branch) -> Option<States> {
    let open = States::EXPANDED | States::COLLAPSED;
    match row
        .children
        .iter()
        .position(|part| part.element.role == Role::Button && part.element.is(open))
    {
        Some(index) => Some(row.children.remove(index).element.states & open),
        None => row.children.iter_mut().find_map(take_disclosure_triangle),
    }
}

/// Whether a table has rows, and nothing in them that could be shown.
fn is_blank(table: &Branch) -> bool {
    let is_header = |part: &Element| part.role == Role::ColumnHeader;
    let says_something =
        |part: &Element| !part.name.is_empty() || part.role.is_control() || part.unread.is_some();
    let mut rows = table.children.iter().filter(|row| row.find(&is_header).is_none()).peekable();
    rows.peek().is_some() && rows.all(|row| row.find(&says_something).is_none())
}

/// Fixes up header rows, outline rows, selects, and what is empty. The branch's children must be complete.
pub(crate) fn normalize(branch: &mut Branch, node: &Node) {
    let is_header = |part: &Branch| part.element.role == Role::ColumnHeader;
    if branch.element.role == Role::Group && branch.children.iter().any(is_header) {
        branch.element.role = Role::Row;
    }
    if node.role() == "AXRow" && !branch.element.has(Traits::WEB) {
        // Every row of an outline reports whether it is expanded, even if it cannot expand.
        let open = take_disclosure_triangle(branch)
            .or(node.is("AXDisclosing").then_some(States::EXPANDED));
        branch.element.states = (branch.element.states - States::EXPANDED - States::COLLAPSED)
            | open.unwrap_or_default();
        for (column, cell) in
            branch.children.iter_mut().enumerate().filter(|_| branch.element.position.is_some())
        {
            cell.element.column = Some(column);
        }
    }
    let is_web = branch.element.has(Traits::WEB);
    // A closed select in Chromium has only the chosen option, which would pass for all of them.
    if is_web && node.role() == "AXPopUpButton" {
        branch.children.retain(|child| !child.element.role.is_menu_item());
    }
    if !is_web && branch.element.role == Role::Table && is_blank(branch) {
        branch.element.unread.get_or_insert(Unread::BlankCells);
    }
    if node.role() == "AXLayoutArea" && branch.children.is_empty() {
        branch.element.unread.get_or_insert(Unread::Canvas);
    }
    if branch.element.role == Role::Document
        && branch.children.is_empty()
        && branch.element.name.is_empty()
    {
        branch.element.unread = Some(Unread::NotBuilt);
    }
}
