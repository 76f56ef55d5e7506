//! Finds the editor of an item in a view: the field in which the item is edited, or the control
//! that covers it. The view lists only its items, so the editor is known only from its focus event.

use a11y_core::{Result, Traits};
use atspi::{Role as Native, State};

use crate::call::{ACCESSIBLE, Call, Key};
use crate::walk::Walk;

/// Between a field and its view there can be a viewport, and a spin box or a combo box.
const MAX_DEPTH: usize = 4;

/// Adds the editor after its view, if one is open.
pub(super) fn add(walk: &mut Walk) -> Result<()> {
    let shared = walk.session.link.peer.loose.clone();
    let mut heard = std::mem::take(&mut shared.lock().focused);
    heard.retain(|key| walk.nodes.iter().all(|node| node.key() != key));
    let roles = walk.session.ask_each(&heard, |key| Call::on(key, ACCESSIBLE, "GetRole"))?;
    for (key, role) in heard.into_iter().zip(roles) {
        if !matches!(
            role.role(),
            Native::Text | Native::SpinButton | Native::ComboBox | Native::CheckBox
        ) {
            continue;
        }
        // The editor may be in a window that is not being read, so remember it for as long as it
        // exists.
        shared.lock().focused.push(key.clone());
        let Some(view) = holder(walk, &key)? else { continue };
        let outer = walk.nodes[view].parent.filter(|_| walk.nodes[view].element.size.is_some());
        if let Some(field) = walk.add(key, Some(outer.unwrap_or(view))) {
            walk.descend(vec![field])?;
            walk.nodes[field].element.traits |= Traits::ITEM_EDITOR;
            walk.nodes[field].dropped |= !walk.nodes[field].has(State::Showing);
        }
    }
    Ok(())
}

/// The nearest ancestor of `field` that the walk has read, provided that it is showing.
fn holder(walk: &mut Walk, field: &Key) -> Result<Option<usize>> {
    let mut inner = field.clone();
    for _ in 0..MAX_DEPTH {
        let Some(outer) = walk.session.ask_one(Call::get(&inner, ACCESSIBLE, "Parent"))?.key()
        else {
            break;
        };
        if let Some(at) = walk.nodes.iter().position(|node| *node.key() == outer) {
            return Ok(Some(at).filter(|&at| walk.nodes[at].has(State::Showing)));
        }
        inner = outer;
    }
    Ok(None)
}
