//! Qt 5 and 6. There is no bulk read, so the aim is few calls for each object.

use a11y_core::{Element, Fields, Result, Role, States};
use atspi::{Role as Native, State};
use foldhash::HashMap;

use crate::call::Key;
use crate::node::{Interfaces, Node};
use crate::walk::Walk;

const MOST_REMEMBERED: usize = 50_000;

/// Qt never reuses an object's path, and these roles never change, so each is asked for once.
#[derive(Default)]
pub(crate) struct Roles(HashMap<Key, u32>);

impl Roles {
    pub(crate) fn get(&self, key: &Key) -> Option<u32> {
        self.0.get(key).copied()
    }
}

/// Remembers the role, and works out the interfaces from it.
pub(crate) fn learn(node: &mut Node, roles: &mut Roles) {
    let text = Interfaces::TEXT | Interfaces::EDITABLE_TEXT;
    node.interfaces = Interfaces::ACTION
        | match node.native() {
            _ if node.has(State::ManagesDescendants) => Interfaces::TABLE,
            Native::Text | Native::PasswordText => text,
            Native::SpinButton => text | Interfaces::VALUE,
            Native::Slider | Native::Dial | Native::ScrollBar | Native::ProgressBar => {
                Interfaces::VALUE
            }
            _ => Interfaces::empty(),
        };
    // A field can start to hide what is typed into it.
    let may_change = matches!(node.native(), Native::Text | Native::PasswordText | Native::Invalid);
    if !may_change && !roles.0.contains_key(node.key()) {
        if roles.0.len() >= MOST_REMEMBERED {
            roles.0.clear();
        }
        roles.0.insert(node.key().clone(), node.role_number);
    }
}

pub(crate) fn may_have_children(node: &Node) -> bool {
    match node.element.role {
        Role::Button => node.has(State::HasPopup) || node.native() == Native::PushButtonMenu,
        Role::Text | Role::Checkbox | Role::Radio | Role::Tab | Role::Slider | Role::Scrollbar => {
            false
        }
        Role::Progressbar | Role::Separator => false,
        role => !role.is_cell() && node.element.position.is_none(),
    }
}

/// Qt 5 says that the list of a closed combo box is showing. It has no size.
pub(super) fn judge(walk: &mut Walk, level: &[usize]) -> Result<()> {
    let is_list = |&at: &usize| {
        let element = &walk.nodes[at].element;
        let in_combo = walk.parent(at).is_some_and(|parent| parent.element.role == Role::Combobox);
        in_combo && element.role == Role::Listbox && !element.is(States::HIDDEN)
    };
    let lists: Vec<_> = level.iter().copied().filter(is_list).collect();
    walk.measure(lists.iter().copied())?;
    for at in lists {
        let element = &mut walk.nodes[at].element;
        element.states.set(States::HIDDEN, element.bounds.is_none_or(|bounds| bounds.is_empty()));
    }
    Ok(())
}

pub(super) fn refine(walk: &mut Walk) {
    for at in 0..walk.nodes.len() {
        // The page of a tab widget comes before its tabs.
        if let [page, tabs] = walk.nodes[at].children[..]
            && walk.nodes[tabs].element.role == Role::Tablist
        {
            walk.nodes[at].children = vec![tabs, page];
        }
        let in_row = walk.parent(at).is_some_and(|parent| parent.element.role == Role::Row);
        let element = &mut walk.nodes[at].element;
        match element.role {
            // Its name is its current text. Its label is only a relation.
            Role::Combobox => {
                element.value = Some(std::mem::take(&mut element.name));
                element.known |= Fields::VALUE;
            }
            // Its name is that of its current tab.
            Role::Tablist => element.name.clear(),
            // Before 6.5, the current tab is "focused" wherever the focus is.
            Role::Tab if element.is(States::FOCUSED) => {
                element.states = (element.states - States::FOCUSED) | States::SELECTED;
            }
            Role::TreeItem if in_row => element.role = Role::Cell,
            _ => {}
        }
    }
}

/// Selecting an item only highlights it. It does not become the current item, which is what most
/// apps go by.
pub(crate) fn selects_only_by_pointer(element: &Element) -> bool {
    element.role != Role::Tab && !element.is(States::OFFSCREEN)
}
