//! GTK 3.

use a11y_core::{Fields, Result, Role, States};
use atspi::Role as Native;

use crate::call::{ACCESSIBLE, Arguments, Call, SELECTION};
use crate::node::Interfaces;
use crate::order;
use crate::walk::Walk;

/// Hidden and scrolled away have the same states. Only the latter has a position.
pub(super) fn judge(walk: &mut Walk, level: &[usize]) -> Result<()> {
    let in_doubt = |&at: &usize| {
        let element = &walk.nodes[at].element;
        let in_row = walk.above(at).any(|outer| outer.element.position.is_some());
        element.is(States::OFFSCREEN) && !in_row
    };
    let doubtful: Vec<_> = level.iter().copied().filter(in_doubt).collect();
    walk.measure(doubtful.iter().copied())?;
    for at in doubtful {
        let element = &mut walk.nodes[at].element;
        if element.bounds.is_none() {
            element.states ^= States::OFFSCREEN | States::HIDDEN;
        }
    }
    Ok(())
}

pub(super) fn refine(walk: &mut Walk) -> Result<()> {
    combo_values(walk)?;
    for at in 0..walk.nodes.len() {
        if walk.nodes[at].native() == Native::TableCell {
            cell(walk, at);
        }
    }
    // A box lists its children in order already, and each position costs GTK a call to the X server.
    let mut containers = order::containers(walk);
    containers.retain(|&at| walk.nodes[at].native() != Native::Filler);
    let children: Vec<_> = containers.iter().flat_map(|&at| order::shown(walk, at)).collect();
    walk.measure(children)?;
    order::sort(walk, &containers);
    Ok(())
}

/// A combo box that has no name gives its value, or the icon beside that, as its name.
fn combo_values(walk: &mut Walk) -> Result<()> {
    let is_shown_combo = |&at: &usize| {
        let element = &walk.nodes[at].element;
        element.role == Role::Combobox && (walk.extra.hidden || !element.is(States::HIDDEN))
    };
    let combos: Vec<_> = (0..walk.nodes.len()).filter(is_shown_combo).collect();
    let selected = |&at: &usize| {
        Call::on(walk.nodes[at].key(), SELECTION, "GetSelectedChild").with(Arguments::Index(0))
    };
    let options = walk.session.ask_all(&combos.iter().map(selected).collect::<Vec<_>>())?;
    let chosen: Vec<_> =
        combos.into_iter().zip(options).filter_map(|(at, o)| Some((at, o.key()?))).collect();
    let calls: Vec<_> =
        chosen.iter().map(|(_, option)| Call::get(option, ACCESSIBLE, "Name")).collect();
    for ((at, _), name) in chosen.into_iter().zip(walk.session.ask_all(&calls)?) {
        let element = &mut walk.nodes[at].element;
        element.value = name.property();
        element.known |= Fields::VALUE;
        if element.value.as_ref() == Some(&element.name) || element.name.ends_with("-symbolic") {
            element.name.clear();
        }
    }
    Ok(())
}

/// Each renderer in a column is a "cell": one with neither text nor an image is a check box.
fn cell(walk: &mut Walk, at: usize) {
    let node = &walk.nodes[at];
    let role = match node.interfaces {
        _ if !node.children.is_empty() => Role::Cell,
        has if has.contains(Interfaces::TEXT) => Role::Text,
        has if has.contains(Interfaces::IMAGE) => Role::Img,
        _ => Role::Checkbox,
    };
    let is_part = walk.parent(at).is_some_and(|parent| parent.native() == Native::TableCell);
    if is_part {
        let element = &mut walk.nodes[at].element;
        element.role = role;
        element.states -= States::SELECTED | States::FOCUSABLE | States::FOCUSED;
    } else if role == Role::Checkbox {
        // The cell and the box in it are one object, and must be two elements.
        let inner = walk.nodes[at].element.clone();
        let Some(added) = walk.add(format!("{}#box", inner.handle.key).into(), Some(at)) else {
            return;
        };
        let cell_handle = std::mem::replace(&mut walk.nodes[added].element, inner).handle;
        walk.nodes[at].element.handle = cell_handle;
        walk.nodes[at].element.states -= States::CHECKABLE | States::CHECKED;
        walk.nodes[added].element.role = role;
        walk.nodes[added].element.states -= States::SELECTED | States::FOCUSED;
    }
}
