//! Finds the editor of an item in a view: the field in which the item is edited, or the control
//! that covers it. The view lists only its items, so the editor is known only from its focus event.

use a11y_core::{Result, Traits};
use atspi::{Role as Native, State};

use crate::protocol::call::Call;
use crate::protocol::constants::ACCESSIBLE;
use crate::protocol::key::Key;
use crate::session::context::Walk;

/// Between a field and its view there can be a viewport, and a spin box or a combo box.
const MAX_DEPTH: usize = 4;

/// Adds the editor after its view, if one is open.
pub(super) fn add(walk: &mut Walk) -> Result<()> {
    let history = walk.session.app.peer.history.clone();
    let mut focused = std::mem::take(&mut history.lock().focused);
    focused.retain(|key| walk.nodes.iter().all(|node| node.key() != key));
    let roles = walk.session.query_each(&focused, |key| Call::on(key, ACCESSIBLE, "GetRole"))?;
    for (key, role) in focused.into_iter().zip(roles) {
        if !matches!(
            role.role(),
            Native::Text | Native::SpinButton | Native::ComboBox | Native::CheckBox
        ) {
            continue;
        }
        // The editor may be in a window that is not being read, so remember it for as long as it
        // exists.
        history.lock().focused.push(key.clone());
        let Some(view) = showing_ancestor(walk, &key)? else { continue };
        let ancestor = walk.nodes[view].parent.filter(|_| walk.nodes[view].element.size.is_some());
        if let Some(field) = walk.add(key, Some(ancestor.unwrap_or(view))) {
            walk.descend(vec![field])?;
            walk.nodes[field].element.traits |= Traits::ITEM_EDITOR;
            walk.nodes[field].dropped |= !walk.nodes[field].has(State::Showing);
        }
    }
    Ok(())
}

/// The nearest ancestor of `field` that the walk has read, provided that it is showing.
fn showing_ancestor(walk: &mut Walk, field: &Key) -> Result<Option<usize>> {
    let mut inner = field.clone();
    for _ in 0..MAX_DEPTH {
        let Some(ancestor) = walk.session.query_one(Call::get(&inner, ACCESSIBLE, "Parent"))?.key()
        else {
            break;
        };
        if let Some(index) = walk.nodes.iter().position(|node| *node.key() == ancestor) {
            return Ok(Some(index).filter(|&index| walk.nodes[index].has(State::Showing)));
        }
        inner = ancestor;
    }
    Ok(None)
}
