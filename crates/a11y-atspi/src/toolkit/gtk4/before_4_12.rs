//! GTK before 4.12, which also lists unmapped widgets, and names an unlabelled widget after its
//! class.

use a11y_core::{Element, Result, Role, States, Traits, Unread};
use atspi::{Role as Native, State};
use foldhash::HashSet;

use crate::model::bulk::{Bulk, ObjectInfo};
use crate::model::node::Node;
use crate::protocol::batch::Batch;
use crate::protocol::call::Call;
use crate::protocol::constants::COMPONENT;
use crate::protocol::flags::Interfaces;
use crate::protocol::key::Key;
use crate::read::canvas;
use crate::session::context::Walk;
use crate::toolkit::gtk4::list;
use crate::toolkit::gtk4::widget::is_stack_page;

fn is_page_object(object: &ObjectInfo) -> bool {
    !object.interfaces.contains(Interfaces::COMPONENT)
}

fn is_in_stack(bulk: &Bulk, key: &Key) -> bool {
    bulk.get(key).and_then(|found| bulk.get(found.parent.as_ref()?)).is_some_and(is_page_object)
}

/// Before 4.10, the bulk read has hidden widgets that their parent does not count, and objects for
/// the pages of a stack that the stack does not list.
pub(super) fn bulk_children(bulk: &Bulk, key: &Key) -> Option<Vec<Key>> {
    let count = bulk.get(key)?.child_count?;
    let mut found = bulk.listed_under(key);
    found.retain(|(_, child)| child.states.has(State::Visible));
    let shown = |(key, child): (&Key, &ObjectInfo)| match &bulk.listed_under(key)[..] {
        _ if !is_page_object(child) => Some(key.clone()),
        [(page, _)] => Some((*page).clone()),
        _ => None,
    };
    (found.len() == count).then(|| found.into_iter().map(shown).collect())?
}

/// Marks widgets that are unmapped or scrolled away. A widget on a background page has the same
/// states as a visible one. It has no size if it was never shown, and otherwise reports that it
/// does not contain its own centre.
pub(super) fn mark_unmapped(walk: &mut Walk, level: &[usize]) -> Result<()> {
    let mut measured = Vec::new();
    let mut probed = Vec::new();
    for &index in level {
        let node = &walk.nodes[index];
        let Some(parent) = walk.parent(index).filter(|_| !node.element.is(States::HIDDEN)) else {
            continue;
        };
        if is_stack_page(node) && !node.interfaces.contains(Interfaces::COMPONENT) {
            continue;
        }
        let is_page = is_in_stack(&walk.bulk, node.key());
        let in_control = || {
            let mut near =
                walk.ancestors(index).take(4).take_while(|ancestor| !is_popover(ancestor));
            near.any(|ancestor| {
                ancestor.element.role.is_control() || ancestor.element.role == Role::Scrollbar
            })
        };
        if !is_page && !is_popover(node) && in_control() {
            continue;
        }
        // A wrapper is not printed, and its children are checked individually.
        let is_wrapper = node.element.role == Role::Generic;
        if is_page || !is_wrapper {
            probed.push(index);
        }
        let frames_others = node.native_role() == Native::ScrollPane || is_popover(node);
        if is_page || !is_wrapper || frames_others || parent.children.len() > 1 {
            measured.push(index);
        }
    }
    walk.measure(measured)?;
    let mut batch = Batch::<Node>::new();
    for index in probed {
        let Some(bounds) = walk.nodes[index].element.bounds.filter(|bounds| !bounds.is_empty())
        else {
            let state = unmapped_state(&walk.nodes[index]);
            walk.nodes[index].element.states |= state;
            continue;
        };
        let clipped = (walk.ancestors(index).take_while(|ancestor| !is_popover(ancestor)))
            .filter(|ancestor| ancestor.native_role() == Native::ScrollPane)
            .any(|pane| pane.element.bounds.is_some_and(|b| b.intersection(bounds).is_none()));
        let node = &mut walk.nodes[index];
        node.element.states.set(States::OFFSCREEN, clipped);
        let centre = walk.session.quirks.point(&node.element, bounds.centre().x, bounds.centre().y);
        batch.add(
            index,
            Call::on(node.key(), COMPONENT, "Contains").with(centre),
            |node, reply| {
                if reply.get() == Some(false) && !node.element.is(States::OFFSCREEN) {
                    node.element.states |= unmapped_state(node);
                }
            },
        );
    }
    walk.session.run_batch(batch, &mut walk.nodes)?;
    list::number_recycled_rows(walk, level)
}

/// The state for an unmapped widget. A list unmaps the rows that are merely out of view.
fn unmapped_state(node: &Node) -> States {
    if node.element.role.is_item() { States::OFFSCREEN } else { States::HIDDEN }
}

fn is_popover(node: &Node) -> bool {
    let name = &node.element.name;
    let popover =
        name.ends_with("Popover") || name.ends_with("PopoverMenu") || name == "GtkEmojiChooser";
    (node.native_role() == Native::Filler && popover) || node.native_role() == Native::Menu
}

/// Whether a name looks like a class name, such as `GtkButton`, `HistoryView` or `app+Row`.
pub(crate) fn is_class_name(name: &str) -> bool {
    let is_identifier =
        name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_+".contains(&byte));
    let hump = |pair: &[u8]| {
        (pair[0].is_ascii_lowercase() || b"_+".contains(&pair[0])) && pair[1].is_ascii_uppercase()
    };
    is_identifier && name.as_bytes().windows(2).any(hump)
}

pub(super) fn clear_class_title(window: &mut Element) {
    if window.name.starts_with("Gtk") && is_class_name(&window.name) {
        window.name.clear();
    }
}

/// Recognises widgets by their class names, and then clears those names.
pub(super) fn recognise(walk: &mut Walk) -> Result<()> {
    canvas::mark(walk, |node| matches!(&*node.element.name, "GtkDrawingArea" | "GtkGLArea"))?;
    let is_label = |node: &&Node| node.native_role() == Native::Label;
    let shown_texts: HashSet<_> = (walk.nodes.iter().filter(is_label))
        .filter(|label| is_class_name(&label.element.name))
        .map(|label| label.element.name.clone())
        .collect();
    for index in 0..walk.nodes.len() {
        match (&*walk.nodes[index].element.name, walk.nodes[index].parent) {
            ("GtkFrame", _) => refine_frame(walk, index),
            ("GtkFileChooserWidget", _) => {
                let root = walk.root_of(index);
                walk.nodes[root].element.traits |= Traits::FILE_DIALOG;
            }
            // This icon is the arrow of a submenu.
            ("GtkBuiltinIcon", Some(item)) if walk.is_child_of(index, Role::MenuItem) => {
                walk.nodes[item].element.traits |= Traits::OPENS_MENU;
            }
            ("GtkTreeView" | "GtkIconView" | "GtkCellView", _) => {
                walk.nodes[index].element.unread = Some(Unread::NotExposed)
            }
            _ => {}
        }
    }
    for node in &mut walk.nodes {
        if is_popover(node) {
            node.element.traits |= Traits::SURFACE;
        }
        let name = &mut node.element.name;
        if node.parent.is_none() && node.element.role != Role::Combobox {
            clear_class_title(&mut node.element);
        } else if is_class_name(name) && (!shown_texts.contains(name) || name == "GtkLabel") {
            name.clear();
        }
    }
    Ok(())
}

/// Names a frame after its title. The title is a plain label, whose text GTK also appends to the
/// name of the frame's child.
fn refine_frame(walk: &mut Walk, index: usize) {
    let [title, child] = walk.nodes[index].children[..] else { return };
    if walk.nodes[title].native_role() != Native::Label {
        return;
    }
    let title = walk.nodes[title].element.name.clone();
    let child = &mut walk.nodes[child].element;
    if let Some(stripped) = child.name.strip_suffix(&title).filter(|_| !child.role.has_value()) {
        child.name = stripped.trim_end().to_owned();
    }
    walk.nodes[index].element.name = title;
}
