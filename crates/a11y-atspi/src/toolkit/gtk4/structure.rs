//! Recognises widgets by their position and shape, since from GTK 4.12 on they have neither a role
//! of their own nor a class name.

use a11y_core::{Result, Role, States, Traits, Unread};
use atspi::{Role as Native, State};

use crate::model::node::Node;
use crate::protocol::call::Call;
use crate::protocol::constants::{ACCESSIBLE, LABELLED_BY};
use crate::read::canvas;
use crate::read::details::action_names;
use crate::session::context::Walk;
use crate::toolkit::gtk4::widget::{is_popover, is_stack_page, is_widget};

/// The maximum depth of the file chooser in its dialog.
const MAX_FILE_CHOOSER_DEPTH: usize = 4;

pub(super) fn recognise(walk: &mut Walk) -> Result<()> {
    for index in 0..walk.nodes.len() {
        if is_modal(walk, index) {
            let element = &mut walk.nodes[index].element;
            element.role = Role::Dialog;
            element.states |= States::MODAL;
        } else if is_stack_page(&walk.nodes[index]) {
            // A page has its tab's name, including the mnemonic.
            walk.nodes[index].element.name.clear();
        } else if draws_its_own_items(walk, index) {
            walk.nodes[index].element.unread = Some(Unread::NotExposed);
        } else if walk.nodes[index].element.role.is_menu_item()
            && !walk.nodes[index].has(State::HasPopup)
        {
            // Every item reports being "expandable" once the pointer or the focus has left it.
            let item = &mut walk.nodes[index].element;
            item.traits -= Traits::OPENS_MENU;
            if !walk.is_child_of(index, Role::Menubar) {
                walk.nodes[index].element.states -= States::COLLAPSED;
            }
        } else if walk.nodes[index].native_role() == Native::Grouping {
            refine_frame(walk, index)?;
        }
    }
    let drawn: Vec<_> =
        (0..walk.nodes.len()).filter(|&index| is_drawing_area(walk, index)).collect();
    let drawn: Vec<_> = drawn.into_iter().map(|index| walk.nodes[index].key().clone()).collect();
    canvas::mark(walk, |node| drawn.contains(node.key()))?;
    mark_file_choosers(walk)
}

/// Whether a node is a libadwaita dialog, which covers and blocks its whole window but lacks the
/// modal state. A toast also has the alert role, but is small.
fn is_modal(walk: &Walk, index: usize) -> bool {
    let (node, Some(parent)) = (&walk.nodes[index], walk.parent(index)) else { return false };
    let bounds = node.element.bounds.zip(parent.element.bounds);
    matches!(node.native_role(), Native::Dialog | Native::Alert)
        && is_widget(node)
        && !is_popover(node)
        && parent.children.len() > 1
        && bounds.is_some_and(|(rect, ancestor)| rect.encloses(ancestor))
}

/// Names a frame after its title. The title is a plain label, and GTK uses its text as the name of
/// the frame's child, which would hide a button's own text.
fn refine_frame(walk: &mut Walk, index: usize) -> Result<()> {
    let [mut title, mut child] = walk.nodes[index].children[..] else { return Ok(()) };
    // The title and the child are listed in the order in which the app set them.
    if walk.nodes[title].native_role() != Native::Label
        && walk.nodes[child].native_role() == Native::Label
    {
        let relations = Call::on(walk.nodes[title].key(), ACCESSIBLE, "GetRelationSet");
        if walk.session.query_one(relations)?.relation_target(LABELLED_BY).as_ref()
            == Some(walk.nodes[child].key())
        {
            (title, child) = (child, title);
        }
    }
    let text = walk.nodes[title].element.name.clone();
    if walk.nodes[title].native_role() != Native::Label
        || ![text.as_str(), ""].contains(&walk.nodes[child].element.name.as_str())
    {
        return Ok(());
    }
    if !walk.nodes[child].element.role.has_value() {
        walk.nodes[child].element.name.clear();
    }
    walk.nodes[index].element.name = text;
    Ok(())
}

/// Whether a node is a tree view or an icon view, which scrolls and takes the focus but lists only
/// its headers.
fn draws_its_own_items(walk: &Walk, index: usize) -> bool {
    let node = &walk.nodes[index];
    node.element.role == Role::Generic
        && node.has(State::Focusable)
        && walk.parent(index).is_some_and(|ancestor| ancestor.native_role() == Native::ScrollPane)
}

/// Whether a node is a drawing area, which appears as a bare widget. Two other bare widgets are
/// excluded: an empty box, which has an orientation, and the shade behind a sheet, which has a
/// sibling on top of it.
fn is_drawing_area(walk: &Walk, index: usize) -> bool {
    let node = &walk.nodes[index];
    let is_bare = matches!(node.native_role(), Native::Panel | Native::Filler)
        && is_widget(node)
        && node.children.is_empty()
        && !(node.has(State::Horizontal) || node.has(State::Vertical));
    let Some(bounds) = node.element.bounds.filter(|_| is_bare) else { return false };
    let is_shade_of = |other: &Node| {
        other.key() != node.key()
            && other.element.bounds.is_some_and(|other| other.contains(bounds.centre()))
    };
    let mut siblings = walk.parent(index).into_iter().flat_map(|parent| &parent.children);
    !siblings.any(|&other| is_shade_of(&walk.nodes[other]))
        && !walk.ancestors(index).any(|ancestor| ancestor.element.role.is_control())
}

/// Marks file dialogs. The file chooser is recognised by an action that no other widget has.
fn mark_file_choosers(walk: &mut Walk) -> Result<()> {
    let is_candidate = |&index: &usize| {
        let node = &walk.nodes[index];
        node.native_role() == Native::Panel
            && !node.has(State::Vertical)
            && !node.has(State::Horizontal)
            && walk.ancestors(index).count() <= MAX_FILE_CHOOSER_DEPTH
            && walk.nodes[walk.root_of(index)].native_role() == Native::Dialog
    };
    for index in (0..walk.nodes.len()).filter(is_candidate).collect::<Vec<_>>() {
        let actions = action_names(walk.session, &walk.nodes[index].key().clone())?;
        if actions.iter().any(|action| action == "item.toggle-show-hidden") {
            let root = walk.root_of(index);
            walk.nodes[root].element.traits |= Traits::FILE_DIALOG;
        }
    }
    Ok(())
}
