//! Computes the differences between two snapshots of an app.

use std::collections::VecDeque;

use foldhash::HashMap;

use crate::identity::Identity;
use crate::outline::is_inline_row;
use crate::{Element, Fields, NodeId, Role, States, Traits, Tree, Unread};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// An element of the later tree, including its descendants.
    Added(NodeId),
    /// An element of the earlier tree, including its descendants.
    Removed(NodeId),
    Modified {
        before: NodeId,
        after: NodeId,
        fields: ChangedFields,
    },
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct ChangedFields: u8 {
        const NAME = 1;
        const VALUE = 1 << 1;
        const STATES = 1 << 2;
        /// The element gained the focus. Losing the focus is not reported, because it is the other
        /// half of the same change.
        const FOCUS = 1 << 3;
        const SELECTION = 1 << 4;
        const SIZE = 1 << 5;
        /// The element moved among its siblings.
        const ORDER = 1 << 6;
        /// The selected text is formatted differently.
        const FORMAT = 1 << 7;
    }
}

/// A tree, and the identity of each of its elements.
#[derive(Clone, Copy)]
pub struct DiffInput<'a> {
    pub tree: &'a Tree,
    pub identities: &'a [Identity],
}

pub struct Diff {
    pub changes: Vec<Change>,
    /// Maps each element of the earlier tree to the matching element of the later tree.
    pub old_to_new: Vec<Option<NodeId>>,
}

pub fn diff(before: DiffInput, after: DiffInput) -> Diff {
    let (changes, old_to_new) = (Vec::new(), vec![None; before.tree.ids().len()]);
    let mut differ = Differ { before, after, diff: Diff { changes, old_to_new } };
    differ.diff_siblings(
        before.tree.roots().collect(),
        after.tree.roots().collect(),
        Level::Windows,
    );
    differ.diff
}

/// Which siblings are being compared. A change in the order of windows is not reported.
#[derive(Clone, Copy, PartialEq)]
enum Level {
    Windows,
    Children,
}

struct Differ<'a> {
    before: DiffInput<'a>,
    after: DiffInput<'a>,
    diff: Diff,
}

impl Differ<'_> {
    /// Returns, for each element of `new`, the index of its match in `old`.
    fn pair(&self, old: &[NodeId], new: &[NodeId]) -> Vec<Option<usize>> {
        let (before, after) = (self.before, self.after);
        let mut taken = vec![false; old.len()];
        let handles: HashMap<_, _> =
            old.iter().enumerate().map(|(at, &id)| (&before.tree[id].handle, at)).collect();
        let mut pairs: Vec<_> = (new.iter())
            .map(|&id| {
                let at = *handles.get(&after.tree[id].handle)?;
                let same = before.identities[old[at]].is_same_as(&after.identities[id]);
                (same && !std::mem::replace(&mut taken[at], true)).then_some(at)
            })
            .collect();
        let mut by_match_key = HashMap::<u64, VecDeque<usize>>::default();
        for at in (0..old.len()).filter(|&at| !taken[at]) {
            by_match_key.entry(before.identities[old[at]].match_key()).or_default().push_back(at);
        }
        for (pair, &id) in pairs.iter_mut().zip(new).filter(|(pair, _)| pair.is_none()) {
            *pair = by_match_key
                .get_mut(&after.identities[id].match_key())
                .and_then(VecDeque::pop_front);
            pair.inspect(|&at| taken[at] = true);
        }
        // Browsers change a text by replacing its element, so unmatched texts are paired by
        // position.
        let mut next = 0;
        for (pair, &id) in pairs.iter_mut().zip(new) {
            let role = after.tree[id].role;
            let replaced = (role == Role::Text || role.is_cell())
                && old.get(next).is_some_and(|&old| before.tree[old].role == role);
            if pair.is_none() && replaced && !std::mem::replace(&mut taken[next], true) {
                *pair = Some(next);
            }
            next = pair.map_or(next, |at| at + 1);
        }
        pairs
    }

    fn diff_siblings(&mut self, old: Vec<NodeId>, new: Vec<NodeId>, level: Level) {
        let pairs = self.pair(&old, &new);
        let mut matched = vec![false; old.len()];
        pairs.iter().flatten().for_each(|&at| matched[at] = true);
        let removed = old.iter().zip(matched).filter(|(_, matched)| !matched);
        self.diff.changes.extend(removed.map(|(&id, _)| Change::Removed(id)));
        let mut previous = None;
        for (pair, id) in pairs.into_iter().zip(new) {
            let Some(at) = pair else {
                self.diff.changes.push(Change::Added(id));
                continue;
            };
            let moved = level == Level::Children
                && self.after.tree[id].role.is_item()
                && previous > Some(at);
            self.diff_element(old[at], id, moved);
            previous = Some(at);
        }
    }

    fn diff_element(&mut self, before: NodeId, after: NodeId, moved: bool) {
        let (old, new) = (self.before.tree, self.after.tree);
        self.diff.old_to_new[before] = Some(after);
        if [&old[before], &new[after]]
            .iter()
            .any(|either| either.unread == Some(Unread::NotResponding))
        {
            return;
        }
        let mut fields = changed_fields(&old[before], &new[after]);
        fields.set(ChangedFields::ORDER, moved);
        let first = self.diff.changes.len();
        if !old.descendants(before).is_empty() || !new.descendants(after).is_empty() {
            self.diff_siblings(
                old.children(before).collect(),
                new.children(after).collect(),
                Level::Children,
            );
        }
        if self.diff.changes.len() > first && is_inline_row(new, after) {
            // The number of empty cells in a sheet's row changes as its other rows are filled.
            let is_blank = |cell: &Element| {
                cell.has(Traits::SHEET) && (cell.name.is_empty() || cell.role == Role::ColumnHeader)
            };
            let is_significant = |change: &Change| match *change {
                Change::Added(id) => !is_blank(&new[id]),
                Change::Removed(id) => !is_blank(&old[id]),
                Change::Modified { .. } => true,
            };
            for inner in self.diff.changes.drain(first..).filter(is_significant) {
                fields |= if let Change::Modified { fields, .. } = inner {
                    fields
                } else {
                    ChangedFields::VALUE
                };
            }
        }
        if !fields.is_empty() {
            self.diff.changes.insert(first, Change::Modified { before, after, fields });
        }
    }
}

fn changed_fields(old: &Element, new: &Element) -> ChangedFields {
    let both_read = |fields| (old.loaded & new.loaded).contains(fields);
    let states_except_focus = |element: &Element| (element.states - States::FOCUSED).printed();
    let value_changed =
        both_read(Fields::VALUE) && (old.value != new.value || old.length != new.length);
    let selection_changed = both_read(Fields::SELECTION) && old.selection != new.selection;
    let mut fields = ChangedFields::empty();
    fields.set(ChangedFields::NAME, old.name != new.name);
    fields.set(ChangedFields::VALUE, value_changed);
    fields.set(
        ChangedFields::STATES,
        old.states != new.states && !states_except_focus(old).eq(states_except_focus(new)),
    );
    fields.set(ChangedFields::FOCUS, new.is(States::FOCUSED) && !old.is(States::FOCUSED));
    fields.set(ChangedFields::SELECTION, selection_changed && !value_changed);
    let formats = old.selection_format.as_ref().zip(new.selection_format.as_ref());
    let format_changed = formats.is_some_and(|(old, new)| old != new);
    fields.set(ChangedFields::FORMAT, format_changed && !selection_changed && !value_changed);
    fields.set(ChangedFields::SIZE, old.size != new.size);
    fields
}
