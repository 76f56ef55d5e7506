//! Numbers the rows and list items of a web page.

use std::collections::BTreeSet;

use a11y_core::{Result, Role, Size, Traits, Unread};

use crate::model::node::Node;
use crate::protocol::call::get_attributes;
use crate::protocol::reply::find_attribute;
use crate::session::context::Walk;
use crate::toolkit::web::engine::Engine;

/// Numbers the items of virtualized lists and tables. A page that creates its items on demand gives
/// each item's position and the total in ARIA attributes.
pub(super) fn number_items(walk: &mut Walk, engine: Engine) -> Result<()> {
    let items = |walk: &Walk, index: usize| -> Vec<usize> {
        let inner = |&child: &usize| match walk.nodes[child].element.role {
            Role::Generic => walk.nodes[child].children.clone(),
            _ => vec![child],
        };
        let all = walk.nodes[index].children.iter().flat_map(inner);
        all.filter(|&item| walk.nodes[item].element.role.is_item()).collect()
    };
    let holds_items = |node: &Node| {
        node.element.has(Traits::WEB)
            && matches!(node.element.role, Role::List | Role::Listbox | Role::Table)
    };
    let lists: Vec<_> = (0..walk.nodes.len())
        .filter(|&index| holds_items(&walk.nodes[index]))
        .map(|index| (index, items(walk, index)))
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
    for ((index, items), reply) in lists.into_iter().zip(counts) {
        let Some(count) = find_attribute(&reply, &["setsize", "rowcount"])
            .parse::<usize>()
            .ok()
            .filter(|&count| count > items.len())
        else {
            continue;
        };
        let is_header = |&row: &usize| {
            walk.nodes[row]
                .children
                .iter()
                .all(|&cell| walk.nodes[cell].element.role == Role::ColumnHeader)
        };
        let headers = items
            .iter()
            .take_while(|row| walk.nodes[**row].element.role == Role::Row && is_header(row))
            .count();
        let query = |&item: &usize| get_attributes(walk.nodes[item].key());
        for (&item, reply) in items.iter().zip(walk.session.query_each(&items, query)?) {
            let number = find_attribute(&reply, &["rowindex", "posinset"]).parse::<usize>().ok();
            walk.nodes[item].element.position =
                number.and_then(|number| number.checked_sub(headers + 1));
        }
        let columns = items.iter().map(|&item| walk.nodes[item].children.len()).max().unwrap_or(1);
        let is_forced = engine == Engine::Chromium && walk.nodes[index].element.role == Role::Table;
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
