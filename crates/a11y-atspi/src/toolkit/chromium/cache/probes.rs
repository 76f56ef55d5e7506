//! Chooses the objects to query on every read, because Chromium would not report a change to them.
//!
//! Unreported changes include scrolling, order, and states such as `required` or the loss of
//! `selected`. Every object is probed except the rows of long tables and lists that are far out of
//! view. Even in those rows, fields and anything selected or focused are probed.

use a11y_core::Traits;
use atspi::State;

use crate::model::node::Node;

/// How many rows are probed on each side of the visible ones, and at each end of the list.
pub(super) const MARGIN: usize = 3;
pub(super) const MIN_LONG_LIST_ROWS: usize = 30;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Probe {
    /// One of the browser's own controls. Its name is queried too.
    Control,
    /// A container with many rows.
    LongList,
    /// A row of such a container.
    Row,
    /// Any other object in a page.
    States,
}

pub(super) fn choose(nodes: &[Node]) -> Vec<(usize, Probe)> {
    let mut probes = Vec::new();
    let mut is_far = vec![false; nodes.len()];
    let mut in_long_list = vec![false; nodes.len()];
    // A parent comes before its children.
    for (index, node) in nodes.iter().enumerate() {
        is_far[index] |= node.parent.is_some_and(|parent| is_far[parent]);
        let is_page = node.element.has(Traits::WEB);
        let rows = &node.children;
        let is_row = |&row: &usize| nodes[row].element.role.is_item();
        let is_long_list = is_page && rows.len() >= MIN_LONG_LIST_ROWS && rows.iter().any(is_row);
        let is_showing = |&row: &usize| nodes[row].has(State::Showing);
        // If a visible list has no row in view, any row may be the first to appear, so all are
        // probed.
        if is_long_list && (!node.has(State::Showing) || rows.iter().any(is_showing)) {
            for (nth, row) in rows.iter().enumerate() {
                let is_near = (nth.checked_sub(MARGIN))
                    .and_then(|start| rows.get(start..=nth + MARGIN))
                    .is_none_or(|around| around.iter().any(is_showing));
                is_far[*row] = !is_near && is_row(row);
                in_long_list[*row] = true;
            }
        }
        let role = node.element.role;
        let is_notable = role.has_value()
            || role.is_toggle()
            || [State::Showing, State::Selected, State::Focused]
                .into_iter()
                .any(|state| node.has(state));
        let probe = match () {
            () if !is_page => Probe::Control,
            () if is_long_list => Probe::LongList,
            () if is_far[index] && !is_notable => continue,
            () if in_long_list[index] => Probe::Row,
            () => Probe::States,
        };
        probes.push((index, probe));
    }
    probes
}
