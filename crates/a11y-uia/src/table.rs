//! Giving every table the same shape, rows of cells, and every long list its true size.

use a11y_core::{Branch, Element, Fields, Handle, Rect, Role, Size, States, Unread};
use uiautomation::types::{ControlType, UIProperty as P};

use crate::node::Node;
use crate::walk::Spot;

/// Qt and Excel put cells straight into the table, and each says where it is.
pub(crate) fn is_bare_cell(node: &Node) -> bool {
    let is_row = node.kind() == ControlType::ListItem
        || node.children().iter().any(|inner| inner.is(P::IsGridItemPatternAvailable));
    node.is(P::IsGridItemPatternAvailable) && !is_row
}

/// A bare cell is read as if it were in a row.
pub(crate) fn spot_for(node: &Node, mut spot: Spot) -> Spot {
    if spot.setting.parent == Some(Role::Table) && !spot.setting.in_page && is_bare_cell(node) {
        spot.setting.parent = Some(Role::Row);
    }
    spot
}

/// An element that the app has no object for.
fn made_up(of: &Handle, suffix: &str, role: Role, children: Vec<Branch>) -> Branch {
    let mut element =
        Element::new(Handle { app: of.app, key: format!("{}#{suffix}", of.key).into() }, role, "");
    let states = || children.iter().map(|child| child.element.states);
    element.states = (states().collect::<States>() & (States::SELECTABLE | States::SELECTED))
        | (states().fold(States::all(), States::intersection) & States::OFFSCREEN);
    element.bounds = children.iter().filter_map(|child| child.element.bounds).reduce(Rect::union);
    element.known = Fields::all();
    Branch { element, children }
}

/// `number` is None for the header.
pub(crate) fn row_of(table: &Handle, number: Option<usize>, cells: Vec<Branch>) -> Branch {
    made_up(
        table,
        &number.map_or("head".to_owned(), |number| number.to_string()),
        Role::Row,
        in_cells(cells),
    )
}

fn in_cells(parts: Vec<Branch>) -> Vec<Branch> {
    let in_cell = |part: Branch| match part.element.role.is_cell() {
        true => part,
        false => made_up(&part.element.handle.clone(), "cell", Role::Cell, vec![part]),
    };
    parts.into_iter().map(in_cell).collect()
}

/// `nodes` are those of the branch's children.
pub(crate) fn shape(branch: &mut Branch, node: &Node, nodes: &[Node]) {
    match branch.element.role {
        Role::Row if !branch.children.is_empty() => {
            // It is named after its first cell.
            branch.element.name.clear();
            branch
                .children
                .retain(|part| part.element.role != Role::Img || !part.element.name.is_empty());
            branch.children = in_cells(std::mem::take(&mut branch.children));
        }
        Role::Table => gather_rows(branch, nodes),
        _ => {}
    }
    if node.is(P::IsItemContainerPatternAvailable) && node.is(P::ScrollVerticallyScrollable) {
        mark_unmade_items(branch, node, nodes);
    }
}

fn gather_rows(table: &mut Branch, nodes: &[Node]) {
    let mut runs = Vec::<(Option<Option<usize>>, Vec<Branch>)>::new();
    for (child, node) in std::mem::take(&mut table.children).into_iter().zip(nodes) {
        let row = match child.element.role {
            Role::ColumnHeader => Some(None),
            Role::Row => None,
            _ => node.is(P::IsGridItemPatternAvailable).then(|| Some(node.count(P::GridItemRow))),
        };
        match runs.last_mut().filter(|(last, _)| row.is_some() && *last == row) {
            Some((_, cells)) => cells.push(child),
            None => runs.push((row, vec![child])),
        }
    }
    for (row, parts) in runs {
        match row {
            Some(number) => table.children.push(row_of(&table.element.handle, number, parts)),
            None => table.children.extend(parts),
        }
    }
}

/// A virtual list has children only for the items near the view.
fn mark_unmade_items(list: &mut Branch, node: &Node, nodes: &[Node]) {
    let made = list.children.iter().filter(|item| item.element.role.is_item()).count();
    let told = nodes.iter().map(|item| item.count(P::SizeOfSet)).max().unwrap_or(0);
    if told > made && list.children.len() == nodes.len() {
        list.element.size =
            Some(Size { rows: told, columns: node.count(P::GridColumnCount).max(1) });
        for (item, node) in list.children.iter_mut().zip(nodes) {
            item.element.position = node.count(P::PositionInSet).checked_sub(1);
        }
    } else if told == 0 {
        list.element.unread = Some(Unread::OutOfView);
    }
}
