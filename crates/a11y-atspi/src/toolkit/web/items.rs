//! Numbers the rows and list items of a web page.

use std::collections::BTreeSet;

use a11y_core::{Result, Role, Size, Traits, Unread};

use crate::model::node::Node;
use crate::protocol::call::get_attributes;
use crate::protocol::reply::find_attribute;
use crate::session::context::Walk;
use crate::toolkit::web::engine::Engine;
use crate::toolkit::web::unbuilt_rows::Uncounted;

/// Numbers the items of virtualized lists and tables. A page that creates its items on demand gives
/// each item's position and the total in ARIA attributes. Returns those that give no total.
pub(super) fn number_items(walk: &mut Walk, engine: Engine) -> Result<Vec<Uncounted>> {
    let holds_items = |node: &Node| {
        node.element.has(Traits::WEB)
            && matches!(node.element.role, Role::List | Role::Listbox | Role::Table)
    };
    let lists: Vec<_> = (0..walk.nodes.len())
        .filter(|&index| holds_items(&walk.nodes[index]))
        .map(|index| (index, parts_of(walk, index, Role::is_item)))
        .filter(|(_, items)| !items.is_empty())
        .collect();
    let counter = |(index, items): &(usize, Vec<usize>)| {
        get_attributes(
            walk.nodes
                [if walk.nodes[*index].element.role == Role::Table { *index } else { items[0] }]
            .key(),
        )
    };
    let counts = walk.session.query_each(&lists, counter)?;
    let mut uncounted = Vec::new();
    for ((index, items), reply) in lists.into_iter().zip(counts) {
        let number = |names| find_attribute(&reply, names).parse::<usize>().ok();
        let cells: Vec<_> = items.iter().map(|&item| parts_of(walk, item, Role::is_cell)).collect();
        let built_columns = cells.iter().map(Vec::len).max().unwrap_or(0).max(1);
        let columns = number(&["colcount"]).unwrap_or(0).max(built_columns);
        let count = number(&["setsize", "rowcount"]).unwrap_or(0).max(items.len());
        let is_header = |cells: &&Vec<usize>| {
            let mut roles = cells.iter().map(|&cell| &walk.nodes[cell].element);
            roles.clone().any(|cell| cell.role == Role::ColumnHeader)
                && roles.all(|cell| cell.role == Role::ColumnHeader || cell.name.is_empty())
        };
        let headers = cells.iter().take_while(is_header).count();
        let is_table = walk.nodes[index].element.role == Role::Table;
        if count == items.len() && columns == built_columns {
            // Browsers work out the size of a set themselves, so only a count of rows is the page's word.
            if number(&["rowcount"]).is_none_or(|rows| rows == 0) {
                let may_hide_body = is_table && find_attribute(&reply, &["tag"]) != "table";
                let (header, rows) = (items[..headers].last().copied(), items[headers..].to_vec());
                uncounted.push(Uncounted { index, header, rows, may_hide_body });
            }
            continue;
        }
        let query = |&item: &usize| get_attributes(walk.nodes[item].key());
        for (&item, reply) in items.iter().zip(walk.session.query_each(&items, query)?) {
            let number = find_attribute(&reply, &["rowindex", "posinset"]).parse::<usize>().ok();
            walk.nodes[item].element.position =
                number.and_then(|number| number.checked_sub(headers + 1));
        }
        if columns > built_columns {
            number_cells(walk, &cells.concat())?;
            walk.nodes[index].element.unread = Some(Unread::OutOfView);
        }
        let is_forced = engine == Engine::Chromium && is_table;
        if is_forced && !renumber_by_bounds(walk, &items[headers..])? {
            items.iter().for_each(|&item| walk.nodes[item].element.position = None);
            walk.nodes[index].element.unread = Some(Unread::OutOfView);
            continue;
        }
        let holders: BTreeSet<_> =
            items.iter().filter_map(|&item| walk.nodes[item].parent).collect();
        for holder in holders {
            let mut children = std::mem::take(&mut walk.nodes[holder].children);
            children.sort_by_key(|&child| walk.nodes[child].element.position);
            walk.nodes[holder].children = children;
        }
        walk.nodes[index].element.size = Some(Size { rows: count - headers, columns });
    }
    Ok(uncounted)
}

/// The children with a wanted role, including those that are in wrappers.
fn parts_of(walk: &Walk, index: usize, is_wanted: fn(Role) -> bool) -> Vec<usize> {
    let inner = |&child: &usize| match walk.nodes[child].element.role {
        Role::Generic => parts_of(walk, child, is_wanted),
        role => Vec::from_iter(is_wanted(role).then_some(child)),
    };
    walk.nodes[index].children.iter().flat_map(inner).collect()
}

/// Numbers the cells of a table that builds only the columns near its view.
fn number_cells(walk: &mut Walk, cells: &[usize]) -> Result<()> {
    let replies = walk.session.query_each(cells, |&cell| get_attributes(walk.nodes[cell].key()))?;
    for (&cell, reply) in cells.iter().zip(replies) {
        let number = find_attribute(&reply, &["colindex"]).parse::<usize>().ok();
        walk.nodes[cell].element.column = number.and_then(|number| number.checked_sub(1));
    }
    Ok(())
}

/// Renumbers rows by where they are drawn, and returns whether the numbers can be trusted.
///
/// Chromium forces row numbers to increase in DOM order, but a grid that recycles its rows has them
/// in any order. Only the first row's number is then correct.
fn renumber_by_bounds(walk: &mut Walk, rows: &[usize]) -> Result<bool> {
    walk.measure(rows.iter().copied())?;
    let row_bounds: Option<Vec<_>> =
        rows.iter().map(|&row| walk.nodes[row].element.bounds).collect();
    let Some(row_bounds) =
        row_bounds.filter(|row_bounds| !row_bounds.is_sorted_by_key(|bounds| bounds.y))
    else {
        return Ok(true);
    };
    let (first, Some(number)) = (row_bounds[0], walk.nodes[rows[0]].element.position) else {
        return Ok(false);
    };
    let mut tops: Vec<_> = row_bounds.iter().map(|bounds| bounds.y).collect();
    tops.sort_unstable();
    let pitch = tops.windows(2).map(|pair| pair[1] - pair[0]).min().unwrap_or(0);
    if pitch <= 0 || row_bounds.iter().any(|bounds| bounds.height.abs_diff(first.height) > 1) {
        return Ok(false);
    }
    let mut numbers = Vec::new();
    for bounds in row_bounds {
        let distance = f64::from(bounds.y - first.y) / f64::from(pitch);
        match number.checked_add_signed(distance.round() as isize) {
            Some(position) if (distance - distance.round()).abs() < 0.25 => numbers.push(position),
            _ => return Ok(false),
        }
    }
    rows.iter()
        .zip(numbers)
        .for_each(|(&row, position)| walk.nodes[row].element.position = Some(position));
    Ok(true)
}
