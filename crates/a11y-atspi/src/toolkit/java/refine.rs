//! Corrects the roles, names and states of Swing's components.

use a11y_core::{Fields, Result, Role, States, Traits, Unread};
use atspi::{Role as Native, State};
use foldhash::HashMap;

use crate::model::caches::Caches;
use crate::model::node::Node;
use crate::protocol::call::{Arguments, Call};
use crate::protocol::constants::{ACCESSIBLE, LABEL_FOR, SELECTION};
use crate::protocol::flags::Interfaces;
use crate::protocol::key::Key;
use crate::read::canvas;
use crate::session::context::Walk;
use crate::toolkit::java::transient::Place;

/// The fields of spinners, each with its spinner's name.
#[derive(Default)]
struct SpinnerFields(HashMap<Key, String>);

pub(super) fn correct_node(caches: &mut Caches, node: &mut Node) {
    // Buttons, tabs and menus have a value too.
    if !matches!(node.native_role(), Native::Slider | Native::ScrollBar | Native::ProgressBar) {
        node.interfaces -= Interfaces::VALUE;
    }
    if let Some(name) = caches.get::<SpinnerFields>().0.get(node.key()) {
        node.role_number = Native::SpinButton as u32;
        node.element.name.clone_from(name);
    }
    if node.element.name.get(..6).is_some_and(|start| start.eq_ignore_ascii_case("<html>")) {
        node.element.name = without_html(&node.element.name);
    }
}

fn without_html(html: &str) -> String {
    let pieces = html.split('<').filter_map(|piece| piece.split_once('>'));
    let text: String = pieces
        .flat_map(|(tag, text)| {
            let name = tag.split([' ', '/']).next().unwrap_or_default().to_lowercase();
            [if matches!(&*name, "br" | "p" | "li" | "td" | "div") { " " } else { "" }, text]
        })
        .collect();
    let entities =
        [("&nbsp;", " "), ("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&amp;", "&")];
    entities.iter().fold(text, |text, (entity, plain)| text.replace(entity, plain))
}

/// Corrects a component as soon as it has been described.
pub(super) fn correct_component(walk: &mut Walk, index: usize) {
    let is_in_menu = walk
        .parent(index)
        .is_some_and(|parent| matches!(parent.native_role(), Native::Menu | Native::PopupMenu));
    let node = &mut walk.nodes[index];
    let (is_showing, native) = (node.has(State::Showing), node.native_role());
    let place = Place::of(node.key()).map(|(_, place)| place);
    let is_root = node.parent.is_none();
    let element = &mut node.element;
    element.traits.set(Traits::TRUNCATES_KEYS, is_root);
    match native {
        Native::CheckBox if is_in_menu => element.role = Role::MenuItemCheckbox,
        Native::RadioButton if is_in_menu => element.role = Role::MenuItemRadio,
        // A menu is selected for as long as it is open, and says that it is checked.
        Native::Menu => {
            element.role = Role::MenuItem;
            element.traits |= Traits::OPENS_MENU;
            element.states -= States::CHECKABLE | States::CHECKED;
        }
        // Typing is the only way past a field's own key listeners and input verifier.
        Native::Text | Native::PasswordText if !element.is(States::MULTILINE) => {
            element.traits |= Traits::SILENT_ACTION;
        }
        // A tab list is named after its current tab.
        Native::PageTabList => element.name.clear(),
        // Every tab has the states of its list.
        Native::PageTab => element.states -= States::FOCUSED,
        _ => {}
    }
    if element.role.is_toggle() || place == Some(Place::Control) {
        element.states -= States::SELECTED;
    }
    // Every component claims to take the focus.
    if !element.role.is_control() && !element.role.is_item() && !element.role.is_cell() {
        element
            .states
            .set(States::FOCUSABLE, matches!(native, Native::Table | Native::List | Native::Tree));
    }
    element.states |= match place {
        None if !is_showing && !is_root => States::HIDDEN,
        Some(Place::Child(_) | Place::Cell(..) | Place::Control) if !is_showing => {
            States::OFFSCREEN
        }
        _ => States::empty(),
    };
}

pub(super) fn refine(walk: &mut Walk) -> Result<()> {
    // An app paints its own contents on a panel.
    canvas::mark(walk, |node| {
        matches!(node.native_role(), Native::Panel | Native::Unknown)
            && Place::of(node.key()).is_none()
    })?;
    for index in 0..walk.nodes.len() {
        let node = &walk.nodes[index];
        match node.native_role() {
            // It lists its menu bar after the content.
            Native::LayeredPane => {
                let mut children = node.children.clone();
                children.sort_by_key(|&child| walk.nodes[child].element.role != Role::Menubar);
                walk.nodes[index].children = children;
            }
            _ if node.element.is(States::HIDDEN) || Place::of(node.key()).is_some() => {}
            Native::SpinButton => merge_spinner(walk, index),
            Native::ComboBox => read_combo_box(walk, index)?,
            Native::FileChooser => mark_file_chooser(walk, index),
            Native::ScrollBar => mark_painted_view(walk, index),
            _ => {}
        }
    }
    Ok(())
}

/// Makes a spinner's field stand for it. The spinner's own setter would put a `Double` into a model
/// of integers, and the spinner cannot take the focus.
fn merge_spinner(walk: &mut Walk, spinner: usize) {
    let is_field = |node: &Node| node.interfaces.contains(Interfaces::EDITABLE_TEXT);
    let mut children = walk.nodes[spinner].children.iter();
    let Some(field) = children.find_map(|&child| walk.find_shown(child, &is_field)) else { return };
    let outer = &mut walk.nodes[spinner].element;
    outer.role = Role::Generic;
    let name = std::mem::take(&mut outer.name);
    let key = walk.nodes[field].key().clone();
    walk.session.app.caches.get::<SpinnerFields>().0.insert(key, name.clone());
    walk.nodes[field].element.role = Role::Spinbutton;
    walk.nodes[field].element.name = name;
}

/// The wrapper names a combo box after its choice, unless it has a field or no choice. Only its label
/// knows that the two belong together.
fn read_combo_box(walk: &mut Walk, combo: usize) -> Result<()> {
    let mut children = walk.nodes[combo].children.iter();
    if children.any(|&child| walk.nodes[child].element.role == Role::Textbox) {
        return Ok(());
    }
    if read_face(walk, combo) {
        return Ok(());
    }
    let key = walk.nodes[combo].key().clone();
    let siblings = walk.parent(combo).into_iter().flat_map(|parent| &parent.children);
    let label = siblings
        .take_while(|&&sibling| sibling != combo)
        .map(|&sibling| &walk.nodes[sibling])
        .filter(|sibling| sibling.native_role() == Native::Label)
        .last()
        .map(|label| label.key().clone());
    let [chosen, relations] = walk.session.query([
        Call::on(&key, SELECTION, "GetSelectedChild").with(Arguments::Index(0)),
        Call::on(label.as_ref().unwrap_or(&key), ACCESSIBLE, "GetRelationSet"),
    ])?;
    let label = label.filter(|_| relations.relation_target(LABEL_FOR) == Some(key));
    let element = &mut walk.nodes[combo].element;
    let has_choice = chosen.key().is_some();
    element.value =
        Some(if has_choice { std::mem::take(&mut element.name) } else { String::new() });
    element.labelled_by = label.map(|label| walk.session.handle(label));
    element.loaded |= Fields::VALUE | Fields::LABELLED_BY;
    Ok(())
}

/// Takes a combo box's value from the child that our provider adds, which has the text that it shows.
/// The wrapper then leaves its name alone. Returns false if the app runs without our provider.
fn read_face(walk: &mut Walk, combo: usize) -> bool {
    let is_face =
        |&child: &usize| matches!(walk.nodes[child].native_role(), Native::Label | Native::Icon);
    let Some(face) = walk.nodes[combo].children.iter().copied().find(is_face) else { return false };
    let face = &mut walk.nodes[face];
    face.dropped = true;
    let text = (face.native_role() == Native::Label).then(|| face.element.name.clone());
    let element = &mut walk.nodes[combo].element;
    element.traits.set(Traits::UNREAD_ICON, text.is_none());
    element.value = text;
    element.loaded |= Fields::VALUE;
    true
}

/// Without our provider, a component that an app has written from scratch is not listed at all, as
/// an editor's text area often is. It shows in a panel that has both scroll bars, and nothing for them
/// to scroll.
fn mark_painted_view(walk: &mut Walk, bar: usize) {
    let is_across = |node: &Node| {
        node.element.role == Role::Scrollbar
            && node.has(State::Vertical) != walk.nodes[bar].has(State::Vertical)
    };
    let is_content = |node: &Node| {
        node.native_role() == Native::Viewport
            || node.element.unread.is_some()
            || !matches!(node.element.role, Role::Generic | Role::Scrollbar)
    };
    let outer = std::iter::successors(walk.nodes[bar].parent, |&inner| walk.nodes[inner].parent);
    let holder = outer
        .take_while(|&outer| walk.find_shown(outer, &is_content).is_none())
        .find(|&outer| walk.find_shown(outer, &is_across).is_some());
    if let Some(holder) = holder {
        walk.nodes[holder].element.role = Role::Group;
        walk.nodes[holder].element.unread = Some(Unread::NotExposed);
    }
}

/// A file chooser is a component, which usually fills a dialog.
fn mark_file_chooser(walk: &mut Walk, chooser: usize) {
    let root = walk.root_of(chooser);
    if walk.nodes[root].element.role == Role::Dialog {
        walk.nodes[root].element.traits |= Traits::FILE_DIALOG;
    }
}
