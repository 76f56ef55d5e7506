//! Numbers the rows and list items of a web page.

use std::collections::BTreeSet;

use a11y_core::{Result, Role, Size, Traits, Unread};

use super::web::Engine;
use crate::fields::{attribute, attributes};
use crate::node::Node;
use crate::walk::Walk;

/// Numbers the items of virtualized lists and tables. A page that creates its items on demand gives
/// each item's position and the total in ARIA attributes.
pub(super) fn number(walk: &mut Walk, engine: Engine) -> Result<()> {
    let items = |walk: &Walk, at: usize| -> Vec<usize> {
        let inner = |&child: &usize| match walk.nodes[child].element.role {
            Role::Generic => walk.nodes[child].children.clone(),
            _ => vec![child],
        };
        let all = walk.nodes[at].children.iter().flat_map(inner);
        all.filter(|&item| walk.nodes[item].element.role.is_item()).collect()
    };
    let holds_items = |node: &Node| {
        node.element.has(Traits::WEB)
            && matches!(node.element.role, Role::List | Role::Listbox | Role::Table)
    };
    let lists: Vec<_> = (0..walk.nodes.len())
        .filter(|&at| holds_items(&walk.nodes[at]))
        .map(|at| (at, items(walk, at)))
        .filter(|(_, items)| !items.is_empty())
        .collect();
    let counter = |(at, items): &(usize, Vec<usize>)| {
        attributes(
            walk.nodes[if walk.nodes[*at].element.role == Role::Table { *at } else { items[0] }]
                .key(),
        )
    };
    let counts = walk.session.ask_each(&lists, counter)?;
    for ((at, items), reply) in lists.into_iter().zip(counts) {
        let Some(count) = attribute(&reply, &["setsize", "rowcount"])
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
        let question = |&item: &usize| attributes(walk.nodes[item].key());
        for (&item, reply) in items.iter().zip(walk.session.ask_each(&items, question)?) {
            let number = attribute(&reply, &["rowindex", "posinset"]).parse::<usize>().ok();
            walk.nodes[item].element.position =
                number.and_then(|number| number.checked_sub(headers + 1));
        }
        let columns = items.iter().map(|&item| walk.nodes[item].children.len()).max().unwrap_or(1);
        let is_forced = engine == Engine::Chromium && walk.nodes[at].element.role == Role::Table;
        if is_forced && !renumber_by_place(walk, &items[headers..])? {
            items.iter().for_each(|&item| walk.nodes[item].element.position = None);
            walk.nodes[at].element.unread = Some(Unread::OutOfView);
            continue;
        }
        let holders: BTreeSet<_> =
            items.iter().filter_map(|&item| walk.nodes[item].parent).collect();
        for holder in holders {
            let mut children = std::mem::take(&mut walk.nodes[holder].children);
            children.sort_by_key(|&child| walk.nodes[child].element.position);
            walk.nodes[holder].children = children;
        }
        walk.nodes[at].element.size = Some(Size { rows: count - headers, columns });
    }
    Ok(())
}

/// Renumbers rows by where they are drawn, and returns whether the numbers can be trusted.
///
/// Chromium forces row numbers to increase in DOM order, but a grid that recycles its rows has them
/// in any order. Only the first row's number is then correct.
fn renumber_by_place(walk: &mut Walk, rows: &[usize]) -> Result<bool> {
    walk.measure(rows.iter().copied())?;
    let places: Option<Vec<_>> = rows.iter().map(|&row| walk.nodes[row].element.bounds).collect();
    let Some(places) = places.filter(|places| !places.is_sorted_by_key(|place| place.y)) else {
        return Ok(true);
    };
    let (first, Some(number)) = (places[0], walk.nodes[rows[0]].element.position) else {
        return Ok(false);
    };
    let mut tops: Vec<_> = places.iter().map(|place| place.y).collect();
    tops.sort_unstable();
    let pitch = tops.windows(2).map(|pair| pair[1] - pair[0]).min().unwrap_or(0);
    if pitch <= 0 || places.iter().any(|place| place.height.abs_diff(first.height) > 1) {
        return Ok(false);
    }
    let mut numbers = Vec::new();
    for place in places {
        let distance = f64::from(place.y - first.y) / f64::from(pitch);
        match number.checked_add_signed(distance.round() as isize) {
            Some(own) if (distance - distance.round()).abs() < 0.25 => numbers.push(own),
            _ => return Ok(false),
        }
    }
    rows.iter().zip(numbers).for_each(|(&row, own)| walk.nodes[row].element.position = Some(own));
    Ok(true)
}
