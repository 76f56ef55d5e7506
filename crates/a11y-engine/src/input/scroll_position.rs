//! Tells whether a view has scrolled, and waits for it to come to rest.

use std::ops::Range;
use std::time::Duration;

use a11y_core::{Element, Fields, Result, Role, States, Traits};

use crate::input::operation::Operation;
use crate::snapshot::model::Node;
use crate::timing::{PAGE_LAG, SCROLL_END_TIMEOUT, SCROLL_START_TIMEOUT, STILL_INTERVAL, Timing};
use crate::verify::signature::hash_of;

pub(crate) fn is_in_view(node: Node) -> bool {
    !node.is(States::OFFSCREEN)
}

pub(crate) fn has_rows(element: &Element) -> bool {
    matches!(element.role, Role::Table | Role::List | Role::Listbox | Role::Tree)
}

/// Toolkits put a view's scroll bars inside it, or right after it.
pub(crate) fn scrollbars_of(view: Node) -> impl Iterator<Item = Node> {
    let is_bar = |node: &Node| node.role == Role::Scrollbar;
    let following = view.snapshot().nodes().skip(view.tree().subtree(view.index()).end);
    view.descendants().filter(is_bar).chain(following.take_while(is_bar))
}

/// From the first row in view to the last.
pub(crate) fn rows_in_view(table: Node) -> Option<Range<usize>> {
    let rows =
        table.tree().items(table.index()).filter(|&(_, id)| is_in_view(table.snapshot().node(id)));
    let mut numbers = rows.map(|(number, _)| number);
    let first = numbers.next()?;
    Some(first..numbers.last().unwrap_or(first) + 1)
}

/// A hash that differs whenever the target has scrolled.
fn scroll_position(op: &mut Operation) -> Result<u64> {
    let visible: Vec<_> =
        op.node().subtree().filter(|&node| is_in_view(node)).map(Node::index).collect();
    let markers: Vec<_> = visible.iter().take(3).chain(visible.last()).copied().collect();
    op.target.parts_mut().0.load(&op.reader.call, markers.iter().copied(), Fields::BOUNDS)?;
    let tree = op.snapshot().tree();
    let bars: Vec<_> = scrollbars_of(op.node()).map(|bar| &bar.element().value).collect();
    let corners: Vec<_> =
        markers.iter().map(|&id| tree[id].bounds.map(|bounds| (bounds.x, bounds.y))).collect();
    // Some toolkits make a new header object for each read.
    let handles: Vec<_> = visible
        .iter()
        .filter(|&&id| tree[id].role != Role::ColumnHeader)
        .map(|&id| &tree[id].handle)
        .collect();
    Ok(hash_of((bars, corners, handles)))
}

/// Calls `send`, which returns whether it sent anything. Then reads until the target has scrolled and come
/// to rest. Returns whether it has scrolled.
pub(crate) fn scroll_by<'a>(
    op: &mut Operation<'a>,
    send: impl FnOnce(&mut Operation<'a>) -> Result<bool>,
) -> Result<bool> {
    let start = scroll_position(op)?;
    if !send(op)? {
        return Ok(false);
    }
    let start_timeout = op.call().time(SCROLL_START_TIMEOUT) + report_lag(op);
    wait_until_at_rest(op, start, start_timeout)
}

fn report_lag(op: &Operation) -> Duration {
    if op.element().has(Traits::WEB) { op.call().time(PAGE_LAG) } else { Duration::ZERO }
}

/// Waits for the target to leave the position `start`, and then to come to rest. Returns whether it has moved.
fn wait_until_at_rest(op: &mut Operation, start: u64, start_timeout: Duration) -> Result<bool> {
    let (call, lag) = (op.call().clone(), report_lag(op));
    let (start_limit, end_limit) = (call.within(start_timeout), call.within(SCROLL_END_TIMEOUT));
    let (mut last, mut still_since) = (start, call.now());
    loop {
        let is_overdue = start_limit.is_expired();
        op.follow()?;
        let now = scroll_position(op)?;
        let is_at_rest =
            now == last && call.since(still_since) >= lag && (now != start || is_overdue);
        if is_at_rest || end_limit.is_expired() {
            return Ok(now != start);
        }
        if now != last {
            last = now;
            still_since = call.now();
        }
        end_limit.sleep(call.time(STILL_INTERVAL));
    }
}

/// Waits up to `timeout` for a page to report a scroll that it still owes, or to build its rows.
pub(crate) fn wait_for_late_scroll(op: &mut Operation, timeout: impl Timing) -> Result<()> {
    let (start, timeout) = (scroll_position(op)?, op.call().time(timeout));
    wait_until_at_rest(op, start, timeout).map(drop)
}
