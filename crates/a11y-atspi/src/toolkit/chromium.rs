//! Chromium, and the apps that are built on it.

use a11y_core::{Element, Fields, Result, Role, States, Traits, Unread};
use atspi::{Role as Native, State};

use crate::call::{ACCESSIBLE, Batch, Call, Key};
use crate::fields::{attribute, attributes};
use crate::link::Session;
use crate::node::Node;
use crate::walk::Walk;

/// Chromium builds its tree once it is asked something that only an assistive tool would ask.
pub(crate) fn wake(session: &mut Session, root: &Key) -> Result<()> {
    session.ask([attributes(root), Call::on(root, ACCESSIBLE, "GetRelationSet")]).map(drop)
}

pub(super) fn refine(walk: &mut Walk) -> Result<()> {
    let mut landmarks = Batch::<Node>::new();
    for at in 0..walk.nodes.len() {
        let node = &mut walk.nodes[at];
        let is_leaf = node.children.is_empty() && !node.element.is(States::HIDDEN);
        match node.element.role {
            // These stand in for a page, or a whole window, that is still to be described.
            Role::Document if is_leaf && !node.has(State::Focusable) => {
                node.element.unread = Some(Unread::NotBuilt);
            }
            Role::Window if is_leaf && !node.element.name.is_empty() => {
                node.element.unread = Some(Unread::NotBuilt);
            }
            Role::Combobox if !node.has(State::Editable) => select_value(walk, at),
            // A label is a box around its text and, often, its field.
            Role::Text if !is_leaf && node.native() != Native::Static => {
                node.element.role = Role::Generic;
                node.element.name.clear();
            }
            Role::Text if is_bullet(&node.element.name) => node.dropped = true,
            Role::Tab => {
                let title = without_memory_use(&node.element.name).len();
                node.element.name.truncate(title);
            }
            Role::Region => landmarks.add(at, attributes(node.key()), |node, reply| {
                let role = Role::parse(&attribute(reply, &["xml-roles"]));
                node.element.role = role.unwrap_or(Role::Region);
            }),
            // A number field is typed into, as its page expects. Setting its value fires no event.
            Role::Spinbutton if node.has(State::Editable) => node.element.traits -= Traits::NUMBER,
            _ => {}
        }
    }
    walk.session.run(landmarks, &mut walk.nodes)
}

/// Selecting an option of a list box fires no `input` event, so the page would not know.
pub(crate) fn selects_only_by_pointer(element: &Element) -> bool {
    element.role == Role::Option
}

/// A tab's name ends in a figure that changes by itself: `Inbox - Memory usage - 23.8 MB`.
fn without_memory_use(name: &str) -> &str {
    let is_size = |text: &str| {
        text.starts_with(|c: char| c.is_ascii_digit())
            && [" KB", " MB", " GB"].iter().any(|unit| text.ends_with(unit))
    };
    match name.rsplitn(3, " - ").collect::<Vec<_>>()[..] {
        [size, _, title] if is_size(size) => title,
        _ => name,
    }
}

fn is_bullet(text: &str) -> bool {
    matches!(text, "• " | "◦ " | "■ " | "▪ ")
}

/// A `<select>` has no value, only a selected option in a list that is hidden while it is closed.
fn select_value(walk: &mut Walk, at: usize) {
    let lists = walk.nodes[at].children.iter().map(|&list| &walk.nodes[list]);
    let mut options =
        lists.flat_map(|list| &list.children).map(|&option| &walk.nodes[option].element);
    let selected =
        options.find(|option| option.is(States::SELECTED)).map(|option| option.name.clone());
    let shown = || {
        Some(
            walk.nodes[walk.first(at, &|node| node.native() == Native::Static)?]
                .element
                .name
                .clone(),
        )
    };
    let value = selected.or_else(shown);
    let element = &mut walk.nodes[at].element;
    element.value = value;
    element.known |= Fields::VALUE;
}
