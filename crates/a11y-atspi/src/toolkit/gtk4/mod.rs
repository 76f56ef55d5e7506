//! GTK 4. It exposes every widget as it is, so much of it must be folded into controls.

mod act;
mod list;

use a11y_core::backend::{Action, Delivery, Details, Extra};
use a11y_core::{Branch, Element, Fields, Result, Role, States, Traits, Unread};
use atspi::{Role as Native, State};
use foldhash::HashSet;

use super::{gtk3, web};
use crate::bulk::{Bulk, Described};
use crate::call::{Batch, COMPONENT, Call, Key, WINDOW};
use crate::link::Session;
use crate::node::{Interfaces, Node};
use crate::quirks::Quirks;
use crate::walk::{self, Walk};
use crate::{canvas, order, visibility, windows};

pub(super) struct Gtk4;

impl Quirks for Gtk4 {
    /// GTK 4 has no screen coordinates.
    fn coordinates(&self) -> u32 {
        WINDOW
    }

    /// GTK 4.8 reads -1 as 0.
    fn end_of_text(&self) -> i32 {
        i32::MAX
    }

    fn measure_windows(&self, walk: &mut Walk) -> Result<()> {
        walk.nodes.iter_mut().for_each(|window| untitle(&mut window.element));
        windows::measure_in(walk, &[WINDOW])
    }

    fn fetch(
        &self,
        session: &mut Session,
        roots: &[&Element],
        extra: &Extra,
    ) -> Result<Vec<Branch>> {
        let mut branches = walk::fetch(session, roots, extra)?;
        branches.iter_mut().try_for_each(|branch| list::complete(session, branch, extra))?;
        Ok(branches)
    }

    /// An object is in the bulk read only once it has been asked for. GTK describes it in a signal at
    /// that moment, which saves four calls for each object of a first read.
    fn announces_children(&self) -> bool {
        true
    }

    fn judge(&self, walk: &mut Walk, level: &[usize]) -> Result<()> {
        // `Showing` says nothing: some versions always set it, and others never.
        let is_invisible = |&at: &usize| !walk.nodes[at].has(State::Visible);
        let invisible: Vec<_> = level.iter().copied().filter(is_invisible).collect();
        visibility::by_states(walk, invisible);
        judge(walk, level)
    }

    fn bulk_children(&self, walk: &Walk, key: &Key) -> Option<Vec<Key>> {
        let count = walk.bulk.get(key)?.child_count?;
        let mut found = walk.bulk.listed_under(key);
        // GTK does not count hidden widgets, yet lists them.
        found.retain(|(_, child)| child.states.has(State::Visible));
        let shown = |(key, child): (&Key, &Described)| match &walk.bulk.listed_under(key)[..] {
            _ if !is_stack_page(child) => Some(key.clone()),
            [(page, _)] => Some((*page).clone()),
            _ => None,
        };
        (found.len() == count).then(|| found.into_iter().map(shown).collect())?
    }

    fn refine(&self, walk: &mut Walk) -> Result<()> {
        // There is no role for a canvas, and a widget is named after its class.
        canvas::mark(walk, |node| matches!(&*node.element.name, "GtkDrawingArea" | "GtkGLArea"))?;
        refine(walk);
        web::refine(walk, web::Engine::Other)
    }

    fn details(&self, session: &mut Session, element: &Element) -> Result<Details> {
        gtk3::details_with_notch(session, element)
    }

    fn perform(
        &self,
        session: &mut Session,
        element: &Element,
        action: &Action,
    ) -> Result<Delivery> {
        act::perform(session, element, action)
    }
}

/// GTK puts an object that is no widget between a stack and each of its pages.
fn is_stack_page(object: &Described) -> bool {
    !object.interfaces.contains(Interfaces::COMPONENT)
}

fn is_in_stack(bulk: &Bulk, key: &Key) -> bool {
    bulk.get(key).and_then(|found| bulk.get(found.parent.as_ref()?)).is_some_and(is_stack_page)
}

/// A widget on a page that is not in front has the same states as one in view. It has no size if it
/// was never shown, and otherwise denies that it contains its own centre.
fn judge(walk: &mut Walk, level: &[usize]) -> Result<()> {
    let (mut measured, mut probed) = (Vec::new(), Vec::new());
    for &at in level {
        let node = &walk.nodes[at];
        let Some(parent) = walk.parent(at).filter(|_| !node.element.is(States::HIDDEN)) else {
            continue;
        };
        let is_page = is_in_stack(&walk.bulk, node.key());
        let in_control = || {
            let mut near = walk.above(at).take(4).take_while(|outer| !is_popover(outer));
            near.any(|outer| {
                outer.element.role.is_control() || outer.element.role == Role::Scrollbar
            })
        };
        if !is_page && !is_popover(node) && in_control() {
            continue;
        }
        // A wrapper prints nothing, and what is in it will speak for itself.
        let is_wrapper = node.element.role == Role::Generic;
        if is_page || !is_wrapper {
            probed.push(at);
        }
        let frames_others = node.native() == Native::ScrollPane || is_popover(node);
        if is_page || !is_wrapper || frames_others || parent.children.len() > 1 {
            measured.push(at);
        }
    }
    walk.measure(measured)?;
    let mut batch = Batch::<Node>::new();
    for at in probed {
        let Some(own) = walk.nodes[at].element.bounds.filter(|own| !own.is_empty()) else {
            let state = unmapped(&walk.nodes[at]);
            walk.nodes[at].element.states |= state;
            continue;
        };
        let clipped = (walk.above(at).take_while(|outer| !is_popover(outer)))
            .filter(|outer| outer.native() == Native::ScrollPane)
            .any(|pane| pane.element.bounds.is_some_and(|b| b.intersection(own).is_none()));
        let node = &mut walk.nodes[at];
        node.element.states.set(States::OFFSCREEN, clipped);
        let centre = walk.session.quirks.point(&node.element, own.centre().x, own.centre().y);
        batch.add(at, Call::on(node.key(), COMPONENT, "Contains").with(centre), |node, reply| {
            if reply.get() == Some(false) && !node.element.is(States::OFFSCREEN) {
                node.element.states |= unmapped(node);
            }
        });
    }
    walk.session.run(batch, &mut walk.nodes)?;
    list::number_rows(walk, level)
}

/// A list unmaps the rows that are out of view.
fn unmapped(node: &Node) -> States {
    if node.element.role.is_item() { States::OFFSCREEN } else { States::HIDDEN }
}

fn is_popover(node: &Node) -> bool {
    let name = &node.element.name;
    let popover =
        name.ends_with("Popover") || name.ends_with("PopoverMenu") || name == "GtkEmojiChooser";
    (node.native() == Native::Filler && popover) || node.native() == Native::Menu
}

/// A widget with no label is named after its class: `GtkButton`, `HistoryView`, `app+Row`.
fn is_class_name(name: &str) -> bool {
    let is_identifier =
        name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_+".contains(&byte));
    let hump = |pair: &[u8]| {
        (pair[0].is_ascii_lowercase() || b"_+".contains(&pair[0])) && pair[1].is_ascii_uppercase()
    };
    is_identifier && name.as_bytes().windows(2).any(hump)
}

fn untitle(window: &mut Element) {
    if window.name.starts_with("Gtk") && is_class_name(&window.name) {
        window.name.clear();
    }
}

fn refine(walk: &mut Walk) {
    let is_label = |node: &&Node| node.native() == Native::Label;
    let shown_texts: HashSet<_> = (walk.nodes.iter().filter(is_label))
        .filter(|label| is_class_name(&label.element.name))
        .map(|label| label.element.name.clone())
        .collect();
    for at in 0..walk.nodes.len() {
        match &*walk.nodes[at].element.name {
            "GtkFrame" => frame(walk, at),
            "GtkFileChooserWidget" => {
                let top = std::iter::successors(Some(at), |&at| walk.nodes[at].parent).last();
                walk.nodes[top.unwrap_or(at)].element.traits |= Traits::FILE_DIALOG;
            }
            // The arrow of a submenu, and any item of a menu bar.
            "GtkBuiltinIcon"
                if walk.parent(at).is_some_and(|item| item.element.role == Role::MenuItem) =>
            {
                opens_menu(walk, walk.nodes[at].parent)
            }
            _ if walk.parent(at).is_some_and(|bar| bar.element.role == Role::Menubar) => {
                opens_menu(walk, Some(at))
            }
            _ if walk.nodes[at].native() == Native::TreeTable => list::column_view(walk, at),
            "GtkTreeView" | "GtkIconView" | "GtkCellView" => {
                walk.nodes[at].element.unread = Some(Unread::NotExposed)
            }
            _ => {}
        }
    }
    // From the leaves up, so that a control sees its parts already tidied.
    for at in (0..walk.nodes.len()).rev() {
        let node = &mut walk.nodes[at];
        if is_popover(node) {
            node.element.traits |= Traits::SURFACE;
        }
        let name = &mut node.element.name;
        if node.parent.is_none() && node.element.role != Role::Combobox {
            untitle(&mut node.element);
        } else if is_class_name(name) && (!shown_texts.contains(name) || name == "GtkLabel") {
            name.clear();
        }
        control(walk, at);
    }
    let containers = order::containers(walk);
    order::sort(walk, &containers);
}

fn opens_menu(walk: &mut Walk, item: Option<usize>) {
    item.into_iter().for_each(|item| walk.nodes[item].element.traits |= Traits::OPENS_MENU);
}

/// A frame's title is a plain label, which GTK also appends to the name of the frame's child.
fn frame(walk: &mut Walk, at: usize) {
    let [title, child] = walk.nodes[at].children[..] else { return };
    if walk.nodes[title].native() != Native::Label {
        return;
    }
    let title = walk.nodes[title].element.name.clone();
    let child = &mut walk.nodes[child].element;
    if let Some(own) = child.name.strip_suffix(&title).filter(|_| !child.role.has_value()) {
        child.name = own.trim_end().to_owned();
    }
    walk.nodes[at].element.name = title;
}

fn is_text(node: &Node) -> bool {
    node.element.role == Role::Text && !node.element.name.is_empty()
}

fn control(walk: &mut Walk, at: usize) {
    match walk.nodes[at].element.role {
        Role::Button => button(walk, at),
        Role::Combobox => drop_down(walk, at),
        Role::Tab | Role::Tablist => {
            // Its label has the name, without the mnemonic.
            let has_label = walk.first(at, &is_text).is_some();
            let name = &mut walk.nodes[at].element.name;
            if matches!(&**name, "Tab" | "Tab list") || (name.contains('_') && has_label) {
                name.clear();
            }
        }
        // Its second label is its shortcut.
        role if role.is_menu_item() && !walk.nodes[at].element.name.is_empty() => {
            let is_other =
                |part: &Node| is_text(part) && part.element.name != walk.nodes[at].element.name;
            let mut parts = walk.nodes[at]
                .children
                .iter()
                .filter(|&&part| !walk.nodes[part].element.traits.contains(Traits::SURFACE));
            if let Some(shortcut) = parts.find_map(|&part| walk.first(part, &is_other)) {
                walk.nodes[at].element.description =
                    std::mem::take(&mut walk.nodes[shortcut].element.name);
            }
        }
        Role::List => {
            walk.nodes[at].element.role = Role::Listbox;
            for item in walk.nodes[at].children.clone() {
                let item = &mut walk.nodes[item].element;
                if item.role == Role::ListItem {
                    item.role = Role::Option;
                }
            }
        }
        Role::Generic
            if walk.nodes[at].element.unread.is_some()
                || walk.nodes[at].element.traits.contains(Traits::SURFACE) =>
        {
            walk.nodes[at].element.role = Role::Group;
        }
        // The value is on the range inside it.
        Role::Scrollbar => {
            if let [range] = walk.nodes[at].children[..] {
                let Element { handle, traits, .. } = walk.nodes[range].element.clone();
                (walk.nodes[at].element.handle, walk.nodes[at].element.traits) = (handle, traits);
                walk.nodes[range].dropped = true;
            }
        }
        _ => {}
    }
}

fn button(walk: &mut Walk, at: usize) {
    let node = &mut walk.nodes[at];
    if node.has(State::Pressed) {
        node.element.states |= States::CHECKABLE | States::CHECKED;
    }
    // Its label and its relation to that label both go into its name: "7 7".
    let name = &mut node.element.name;
    let plain = name.replacen('_', "", 1);
    let doubled = |name: &str| {
        let half = name.len() / 2;
        (name.as_bytes().get(half) == Some(&b' ') && name[..half] == name[half + 1..])
            .then(|| name[..half].to_owned())
    };
    if let Some(once) = doubled(name).or_else(|| doubled(&plain)) {
        *name = once;
    }
    // A menu button is a shell around the button that acts.
    let is_button = |child: &usize| walk.nodes[*child].element.role == Role::Button;
    if let Some(inner) = walk.nodes[at].children.iter().copied().find(is_button) {
        let outer = &mut walk.nodes[at].element;
        outer.role = Role::Generic;
        let (name, description) = (std::mem::take(&mut outer.name), outer.description.clone());
        let bounds = outer.bounds;
        let inner = &mut walk.nodes[inner].element;
        if inner.name.is_empty() {
            (inner.name, inner.description) = (name, description);
        }
        inner.bounds = inner.bounds.or(bounds);
        inner.traits |= Traits::OPENS_MENU;
        let open = inner.is(States::CHECKED);
        inner.states -= States::CHECKABLE | States::CHECKED;
        inner.states |= if open { States::EXPANDED } else { States::COLLAPSED };
    }
}

/// A drop-down shows its value in a button inside it.
fn drop_down(walk: &mut Walk, at: usize) {
    let is_face = |node: &Node| node.element.role == Role::Button;
    let Some(face) = walk.first(at, &is_face) else { return };
    let label = walk.first(face, &is_text).map(|label| walk.nodes[label].element.name.clone());
    let states = walk.nodes[face].element.states;
    let unexposed = walk.first(face, &|part| part.element.unread.is_some());
    walk.nodes[face].dropped = true;
    let element = &mut walk.nodes[at].element;
    element.value = label;
    element.unread = unexposed.map(|_| Unread::NotExposed);
    element.known |= Fields::VALUE;
    element.states |= states & (States::FOCUSABLE | States::FOCUSED);
    element.states.set(States::EXPANDED, states.contains(States::CHECKED));
}
