//! The record that an action is for, where it is one of several: a row, a card, or the label before
//! one of many identical controls. An app may move or refill these at any moment.

use std::time::Duration;

use a11y_core::backend::FetchOptions;
use a11y_core::context::{Relation, context};
use a11y_core::text::without_times;
use a11y_core::{Element, Fields, Handle, InWindow, NodeId, Rect, Result, Role, Traits, View};
use foldhash::{HashMap, HashSet};

use crate::query::geometry::is_in_drop_down;
use crate::report::action::Via;
use crate::runtime::call::Call;
use crate::snapshot::model::{Node, Snapshot};
use crate::timing::{NATIVE_ACTION_LAG, PAGE_CLICK_LAG, POINTER_LAG};

/// The first texts of a row say which record it is.
const MAX_NAMING_PARTS: usize = 2;
/// A group with more elements is a part of the window, and no card.
const MAX_CARD_SIZE: usize = 200;

/// The elements whose names say which record an entry of a list is.
fn naming_parts(entry: Node) -> Vec<Node> {
    if !entry.name.is_empty() && entry.role != Role::Row {
        return vec![entry];
    }
    let is_text = |part: &Node| {
        let is_plain_cell = part.role.is_cell() && part.is_leaf();
        !part.name.is_empty()
            && (is_plain_cell || matches!(part.role, Role::Text | Role::Heading | Role::Link))
    };
    entry.descendants().take(MAX_CARD_SIZE).filter(is_text).take(MAX_NAMING_PARTS).collect()
}

fn join_names<'a>(names: impl Iterator<Item = &'a str>) -> String {
    without_times(&names.collect::<Vec<_>>().join(", "))
}

pub(crate) fn record_name(entry: Node) -> String {
    join_names(naming_parts(entry).into_iter().map(|part| &*part.element().name))
}

/// The entries of a list, each with its position.
fn list_entries(list: Node) -> impl Iterator<Item = (usize, Node)> {
    let entries = list.children().filter(|child| !child.tree().is_header_row(child.index()));
    entries.enumerate().map(|(index, entry)| (entry.position.unwrap_or(index), entry))
}

fn entry_around(target: Node) -> Option<Node> {
    let (tree, id) = (target.tree(), target.index());
    if target.has(Traits::SHEET) || target.role.is_menu_item() || is_in_drop_down(tree, id) {
        return None;
    }
    let has_twin = |entry: Node| {
        let is_twin =
            |other: Node| other != target && other.role == target.role && other.name == target.name;
        target.role.is_control()
            && entry.parent().is_some_and(|list| list.descendants().any(is_twin))
    };
    let is_card = |outer: Node| {
        matches!(outer.role, Role::Group | Role::Article)
            && tree.subtree(outer.index()).len() <= MAX_CARD_SIZE
            && has_twin(outer)
    };
    target.ancestors().find(|&outer| outer.role.is_item() || is_card(outer)).or_else(|| {
        // Identical controls outside a table are identified by the text that precedes them.
        let texts = if has_twin(target) { context(tree, id) } else { Vec::new() };
        let labels = texts.iter().filter(|entry| {
            matches!(entry.relation, Relation::Label | Relation::OwnText | Relation::Heading)
        });
        labels
            .map(|entry| target.snapshot().node(entry.source))
            .rfind(|label| label.parent() == target.parent())
    })
}

/// The element whose bounds show whether the target's record has moved.
pub(crate) fn record_marker(target: Node) -> Option<NodeId> {
    naming_parts(entry_around(target)?).first().map(|part| part.index())
}

/// What a record's own elements show at one moment.
#[derive(PartialEq)]
pub(crate) struct RecordState {
    name: String,
    bounds: Option<Rect<InWindow>>,
}

/// How a record has come to be at another position.
#[derive(Clone, Copy)]
pub(crate) struct RecordMove {
    /// Its elements have stayed where they were, and show another record.
    pub(crate) is_refill: bool,
    /// The list has a record that it did not have.
    pub(crate) has_grown: bool,
}

#[derive(Clone)]
pub(crate) struct Record {
    pub(crate) list: Handle,
    pub(crate) name: String,
    position: usize,
    parts: Vec<Element>,
}

impl Record {
    pub(crate) fn around(target: Node) -> Option<Self> {
        Self::of_entry(entry_around(target)?)
    }

    fn of_entry(entry: Node) -> Option<Self> {
        let list = entry.parent()?;
        let (position, _) = list_entries(list).find(|(_, each)| *each == entry)?;
        let parts: Vec<_> =
            naming_parts(entry).into_iter().map(|part| part.element().clone()).collect();
        (!parts.is_empty()).then(|| Self {
            list: list.handle.clone(),
            name: record_name(entry),
            position,
            parts,
        })
    }

    /// The same record in another snapshot.
    pub(crate) fn find_in(&self, snapshot: &Snapshot) -> Option<Self> {
        let mut entries = list_entries(snapshot.find(&self.list)?).map(|(_, entry)| entry);
        Self::of_entry(entries.find(|&entry| record_name(entry) == self.name)?)
    }

    pub(crate) fn is_in_page(&self) -> bool {
        self.parts.iter().any(|part| part.has(Traits::WEB))
    }

    /// How long after an action a move of its list can still come first, or be reported late.
    pub(crate) fn lag(&self, call: &Call, via: Via) -> Duration {
        call.time(match via {
            _ if self.is_in_page() => PAGE_CLICK_LAG,
            Via::Action => NATIVE_ACTION_LAG,
            _ => POINTER_LAG,
        })
    }

    /// Its state in the snapshot that it came from. The bounds matter only to the pointer.
    pub(crate) fn known_state(&self, via: Via) -> RecordState {
        RecordState {
            name: self.name.clone(),
            bounds: self.parts.first().and_then(|part| part.bounds).filter(|_| via == Via::Pointer),
        }
    }

    /// Asks the app about the record's own elements alone, which is quick.
    pub(crate) fn read_state(&self, call: &Call, via: Via) -> Result<RecordState> {
        let roots: Vec<_> = self.parts.iter().collect();
        let options = FetchOptions { no_scrolling: true, ..FetchOptions::default() };
        let tree =
            View::new(call.accessibility().fetch(&roots, &options, &call.deadline)?, false, call)?
                .tree;
        let first_name =
            |root| tree.subtree(root).map(|id| &*tree[id].name).find(|name| !name.is_empty());
        let mut state =
            RecordState { name: join_names(tree.roots().filter_map(first_name)), bounds: None };
        if let Some(mut marker) =
            self.parts.first().filter(|_| self.known_state(via).bounds.is_some()).cloned()
        {
            marker.loaded -= Fields::BOUNDS;
            call.accessibility().load(&mut [&mut marker], Fields::BOUNDS, &call.deadline)?;
            state.bounds = marker.bounds;
        }
        Ok(state)
    }

    pub(crate) fn is_in_place(&self, snapshot: &Snapshot) -> bool {
        let mut entries = snapshot.find(&self.list).into_iter().flat_map(list_entries);
        entries
            .any(|(position, entry)| position == self.position && record_name(entry) == self.name)
    }

    /// None unless the record, which came from `before`, is at another position in `after`.
    pub(crate) fn find_move(&self, before: &Snapshot, after: &Snapshot) -> Option<RecordMove> {
        if self.is_in_place(after) {
            return None;
        }
        let old_names: HashSet<_> =
            list_entries(before.find(&self.list)?).map(|(_, entry)| record_name(entry)).collect();
        let entries: HashMap<_, _> = list_entries(after.find(&self.list)?)
            .map(|(_, entry)| (record_name(entry), entry))
            .collect();
        let marker =
            naming_parts(*entries.get(&self.name)?).first().map(|part| &part.element().handle);
        Some(RecordMove {
            is_refill: marker != self.parts.first().map(|part| &part.handle),
            has_grown: entries.keys().any(|name| !old_names.contains(name)),
        })
    }
}
