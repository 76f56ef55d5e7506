//! Corrects Qt's group boxes. One that can be checked is a check box with children, and one inside
//! another has the outer one's title as its name.

use a11y_core::{Role, States, Traits};
use atspi::Role as Native;

use crate::model::node::Node;
use crate::session::context::Walk;

pub(super) fn is_checkable_group(node: &Node) -> bool {
    node.native_role() == Native::CheckBox && !node.children.is_empty()
}

pub(super) fn may_be_group(node: &Node) -> bool {
    node.native_role() == Native::Panel || is_checkable_group(node)
}

/// Qt gives a group's title to each widget in it that has neither a text nor a label of its own.
fn title_from_children(walk: &Walk, group: usize) -> Option<String> {
    let children = || walk.nodes[group].children.iter().map(|&child| &walk.nodes[child]);
    let has_no_text = |child: &&Node| {
        may_be_group(child)
            || child.native_role() == Native::Filler
            || matches!(
                child.element.role,
                Role::Textbox | Role::Spinbutton | Role::Slider | Role::Listbox | Role::Table
            )
    };
    let is_label = |name: &str| {
        children().any(|child| child.native_role() == Native::Label && child.element.name == name)
    };
    let mut names = children().filter(has_no_text).map(|child| &child.element.name);
    names.find(|name| !name.is_empty() && !is_label(name)).cloned()
}

/// This must run while the widgets in a group still have the names that Qt gave them.
pub(super) fn name_nested(walk: &mut Walk) {
    for index in 0..walk.nodes.len() {
        let node = &walk.nodes[index];
        let has_outer_title = walk
            .parent(index)
            .is_some_and(|outer| may_be_group(outer) && outer.element.name == node.element.name);
        if may_be_group(node) && has_outer_title && !node.element.name.is_empty() {
            let title = title_from_children(walk, index);
            let element = &mut walk.nodes[index].element;
            element.states.set(States::GUESSED, title.is_some() && element.role == Role::Checkbox);
            element.name = title.unwrap_or_default();
        }
    }
}

/// Turns each checkable group into a group that holds its check box, and then its widgets.
pub(super) fn split_checkable(walk: &mut Walk, is_quick: &[bool]) {
    for (index, _) in is_quick.iter().enumerate().filter(|(_, is_quick)| !**is_quick) {
        if !is_checkable_group(&walk.nodes[index]) || walk.nodes[index].element.has(Traits::WEB) {
            continue;
        }
        let node = &mut walk.nodes[index];
        // It ignores a request for the focus, and its box is somewhere in its top edge.
        node.element.traits -= Traits::SILENT_ACTION;
        node.element.traits |= Traits::UNRELIABLE_BOUNDS;
        let (key, widgets) = (node.key().clone(), std::mem::take(&mut node.children));
        let Some(outer) = node.parent else { continue };
        let Some(group) = walk.add(format!("{key}/group").into(), Some(outer)) else { continue };
        walk.nodes[outer].children.pop();
        walk.nodes[outer]
            .children
            .iter_mut()
            .filter(|child| **child == index)
            .for_each(|child| *child = group);
        let own = walk.nodes[index].element.clone();
        let element = &mut walk.nodes[group].element;
        (element.role, element.name, element.address) = (Role::Group, own.name, Some(key));
        element.states = own.states & (States::HIDDEN | States::OFFSCREEN | States::DISABLED);
        for part in [index].into_iter().chain(widgets) {
            walk.nodes[part].parent = Some(group);
            walk.nodes[group].children.push(part);
        }
    }
}
