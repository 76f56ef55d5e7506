//! Normalizes every table to numbered rows of cells, and gives every virtual list its true size.

use a11y_core::{Branch, Element, Role, Size, Traits, Unread};

use crate::node::{Framework, Node};
use crate::property::Property as P;
use crate::read::synthetic;
use crate::session::Session;

/// Normalizes a cell, a row, a table or a list. Its children must be complete.
pub(super) fn normalize(session: Session, branch: &mut Branch, node: &Node) {
    let is_native = !branch.element.has(Traits::WEB);
    match branch.element.role {
        Role::Row if !branch.children.is_empty() => normalize_row(branch),
        Role::Table => {
            flatten_groups(branch);
            group_cells_into_rows(session, branch, node);
            align_header(session, branch, node);
            if is_native && node.is(P::IsGridPatternAvailable) {
                number_rows(session, branch, node);
            }
            if is_native {
                add_corner(branch);
            }
        }
        role if (role.is_cell() || role == Role::Text) && is_native => {
            keep_text_beside_controls(branch)
        }
        _ => {}
    }
    if branch.element.role != Role::Row && branch.element.size.is_none() {
        mark_unrealized_items(session, branch, node);
    }
}

fn node_of(session: Session, element: &Element) -> Option<Node> {
    let handle = synthetic::owner(&element.handle).unwrap_or_else(|| element.handle.clone());
    session.cached(&handle).ok().map(|entry| entry.node)
}

/// The row that a cell is in, as the app numbers it.
fn grid_row_of_cell(session: Session, cell: &Branch) -> Option<usize> {
    Some(node_of(session, &cell.element)?.grid_position()?.0)
}

fn grid_row(session: Session, row: &Branch) -> Option<usize> {
    row.children.iter().chain([row]).find_map(|part| grid_row_of_cell(session, part))
}

fn is_header_row(row: &Branch) -> bool {
    let is_header = |cell: &Branch| cell.element.role == Role::ColumnHeader;
    row.element.role == Role::Row && !row.children.is_empty() && row.children.iter().all(is_header)
}

fn is_data_row(row: &Branch) -> bool {
    row.element.role == Role::Row && !is_header_row(row)
}

/// A cell or a text that has elements in it is printed as those, so its own text must be one of them.
/// The only child of a XAML sentence, for example, is the link in it.
fn keep_text_beside_controls(cell: &mut Branch) {
    let name = &cell.element.name;
    let shows_text = |part: &Branch| {
        let Element { role, name: own, .. } = &part.element;
        *role == Role::Text || role.has_value() || role.is_toggle() || own == name
    };
    if !name.is_empty() && !cell.children.is_empty() && !cell.children.iter().any(shows_text) {
        cell.children.insert(0, synthetic::leaf(&cell.element.handle, "text", Role::Text, name));
        if cell.element.role == Role::Text {
            cell.element.name.clear();
        }
    }
}

fn normalize_row(row: &mut Branch) {
    // A row's name repeats its first cell, or is made up by the framework, as "Row 3" is.
    let name = std::mem::take(&mut row.element.name);
    row.children.retain(|Branch { element, .. }| {
        element.role != Role::Img || !element.name.is_empty() || element.column.is_some()
    });
    row.children = std::mem::take(&mut row.children).into_iter().map(synthetic::in_cell).collect();
    if !row.element.has(Traits::WEB) {
        arrange_cells(row, &name);
    }
}

/// Tells a row's header from its cells, and puts the cells in the order of their columns, which a
/// person may have dragged into another. `label` is a header's name that says nothing.
fn arrange_cells(row: &mut Branch, label: &str) {
    if is_header_row(row) {
        return;
    }
    for Branch { element, .. } in &mut row.children {
        if element.role == Role::ColumnHeader {
            element.role = Role::RowHeader;
        }
    }
    let is_beside_columns = |cell: &Element| cell.role == Role::RowHeader && cell.column.is_none();
    row.children.retain(|Branch { element, children }| {
        let is_blank = children.is_empty() && (element.name.is_empty() || element.name == label);
        !(is_beside_columns(element) && is_blank)
    });
    row.children.sort_by_key(|Branch { element, .. }| match element.column {
        None if is_beside_columns(element) => None,
        column => Some(column.unwrap_or(usize::MAX)),
    });
}

/// Moves the rows of each group into the table, after the group's heading.
fn flatten_groups(table: &mut Branch) {
    for mut child in std::mem::take(&mut table.children) {
        if child.element.role == Role::Group {
            flatten_groups(&mut child);
            let (rows, rest) = child.children.into_iter().partition(|part: &Branch| {
                matches!(part.element.role, Role::Row | Role::Group) || part.element.role.is_cell()
            });
            table.children.push(Branch { children: rest, ..child });
            table.children.extend::<Vec<_>>(rows);
        } else {
            table.children.push(child);
        }
    }
}

/// Qt lists a corner, the column headers, and then each row's header and cells, all side by side.
fn group_cells_into_rows(session: Session, table: &mut Branch, node: &Node) {
    let columns = Some(node.count(P::GridColumnCount)).filter(|&columns| columns > 0);
    let (mut headers, mut row_header) = (Vec::new(), None);
    // Each run is the consecutive cells of one row, or a single child that needs no row.
    let mut runs = Vec::<(Option<usize>, Vec<Branch>)>::new();
    for child in std::mem::take(&mut table.children) {
        let row = grid_row_of_cell(session, &child).filter(|_| child.element.role != Role::Row);
        if child.element.role == Role::ColumnHeader && row.is_none() {
            let follows_cells = runs.iter().any(|(row, _)| row.is_some());
            if follows_cells || Some(headers.len()) == columns {
                row_header = Some(child);
            } else {
                headers.push(child);
            }
            continue;
        }
        match runs.last_mut().filter(|(last, _)| row.is_some() && *last == row) {
            Some((_, cells)) => cells.push(child),
            None if row.is_some() => {
                runs.push((row, row_header.take().into_iter().chain([child]).collect()))
            }
            None => runs.push((None, vec![child])),
        }
    }
    let handle = &table.element.handle;
    table.children.extend((!headers.is_empty()).then(|| synthetic::row(handle, None, headers)));
    for (number, parts) in runs {
        let Some(number) = number else {
            table.children.extend(parts);
            continue;
        };
        let mut row = synthetic::row(handle, Some(number), parts);
        arrange_cells(&mut row, &(number + 1).to_string());
        table.children.push(row);
    }
}

/// Gives each column header its column. Headers do not report one, but they come in the same order
/// as the cells of a row.
fn align_header(session: Session, table: &mut Branch, node: &Node) {
    if table.element.has(Traits::WEB) {
        return;
    }
    let real_rows = table.children.iter().filter(|row| is_data_row(row));
    let columns: Vec<_> = real_rows
        .filter_map(|row| session.cached(&row.element.handle).ok())
        .take(1)
        .flat_map(|row| row.node.children().collect::<Vec<_>>())
        .filter_map(|cell| Some(cell.grid_position()?.1))
        .collect();
    let Some(header) = table.children.iter_mut().find(|row| is_header_row(row)) else { return };
    // Windows Forms has a cell above the row headers.
    if node.is(P::IsGridPatternAvailable)
        && header.children.len() == node.count(P::GridColumnCount) + 1
    {
        header.children.remove(0);
    }
    if header.children.len() == columns.len() {
        for (cell, column) in header.children.iter_mut().zip(columns) {
            cell.element.column = Some(column);
        }
        header.children.sort_by_key(|cell| cell.element.column);
    }
}

/// Puts an empty cell above the row headers, so that each column stays under its header.
pub(super) fn add_corner(table: &mut Branch) {
    let has_header = |row: &Branch| {
        let first = row.children.first().map(|cell| &cell.element);
        first.is_some_and(|cell| cell.role == Role::RowHeader && cell.column.is_none())
    };
    if !table.children.iter().any(has_header) {
        return;
    }
    for row in &mut table.children {
        if row.element.role == Role::Row && !has_header(row) {
            for (nth, cell) in row.children.iter_mut().enumerate() {
                cell.element.column.get_or_insert(nth);
            }
            row.children
                .insert(0, synthetic::leaf(&row.element.handle, "corner", Role::RowHeader, ""));
        }
    }
}

/// Gives a grid its size and each row its number, if the app's numbers agree with each other.
fn number_rows(session: Session, table: &mut Branch, node: &Node) {
    // Word counts its header rows among the rows.
    let counted_headers = table.children.iter().filter(|row| is_header_row(row));
    let counted_headers = counted_headers
        .filter(|row| row.children.iter().any(|cell| grid_row_of_cell(session, cell).is_some()))
        .count();
    let count = node.count(P::GridRowCount).saturating_sub(counted_headers);
    let mut rows: Vec<_> = table.children.iter_mut().filter(|row| is_data_row(row)).collect();
    let reported: Option<Vec<_>> =
        rows.iter().map(|row| grid_row(session, row)?.checked_sub(counted_headers)).collect();
    let is_consistent = |numbers: &Vec<usize>| {
        numbers.is_sorted_by(|a, b| a < b) && numbers.last().is_none_or(|&last| last < count)
    };
    let in_order = || (rows.len() == count).then(|| (0..count).collect());
    let Some(numbers) = reported.filter(is_consistent).or_else(in_order) else {
        table.element.unread =
            table.element.unread.or((rows.len() < count).then_some(Unread::OutOfView));
        return;
    };
    for (row, number) in rows.iter_mut().zip(numbers) {
        row.element.position = Some(number);
    }
    let columns = node.count(P::GridColumnCount);
    // WPF can leave out the columns that are out of view.
    let lacks_columns = node.framework() == Framework::Wpf
        && node.is(P::ScrollHorizontallyScrollable)
        && rows.iter().any(|row| row.children.len() < columns);
    table.element.unread = table.element.unread.or(lacks_columns.then_some(Unread::OutOfView));
    table.element.size = Some(Size { rows: count, columns });
}

/// Records that a virtual list is incomplete: it has children only for the items near the viewport.
fn mark_unrealized_items(session: Session, list: &mut Branch, node: &Node) {
    let scrolls =
        node.is(P::ScrollVerticallyScrollable) || node.is(P::ScrollHorizontallyScrollable);
    if !(node.is(P::IsItemContainerPatternAvailable) && scrolls) {
        return;
    }
    let is_item = |child: &&mut Branch| child.element.role.is_item() && !is_header_row(child);
    let has_groups = list.children.iter().any(|child| child.element.role == Role::Group);
    let items = list.children.iter_mut().filter(is_item);
    let items: Vec<_> = items
        .filter_map(|item| Some((session.cached(&item.element.handle).ok()?.node, item)))
        .collect();
    let reported = items.iter().map(|(item, _)| item.count(P::SizeOfSet)).max().unwrap_or(0);
    // In a group, the size of a set is that of the group.
    if reported == 0 || has_groups {
        list.element.unread = Some(Unread::OutOfView);
    } else if reported > items.len() {
        list.element.size =
            Some(Size { rows: reported, columns: node.count(P::GridColumnCount).max(1) });
        for (node, item) in items {
            item.element.position = node.count(P::PositionInSet).checked_sub(1);
        }
    }
}
