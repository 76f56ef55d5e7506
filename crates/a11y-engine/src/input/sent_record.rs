//! Checks afterwards whether an action reached the record that it was sent to.

use std::time::Instant;

use a11y_core::States;

use crate::input::record::{Record, RecordMove, record_name};
use crate::report::action::Via;
use crate::snapshot::model::{Node, Snapshot};

/// An action that has been sent to a record.
pub(crate) struct SentRecord {
    pub(crate) record: Record,
    pub(crate) via: Via,
    /// By then the app has certainly acted, and has reported any move that came first.
    pub(crate) settled_at: Instant,
    /// Whether the record was seen in its place after that.
    pub(crate) is_confirmed: bool,
    pub(crate) is_list_moving: bool,
    /// The action was a click, which selects its own row if it selects any.
    pub(crate) is_click: bool,
}

pub(crate) enum WrongRecord<'s> {
    Selected(Node<'s>),
    /// The list moved at the moment of the action.
    Possible,
}

impl SentRecord {
    /// Takes a read that began at `read_at`.
    pub(crate) fn observe(&mut self, snapshot: &Snapshot, read_at: Instant) {
        self.is_confirmed =
            self.is_confirmed || (read_at >= self.settled_at && self.record.is_in_place(snapshot));
    }

    fn selected_entries<'s>(&self, snapshot: &'s Snapshot) -> Vec<(String, Node<'s>)> {
        let entries = snapshot.find(&self.record.list).into_iter().flat_map(Node::children);
        entries
            .filter(|entry| entry.is(States::SELECTED))
            .map(|entry| (record_name(entry), entry))
            .collect()
    }

    /// The record's own entry if that has become selected, or else another one that has.
    fn newly_selected<'s>(&self, before: &Snapshot, after: &'s Snapshot) -> Option<Node<'s>> {
        let (earlier, now) = (self.selected_entries(before), self.selected_entries(after));
        let is_new = |(name, _): &&(String, Node)| earlier.iter().all(|(old, _)| old != name);
        let entry = match now.iter().find(|(name, _)| *name == self.record.name) {
            Some(own) => Some(own).filter(is_new),
            None => now.iter().find(is_new),
        };
        entry.map(|(_, entry)| *entry)
    }

    /// `moved` is how the record has moved between the two snapshots.
    pub(crate) fn find_wrong_record<'s>(
        &self,
        before: &Snapshot,
        after: &'s Snapshot,
        moved: Option<RecordMove>,
    ) -> Option<WrongRecord<'s>> {
        if self.is_click
            && let Some(selected) = self.newly_selected(before, after)
        {
            if record_name(selected) == self.record.name {
                return None;
            }
            if moved.is_some() || self.record.is_in_place(after) {
                return Some(WrongRecord::Selected(selected));
            }
        }
        // An element's own action follows the element, so only a refill can misdirect it.
        let is_at_risk = |moved: RecordMove| {
            (moved.is_refill || self.via == Via::Pointer)
                && (moved.has_grown || self.is_list_moving)
        };
        (!self.is_confirmed && moved.is_some_and(is_at_risk)).then_some(WrongRecord::Possible)
    }
}
