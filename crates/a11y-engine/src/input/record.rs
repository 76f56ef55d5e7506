//! The record that an action is for, where it is one of several: a row, a card, or the label before
//! one of many like controls. An app may move or refill these at any moment.

use std::time::{Duration, Instant};

use a11y_core::backend::FetchOptions;
use a11y_core::context::{Relation, context};
use a11y_core::outline::Style;
use a11y_core::text::{quote_short, without_times};
use a11y_core::{
    Code, Element, Fields, Handle, InWindow, NodeId, Rect, Result, Role, States, Traits, Tree, View,
};

use crate::Call;
use crate::input::operation::Via;
use crate::query::geometry::is_in_menu;
use crate::snapshot::read::Snapshot;

/// The first texts of a row say which record it is.
const MAX_TEXTS: usize = 2;
/// A larger group is a part of the window, and no card.
const MAX_CARD: usize = 200;

/// The elements whose names say which record a child of a list is.
fn naming_parts(tree: &Tree, id: NodeId) -> Vec<NodeId> {
    if !tree[id].name.is_empty() && tree[id].role != Role::Row {
        return vec![id];
    }
    let is_text = |&part: &NodeId| {
        let element = &tree[part];
        let is_plain_cell = element.role.is_cell() && tree.descendants(part).is_empty();
        !element.name.is_empty()
            && (is_plain_cell || matches!(element.role, Role::Text | Role::Heading | Role::Link))
    };
    tree.descendants(id).take(MAX_CARD).filter(is_text).take(MAX_TEXTS).collect()
}

fn joined<'a>(names: impl Iterator<Item = &'a str>) -> String {
    without_times(&names.collect::<Vec<_>>().join(", "))
}

fn label(tree: &Tree, id: NodeId) -> String {
    joined(naming_parts(tree, id).into_iter().map(|part| &*tree[part].name))
}

/// The children of a list, each with its place.
fn entries(tree: &Tree, list: NodeId) -> impl Iterator<Item = (usize, NodeId)> {
    let own = tree.children(list).filter(|&id| !tree.is_header_row(id));
    own.enumerate().map(|(nth, id)| (tree[id].position.unwrap_or(nth), id))
}

fn record_around(tree: &Tree, target: NodeId) -> Option<NodeId> {
    let own = &tree[target];
    if own.has(Traits::SHEET) || own.role.is_menu_item() || is_in_menu(tree, target) {
        return None;
    }
    let has_twin = |around: NodeId| {
        let is_twin =
            |id: NodeId| id != target && (tree[id].role, &tree[id].name) == (own.role, &own.name);
        own.role.is_control()
            && tree.parent(around).is_some_and(|list| tree.descendants(list).any(is_twin))
    };
    let is_card = |id: NodeId| {
        matches!(tree[id].role, Role::Group | Role::Article)
            && tree.subtree(id).len() <= MAX_CARD
            && has_twin(id)
    };
    let around = tree.ancestors(target).find(|&id| tree[id].role.is_item() || is_card(id));
    around.or_else(|| {
        let clues = if has_twin(target) { context(tree, target) } else { Vec::new() };
        let is_label = |relation| matches!(relation, Relation::Label | Relation::Heading);
        let mut labels =
            clues.iter().filter(|clue| is_label(clue.relation)).map(|clue| clue.source);
        labels.rfind(|&id| tree.parent(id) == tree.parent(target))
    })
}

/// What a record's own elements show at one moment.
#[derive(PartialEq)]
pub(crate) struct Showing {
    label: String,
    bounds: Option<Rect<InWindow>>,
}

#[derive(Clone)]
pub(crate) struct Record {
    pub(crate) list: Handle,
    place: usize,
    label: String,
    parts: Vec<Element>,
}

/// How a record has come to be at another place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Move {
    /// Its elements have stayed, and show another record.
    pub(crate) is_refill: bool,
    /// The list has a record that it did not have.
    pub(crate) has_gained: bool,
}

impl Record {
    pub(crate) fn of(tree: &Tree, target: NodeId) -> Option<Self> {
        Self::at(tree, record_around(tree, target)?)
    }

    /// The same record in another read.
    pub(crate) fn in_tree(&self, tree: &Tree) -> Option<Self> {
        let mut entries = entries(tree, tree.find_handle(&self.list)?);
        Self::at(tree, entries.find(|&(_, id)| label(tree, id) == self.label)?.1)
    }

    fn at(tree: &Tree, id: NodeId) -> Option<Self> {
        let list = tree.parent(id)?;
        let place = entries(tree, list).find(|entry| entry.1 == id)?.0;
        let parts: Vec<_> =
            naming_parts(tree, id).into_iter().map(|part| tree[part].clone()).collect();
        let (list, label) = (tree[list].handle.clone(), label(tree, id));
        (!parts.is_empty()).then_some(Self { list, place, label, parts })
    }

    /// The element whose bounds tell that the record has moved.
    pub(crate) fn marker(tree: &Tree, target: NodeId) -> Option<NodeId> {
        naming_parts(tree, record_around(tree, target)?).first().copied()
    }

    pub(crate) fn is_web(&self) -> bool {
        self.parts.iter().any(|part| part.has(Traits::WEB))
    }

    /// As it was read. The bounds matter only to the pointer.
    pub(crate) fn as_read(&self, via: Via) -> Showing {
        let bounds =
            self.parts.first().and_then(|part| part.bounds).filter(|_| via == Via::Pointer);
        Showing { label: self.label.clone(), bounds }
    }

    /// Asks the app about the record's own elements alone, which takes a moment.
    pub(crate) fn now(&self, call: &Call, via: Via) -> Result<Showing> {
        let roots: Vec<_> = self.parts.iter().collect();
        let extra = FetchOptions { no_scrolling: true, ..FetchOptions::default() };
        let fetched = call.accessibility().fetch(&roots, &extra, &call.deadline)?;
        let tree = View::new(fetched, false, call)?.tree;
        let name = |root: NodeId| {
            tree.subtree(root).map(|id| &*tree[id].name).find(|name| !name.is_empty())
        };
        let label = joined(tree.roots().filter_map(name));
        let mut marker = self.parts.first().filter(|_| self.as_read(via).bounds.is_some()).cloned();
        if let Some(marker) = &mut marker {
            marker.known -= Fields::BOUNDS;
            call.accessibility().load(&mut [marker], Fields::BOUNDS, &call.deadline)?;
        }
        Ok(Showing { label, bounds: marker.and_then(|marker| marker.bounds) })
    }

    pub(crate) fn is_in_place(&self, tree: &Tree) -> bool {
        let Some(list) = tree.find_handle(&self.list) else { return false };
        entries(tree, list).any(|(place, id)| place == self.place && label(tree, id) == self.label)
    }

    /// None unless the record, which was read in `own`, is at another place in the later tree `other`.
    pub(crate) fn find_move(&self, own: &Tree, other: &Tree) -> Option<Move> {
        if self.is_in_place(other) {
            return None;
        }
        let labels = |tree: &Tree| {
            let list = tree.find_handle(&self.list)?;
            Some(
                entries(tree, list)
                    .map(|(_, id)| (label(tree, id), id))
                    .collect::<foldhash::HashMap<_, _>>(),
            )
        };
        let (own_labels, other_labels) = (labels(own)?, labels(other)?);
        let moved = *other_labels.get(&self.label)?;
        let marker = naming_parts(other, moved).first().map(|&part| &other[part].handle);
        Some(Move {
            is_refill: marker != self.parts.first().map(|part| &part.handle),
            has_gained: other_labels.keys().any(|label| !own_labels.contains_key(label)),
        })
    }
}

/// An action that has gone to a record.
pub(crate) struct Sent {
    pub(crate) record: Record,
    via: Via,
    /// When the app has certainly acted, and has told of any move that came before.
    pub(crate) settled_at: Instant,
    /// Whether the record was seen in its place after that.
    pub(crate) is_confirmed: bool,
    is_list_moving: bool,
    selects: bool,
}

/// How long after an action a move can still come before it, or be told of late. Qt and GTK 4 show a
/// button pressed before they act, and a browser tells of changes in batches.
pub(crate) fn lag(record: &Record, via: Via) -> Duration {
    Duration::from_millis(match via {
        _ if record.is_web() => 200,
        Via::Action => 260,
        _ => 20,
    })
}

impl Sent {
    pub(crate) fn new(record: Record, via: Via, is_list_moving: bool) -> Self {
        let settled_at = Instant::now() + lag(&record, via);
        Self { record, via, settled_at, is_confirmed: false, is_list_moving, selects: false }
    }

    /// The action was a click, which selects its own row if it selects any.
    pub(crate) fn expect_selection(&mut self) {
        self.selects = true;
    }

    /// Takes a read that began at `started`.
    pub(crate) fn observe(&mut self, snapshot: &Snapshot, started: Instant) {
        self.is_confirmed = self.is_confirmed
            || (started >= self.settled_at && self.record.is_in_place(&snapshot.view.tree));
    }

    /// The record's own item if that has been selected, or else another that has.
    fn newly_selected(&self, before: &Tree, after: &Tree) -> Option<NodeId> {
        let selected = |tree: &Tree| {
            let items = tree
                .find_handle(&self.record.list)
                .into_iter()
                .flat_map(|list| tree.children(list));
            items
                .filter(|&id| tree[id].is(States::SELECTED))
                .map(|id| (label(tree, id), id))
                .collect::<Vec<_>>()
        };
        let (was, mut now) = (selected(before), selected(after));
        let own = now.iter().find(|(label, _)| *label == self.record.label).map(|own| own.1);
        now.retain(|(label, _)| was.iter().all(|(old, _)| old != label));
        own.filter(|own| now.iter().any(|new| new.1 == *own))
            .or(now.first().filter(|_| own.is_none()).map(|other| other.1))
    }

    /// What to say if another record was hit, or may have been.
    pub(crate) fn miss(
        &self,
        call: &Call,
        before: &Snapshot,
        after: &Snapshot,
    ) -> Option<(Code, String)> {
        let (old, new) = (&before.view.tree, &after.view.tree);
        let moved = self.record.find_move(old, new);
        if let Some(moved) = moved.filter(|moved| moved.has_gained) {
            call.engine
                .memory
                .lock()
                .of(after.scope.app.id)
                .moving_lists
                .note(&self.record.list, moved);
        }
        if let Some(selected) = self.newly_selected(old, new).filter(|_| self.selects) {
            if label(new, selected) == self.record.label {
                return None;
            }
            if moved.is_some() || self.record.is_in_place(new) {
                let line = call.line(after, selected, Style::default());
                return Some((Code::Mismatch, format!("the app selected another: {line}")));
            }
        }
        // An element's own action goes wherever the element has gone.
        let is_at_risk = |moved: &Move| {
            (moved.is_refill || self.via == Via::Pointer)
                && (moved.has_gained || self.is_list_moving)
        };
        moved.filter(|moved| !self.is_confirmed && is_at_risk(moved))?;
        let label = quote_short(self.record.label.trim());
        Some((
            Code::InDoubt,
            format!(
                "its list moved at that moment, so another record than {label} may have been hit"
            ),
        ))
    }
}
