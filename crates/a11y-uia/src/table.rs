//! Normalizes every table to rows of cells, and gives every virtual list its true size.

use a11y_core::{Branch, Element, Fields, Handle, Rect, Role, Size, States, Unread};
use uiautomation::types::{ControlType, UIProperty as P};

use crate::node::Node;
use crate::walk::Placement;

/// Whether the node is a cell with no row around it. Qt and Excel put cells directly in the table,
/// and each cell reports its position.
pub(crate) fn is_bare_cell(node: &Node) -> bool {
    let is_row = node.control_type() == ControlType::ListItem
        || node.children().iter().any(|inner| inner.is(P::IsGridItemPatternAvailable));
    node.is(P::IsGridItemPatternAvailable) && !is_row
}

/// Adjusts a placement so that a bare cell is translated as if it were in a row.
pub(crate) fn placement_for(node: &Node, mut placement: Placement) -> Placement {
    if placement.context.parent == Some(Role::Table)
        && !placement.context.in_web_page
        && is_bare_cell(node)
    {
        placement.context.parent = Some(Role::Row);
    }
    placement
}

/// Creates an element that has no object in the app. A `#` in its key marks it as synthetic.
fn synthetic_element(owner: &Handle, suffix: &str, role: Role, children: Vec<Branch>) -> Branch {
    let mut element = Element::new(
        Handle { app: owner.app, key: format!("{}#{suffix}", owner.key).into() },
        role,
        "",
    );
    let states = || children.iter().map(|child| child.element.states);
    element.states = (states().collect::<States>() & (States::SELECTABLE | States::SELECTED))
        | (states().fold(States::all(), States::intersection) & States::OFFSCREEN);
    element.bounds = children.iter().filter_map(|child| child.element.bounds).reduce(Rect::union);
    element.loaded = Fields::all();
    Branch { element, children }
}

/// Creates a row around `cells`. `number` is `None` for the header row.
pub(crate) fn synthetic_row(table: &Handle, number: Option<usize>, cells: Vec<Branch>) -> Branch {
    synthetic_element(
        table,
        &number.map_or("head".to_owned(), |number| number.to_string()),
        Role::Row,
        wrap_in_cells(cells),
    )
}

fn wrap_in_cells(parts: Vec<Branch>) -> Vec<Branch> {
    let in_cell = |part: Branch| match part.element.role.is_cell() {
        true => part,
        false => synthetic_element(&part.element.handle.clone(), "cell", Role::Cell, vec![part]),
    };
    parts.into_iter().map(in_cell).collect()
}

/// Normalizes a row, a table or a list. `nodes` correspond to the branch's children.
pub(crate) fn normalize(branch: &mut Branch, node: &Node, nodes: &[Node]) {
    match branch.element.role {
        Role::Row if !branch.children.is_empty() => {
            // A row's name only repeats its first cell.
            branch.element.name.clear();
            branch
                .children
                .retain(|part| part.element.role != Role::Img || !part.element.name.is_empty());
            branch.children = wrap_in_cells(std::mem::take(&mut branch.children));
        }
        Role::Table => group_cells_into_rows(branch, nodes),
        _ => {}
    }
    if node.is(P::IsItemContainerPatternAvailable) && node.is(P::ScrollVerticallyScrollable) {
        mark_unrealized_items(branch, node, nodes);
    }
}

fn group_cells_into_rows(table: &mut Branch, nodes: &[Node]) {
    // Each run is consecutive children of one row. Its key is `None` for a child that needs no row,
    // and `Some(None)` for the header.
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
            Some(number) => {
                table.children.push(synthetic_row(&table.element.handle, number, parts))
            }
            None => table.children.extend(parts),
        }
    }
}

/// Records that a virtual list is incomplete: it has children only for the items near the viewport.
fn mark_unrealized_items(list: &mut Branch, node: &Node, nodes: &[Node]) {
    let realized = list.children.iter().filter(|item| item.element.role.is_item()).count();
    let reported = nodes.iter().map(|item| item.count(P::SizeOfSet)).max().unwrap_or(0);
    if reported > realized && list.children.len() == nodes.len() {
        list.element.size =
            Some(Size { rows: reported, columns: node.count(P::GridColumnCount).max(1) });
        for (item, node) in list.children.iter_mut().zip(nodes) {
            item.element.position = node.count(P::PositionInSet).checked_sub(1);
        }
    } else if reported == 0 {
        list.element.unread = Some(Unread::OutOfView);
    }
}
