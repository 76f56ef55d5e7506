//! GTK 4.12 and 4.14 with libadwaita 1.5, which describe some widgets differently from later
//! versions.

use std::collections::HashMap;

use a11y_core::{Result, Role, States, Traits};
use atspi::{Role as Native, State};

use crate::model::node::Node;
use crate::protocol::call::{Call, get_text};
use crate::protocol::reply::{Reply, clip_name};
use crate::session::context::Walk;
use crate::toolkit::gtk4::widget::is_widget;

/// Makes each widget look as it does in later versions, so that the same rules recognise it.
pub(super) fn modernise(walk: &mut Walk) {
    for index in 0..walk.nodes.len() {
        let in_bar = walk.is_child_of(index, Role::Menubar);
        let in_list = walk.is_child_of(index, Role::List);
        let node = &mut walk.nodes[index];
        if !is_widget(node) {
            continue;
        }
        match node.native_role() {
            // A checkable list item is libadwaita's switch row.
            Native::ListItem if node.has(State::Checkable) => node.element.role = Role::Checkbox,
            Native::Text if in_list => refine_spin_row(walk, index),
            Native::Panel => node.role_number = Native::Grouping as u32,
            Native::Filler => node.role_number = Native::Panel as u32,
            Native::Dialog if node.parent.is_some() => refine_dialog(walk, index),
            // The arrow keys do not change which row of a drop-down reports being selected.
            Native::ListItem => node.element.traits |= Traits::NO_HIGHLIGHT,
            // The name of a menu bar item still has its mnemonic's underscore.
            _ if in_bar => node.element.name = node.element.name.replacen('_', "", 1),
            _ => {}
        }
    }
}

/// libadwaita's spin row has the role of a text field, and the spin button in it is named after its
/// value.
fn refine_spin_row(walk: &mut Walk, index: usize) {
    let Some(spin) = walk.find_shown(index, &|part| part.native_role() == Native::SpinButton)
    else {
        return;
    };
    walk.nodes[spin].element.name.clear();
    let row = &mut walk.nodes[index].element;
    row.role = Role::ListItem;
    row.states -= States::SELECTABLE;
}

/// A libadwaita dialog has no name, and the sheet inside it also has the role of a dialog.
fn refine_dialog(walk: &mut Walk, index: usize) {
    let is_unnamed = walk.nodes[index].element.name.is_empty();
    let is_sheet =
        |ancestor: &Node| ancestor.native_role() == Native::Dialog && ancestor.parent.is_some();
    if is_unnamed && walk.ancestors(index).any(is_sheet) {
        walk.nodes[index].element.role = Role::Generic;
    } else if is_unnamed {
        let is_title = |part: &Node| {
            part.native_role() == Native::Label
                && part
                    .parent
                    .is_some_and(|ancestor| !walk.nodes[ancestor].element.role.is_control())
        };
        if let Some(title) = walk.find_shown(index, &is_title) {
            walk.nodes[index].element.name = walk.nodes[title].element.name.clone();
        }
    }
}

/// Replaces names that contain markup or a mnemonic's underscore with the label's displayed text.
/// This affects both the label and every widget that is named after it.
pub(super) fn remove_markup(walk: &mut Walk) -> Result<()> {
    let may_have_markup = |&index: &usize| {
        let node = &walk.nodes[index];
        is_widget(node)
            && node.native_role() == Native::Label
            && node.element.name.contains(['_', '<', '&'])
    };
    let labels: Vec<_> = (0..walk.nodes.len()).filter(may_have_markup).collect();
    let query = |&index: &usize| -> Call { get_text(walk.nodes[index].key(), 0, i32::MAX) };
    let replies = walk.session.query_each(&labels, query)?;
    let shown = |(&index, reply): (&usize, Reply)| {
        Some((walk.nodes[index].element.name.clone(), clip_name(&reply.get::<String>()?)))
    };
    let shown: HashMap<_, _> = labels.iter().zip(replies).filter_map(shown).collect();
    for node in walk.nodes.iter_mut().filter(|node| !node.is_foreign()) {
        if let Some(text) = shown.get(&node.element.name) {
            node.element.name.clone_from(text);
        }
    }
    Ok(())
}
