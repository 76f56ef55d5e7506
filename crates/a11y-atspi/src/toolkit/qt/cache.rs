//! Reduces the number of calls to a Qt app, using what earlier reads have learned.

use a11y_core::Role;
use atspi::{Role as Native, State};
use foldhash::{HashMap, HashSet};

use crate::model::node::Node;
use crate::protocol::flags::Interfaces;
use crate::protocol::key::Key;

pub(super) const MAX_CACHED: usize = 50_000;

/// What earlier reads have learned about a Qt app.
#[derive(Default)]
pub(super) struct Cache {
    /// The roles that never change, so that each is queried only once.
    roles: HashMap<Key, u32>,
    /// The highest object number seen in a path. Qt reuses only its latest number, once that object
    /// has been destroyed.
    newest: u64,
    /// The check boxes that were found to have no children, and so are no group boxes.
    plain_check_boxes: HashSet<Key>,
    pub(super) is_quick: HashMap<Key, bool>,
    pub(super) claimed_menu_bars: HashSet<Key>,
    /// The header objects, by table and column.
    pub(super) headers: HashMap<(Key, i32), Key>,
}

pub(super) fn object_number(key: &Key) -> Option<u64> {
    key.rsplit('/').next()?.parse().ok()
}

impl Cache {
    pub(super) fn newest(&self) -> u64 {
        self.newest
    }

    pub(super) fn role(&self, key: &Key) -> Option<u32> {
        self.roles.get(key).copied()
    }

    pub(super) fn may_be_group_box(&self, node: &Node) -> bool {
        node.element.role == Role::Checkbox && !self.plain_check_boxes.contains(node.key())
    }

    /// Records an object's number, and returns whether Qt may reuse its path for another object.
    pub(super) fn may_be_reused(&mut self, key: &Key) -> bool {
        let Some(number) = object_number(key) else {
            return false;
        };
        self.newest = self.newest.max(number);
        number == self.newest
    }

    pub(super) fn record_read(&mut self, nodes: &[Node]) {
        for gone in nodes.iter().filter(|node| node.dropped && node.element.column.is_some()) {
            self.headers.retain(|_, header| header != gone.key());
        }
        if self.plain_check_boxes.len() >= MAX_CACHED {
            self.plain_check_boxes.clear();
        }
        let is_plain = |node: &&Node| {
            node.element.role == Role::Checkbox
                && node.children_listed
                && node.children.is_empty()
                && self.roles.contains_key(node.key())
        };
        self.plain_check_boxes.extend(nodes.iter().filter(is_plain).map(|node| node.key().clone()));
    }
}

/// Caches a node's role, and derives its interfaces from the role.
pub(super) fn infer_interfaces(node: &mut Node, cache: &mut Cache) {
    // A text browser calls itself a label, and has its text in place of a name.
    if node.native_role() == Native::Label && node.has(State::MultiLine) {
        node.role_number = Native::Text as u32;
    }
    let text = Interfaces::TEXT | Interfaces::EDITABLE_TEXT;
    node.interfaces = Interfaces::ACTION
        | match node.native_role() {
            _ if node.has(State::ManagesDescendants) => Interfaces::TABLE,
            Native::Text | Native::PasswordText => text,
            Native::SpinButton => text | Interfaces::VALUE,
            Native::Slider | Native::Dial | Native::ScrollBar | Native::ProgressBar => {
                Interfaces::VALUE
            }
            _ => Interfaces::empty(),
        };
    // A text field can turn into a password field, which changes its role.
    let may_change =
        matches!(node.native_role(), Native::Text | Native::PasswordText | Native::Invalid);
    if !cache.may_be_reused(node.key()) && !may_change && !cache.roles.contains_key(node.key()) {
        if cache.roles.len() >= MAX_CACHED {
            cache.roles.clear();
        }
        cache.roles.insert(node.key().clone(), node.role_number);
    }
}

pub(super) fn may_have_children(node: &Node) -> bool {
    match node.element.role {
        Role::Button => node.has(State::HasPopup) || node.native_role() == Native::PushButtonMenu,
        Role::Text | Role::Checkbox | Role::Radio | Role::Tab | Role::Slider | Role::Scrollbar => {
            false
        }
        Role::Progressbar | Role::Separator => false,
        role => !role.is_cell() && node.element.position.is_none(),
    }
}
