//! GTK 4's list and column views. They keep about 200 row widgets for any number of rows, and say
//! neither how many rows there are nor which one a widget shows. The scroll bar tells both, where all
//! rows are equally high.

use std::time::Duration;

use a11y_core::backend::{Delivery, Extra, Items};
use a11y_core::{Branch, Element, Result, Role, Size, States, Traits, Unread};
use atspi::Role as Native;

use crate::call::address;
use crate::link::Session;
use crate::node::Interfaces;
use crate::scrollbar;
use crate::walk::Walk;

const WIDGETS: usize = 200;
const MOST_PAGES: usize = 40;
const FRAME: Duration = Duration::from_millis(17);
const FRAMES_TO_WAIT: usize = 60;

/// Numbers the rows of `level` that are in view, and drops the others if the list has only some.
pub(super) fn number_rows(walk: &mut Walk, level: &[usize]) -> Result<()> {
    let mut lists: Vec<_> = level.iter().filter_map(|&at| walk.nodes[at].parent).collect();
    lists.dedup();
    // A list box has all its rows, and a viewport between it and its pane.
    lists.retain(|&at| {
        let scrolls_itself = walk
            .parent(at)
            .is_none_or(|outer| matches!(outer.native(), Native::ScrollPane | Native::TreeTable));
        let list = &walk.nodes[at];
        list.children.len() >= WIDGETS
            && matches!(list.element.role, Role::List | Role::Table)
            && scrolls_itself
    });
    for list in lists {
        walk.measure([list])?;
        let key = walk.nodes[list].key().clone();
        let (Some(bar), Some(view)) =
            (scrollbar::vertical(walk.session, &key)?, walk.nodes[list].element.bounds)
        else {
            walk.nodes[list].element.unread = Some(Unread::OutOfView);
            continue;
        };
        let (shown, unseen): (Vec<_>, Vec<_>) = (walk.nodes[list].children.iter().copied())
            .partition(|&row| !walk.nodes[row].element.is(States::OFFSCREEN | States::HIDDEN));
        let middles: Vec<_> = shown
            .iter()
            .filter_map(|&row| Some(walk.nodes[row].element.bounds?.centre().y))
            .collect();
        let pitch = match middles[..] {
            [first, second, ..]
                if middles.windows(2).all(|pair| pair[1] - pair[0] == second - first) =>
            {
                f64::from(second - first)
            }
            _ => 0.0,
        };
        if pitch <= 0.0 || bar.most % pitch != 0.0 {
            walk.nodes[list].element.unread = Some(Unread::OutOfView);
            continue;
        }
        let first = (bar.value + f64::from(middles[0] - view.y)) / pitch;
        // Between a scroll and the next frame, widgets show new rows in their old places.
        if (first.fract() - 0.5).abs() > 0.25 {
            walk.nodes[list].element.unread = Some(Unread::NotBuilt);
            continue;
        }
        unseen.into_iter().for_each(|row| walk.nodes[row].dropped = true);
        for (position, row) in (first as usize..).zip(shown) {
            walk.nodes[row].element.position = Some(position);
        }
        let element = &mut walk.nodes[list].element;
        element.size = Some(Size { rows: (bar.most / pitch) as usize, columns: 1 });
        element.traits |= Traits::SCROLLS_TO_READ;
    }
    Ok(())
}

/// Makes `row` about the first in view.
pub(super) fn show_row(session: &mut Session, list: &Element, row: usize) -> Result<Delivery> {
    let Some((bar, size)) = scrollbar::vertical(session, address(list))?.zip(list.size) else {
        return Ok(Delivery::Refused);
    };
    let pitch = bar.most / size.rows.max(1) as f64;
    // Half a row more or less than now, so that a read can tell when the rows have moved.
    let value = row as f64 * pitch - (pitch - (bar.value + pitch / 2.0) % pitch).round();
    bar.set(session, value.round())
}

/// A column view is a row of titles and a list of rows. This makes them one table.
pub(super) fn column_view(walk: &mut Walk, at: usize) {
    let is_list = |&child: &usize| walk.nodes[child].native() == Native::List;
    let Some(list) = walk.nodes[at].children.iter().copied().find(is_list) else { return };
    let rows = std::mem::take(&mut walk.nodes[list].children);
    let selects = walk.nodes[list].interfaces.contains(Interfaces::SELECTION);
    let Element { size, unread, traits, .. } = walk.nodes[list].element.clone();
    walk.nodes[list].dropped = true;
    let headers = walk.nodes[at].children.iter().filter(|&&child| child != list);
    for title in headers.flat_map(|&header| walk.nodes[header].children.clone()).collect::<Vec<_>>()
    {
        walk.nodes[title].element.role = Role::ColumnHeader;
    }
    let columns = rows.iter().map(|&row| walk.nodes[row].children.len()).max().unwrap_or(0);
    for &row in &rows {
        walk.nodes[row].parent = Some(at);
        walk.nodes[row].element.states.set(States::SELECTABLE, selects);
    }
    let table = &mut walk.nodes[at];
    table.children.extend(rows);
    (table.element.size, table.element.unread) =
        (size.map(|size| Size { columns, ..size }), unread);
    table.element.traits |= traits & Traits::SCROLLS_TO_READ;
}

/// Gives a numbered row, and all in it, a handle that stays with the row and not with its widgets.
fn key_by_position(branch: &mut Branch, key: String) {
    for (nth, child) in branch.children.iter_mut().enumerate() {
        key_by_position(child, format!("{key}/{nth}"));
    }
    let element = &mut branch.element;
    element.address = Some(std::mem::replace(&mut element.handle.key, key.into()));
}

fn put_out_of_view(branch: &mut Branch) {
    (branch.element.bounds, branch.element.address) = (None, None);
    branch.element.states |= States::OFFSCREEN;
    branch.children.iter_mut().for_each(put_out_of_view);
}

fn has_row(list: &Branch, row: usize) -> bool {
    list.children.iter().any(|child| child.element.position == Some(row))
}

/// Finishes every such list in `branch`, and adds the rows that were asked for.
pub(crate) fn complete(session: &mut Session, branch: &mut Branch, extra: &Extra) -> Result<()> {
    if !branch.element.has(Traits::SCROLLS_TO_READ) {
        return branch.children.iter_mut().try_for_each(|child| complete(session, child, extra));
    }
    for row in &mut branch.children {
        if let Some(position) = row.element.position {
            key_by_position(row, format!("{}#r{position}", branch.element.handle.key));
        }
    }
    let handle = branch.element.handle.clone();
    for items in extra.items.iter().filter(|items| items.of == handle && !extra.is_still) {
        let rows =
            items.rows.start..items.rows.end.min(branch.element.size.map_or(0, |size| size.rows));
        let Some(home) = scrollbar::vertical(session, &handle.key)? else { break };
        if rows.clone().any(|row| !has_row(branch, row)) {
            let read = read_elsewhere(session, branch, &Items { rows, ..items.clone() });
            _ = session
                .despite_deadline(Duration::ZERO, |session| home.set(session, home.value))?;
            read?;
            session.deadline.pause(FRAME * 2);
        }
    }
    Ok(())
}

fn read_elsewhere(session: &mut Session, list: &mut Branch, items: &Items) -> Result<()> {
    for _ in 0..MOST_PAGES {
        let Some(next) = items.rows.clone().find(|&row| !has_row(list, row)) else { break };
        _ = show_row(session, &list.element, next)?;
        let mut page = None;
        for _ in 0..FRAMES_TO_WAIT {
            session.deadline.pause(FRAME);
            page = session
                .quirks
                .fetch(session, &[&list.element], &Extra::default())?
                .pop()
                .filter(|page| has_row(page, next));
            if page.is_some() {
                break;
            }
        }
        let Some(page) = page else { break };
        for mut row in page.children {
            if row.element.position.is_some_and(|at| items.rows.contains(&at) && !has_row(list, at))
            {
                put_out_of_view(&mut row);
                list.children.push(row);
            }
        }
    }
    list.children.sort_by_key(|row| row.element.position);
    Ok(())
}
