//! A page takes a closed list, menu or dialog out of its tree at once, but may go on drawing it, and an
//! invisible backdrop, while it fades. No hit test shows those, and they take the pointer's presses.

use a11y_core::diff::Change;
use a11y_core::{Result, Role, Traits};

use crate::input::operation::Operation;
use crate::snapshot::model::Node;
use crate::timing::FADE_TIME;

/// Records that a pop-up of a page has just closed.
pub(crate) fn start_fade(op: &Operation) {
    let end = op.call().now() + op.call().time(FADE_TIME);
    op.with_app_state(|state| state.fade_end = Some(end));
}

pub(crate) fn learn_closed_popups(op: &Operation, changes: &[Change]) {
    let is_popup = |node: Node| {
        node.has(Traits::WEB) && matches!(node.role, Role::Dialog | Role::Listbox | Role::Menu)
    };
    let closes_popup = |change: &Change| match *change {
        Change::Removed(id) => op.snapshot().node(id).subtree().any(is_popup),
        Change::Added(_) | Change::Modified { .. } => false,
    };
    if changes.iter().any(closes_popup) {
        start_fade(op);
    }
}

/// If a pop-up may still be fading over the target, waits and finds the target again.
pub(crate) fn wait_for_fade(op: &mut Operation) -> Result<()> {
    let end = op.with_app_state(|state| state.fade_end);
    match end.filter(|&end| end > op.call().now() && op.element().has(Traits::WEB)) {
        Some(end) => {
            op.call().deadline.until(end).wait();
            op.rebaseline()
        }
        None => Ok(()),
    }
}
