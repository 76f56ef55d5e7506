//! Scrolls a list, column or grid view to read the rows that have no widgets.

use std::time::Duration;

use a11y_core::backend::{Delivery, FetchOptions, Items};
use a11y_core::{Branch, Element, Result, Traits};

use crate::action::scrollbar;
use crate::protocol::key::address;
use crate::session::context::Session;
use crate::toolkit::positional::{key_by_position, mark_out_of_view};

const MAX_PAGES: usize = 100;
const FRAME_INTERVAL: Duration = Duration::from_millis(17);
const MAX_FRAMES_TO_WAIT: usize = 60;

/// Scrolls so that `row` is roughly the first row in view.
pub(super) fn show_row(session: &mut Session, list: &Element, row: usize) -> Result<Delivery> {
    let Some((bar, size)) = scrollbar::vertical(session, address(list))?.zip(list.size) else {
        return Ok(Delivery::Refused);
    };
    let pitch = bar.max / size.rows.max(1) as f64;
    // Offset the rows by half a row from where they are now, so that a read can detect when they
    // have moved.
    let value = row as f64 * pitch - (pitch - (bar.value + pitch / 2.0) % pitch).round();
    bar.set(session, value.round())
}

fn has_row(list: &Branch, row: usize) -> bool {
    list.children.iter().any(|child| child.element.position == Some(row))
}

/// Assigns positional handles in every numbered list in `branch`, and scrolls to read any requested
/// rows that are out of view.
pub(super) fn complete(
    session: &mut Session,
    branch: &mut Branch,
    options: &FetchOptions,
) -> Result<()> {
    if !branch.element.has(Traits::SCROLLS_TO_READ) {
        return branch.children.iter_mut().try_for_each(|child| complete(session, child, options));
    }
    for row in &mut branch.children {
        if let Some(position) = row.element.position {
            key_by_position(row, format!("{}#r{position}", branch.element.handle.key));
        }
    }
    let handle = branch.element.handle.clone();
    for items in options.items.iter().filter(|items| items.of == handle && !options.no_scrolling) {
        let rows =
            items.rows.start..items.rows.end.min(branch.element.size.map_or(0, |size| size.rows));
        let Some(original) = scrollbar::vertical(session, &handle.key)? else { break };
        if rows.clone().any(|row| !has_row(branch, row)) {
            let read = read_by_scrolling(session, branch, &Items { rows, ..items.clone() });
            _ = session.with_cleanup_deadline(Duration::ZERO, |session| {
                original.set(session, original.value)
            })?;
            read?;
            session.deadline.sleep(FRAME_INTERVAL * 2);
        }
    }
    Ok(())
}

fn read_by_scrolling(session: &mut Session, list: &mut Branch, items: &Items) -> Result<()> {
    for _ in 0..MAX_PAGES {
        let Some(next) = items.rows.clone().find(|&row| !has_row(list, row)) else { break };
        _ = show_row(session, &list.element, next)?;
        let mut page = None;
        for _ in 0..MAX_FRAMES_TO_WAIT {
            session.deadline.sleep(FRAME_INTERVAL);
            page = session
                .quirks
                .fetch(session, &[&list.element], &FetchOptions::default())?
                .pop()
                .filter(|page| has_row(page, next));
            if page.is_some() {
                break;
            }
        }
        let Some(page) = page else { break };
        for mut row in page.children {
            if row
                .element
                .position
                .is_some_and(|position| items.rows.contains(&position) && !has_row(list, position))
            {
                mark_out_of_view(&mut row);
                list.children.push(row);
            }
        }
    }
    list.children.sort_by_key(|row| row.element.position);
    Ok(())
}
