//! Follows a GTK socket into the process that it embeds.

use a11y_core::{Result, Unread};
use atspi::{Role as Native, State};

use crate::protocol::call::{Call, get_child};
use crate::protocol::constants::ACCESSIBLE;
use crate::session::context::Walk;

/// A socket holds a part of another process, and does not list it among its children.
pub(super) fn is_socket(walk: &Walk, index: usize) -> bool {
    let node = &walk.nodes[index];
    node.native_role() == Native::Filler && (node.states.is_empty() || node.has(State::Resizable))
}

pub(super) fn add_plug(walk: &mut Walk, socket: usize) -> Result<Option<usize>> {
    let child = get_child(walk.nodes[socket].key(), 0);
    let Some(key) = walk.session.query_one(child)?.key() else {
        let node = &mut walk.nodes[socket];
        node.element.unread = node.states.is_empty().then_some(Unread::NotBuilt);
        return Ok(None);
    };
    let call = Call::on(&key, ACCESSIBLE, "GetRole");
    if call.is_foreign() && !walk.nodes[socket].states.is_empty() {
        walk.session.app.peer.history.lock().embedded.insert(call.root());
    }
    Ok(walk.add(key, Some(socket)))
}
