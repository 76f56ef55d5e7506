//! Limits how far the spatial filters, such as `:below`, reach. They stop at the next label or
//! container, because anything beyond it belongs to another field or record.

use std::ops::Range;

use super::Direction;
use crate::context::is_label;
use crate::{Element, Handle, InWindow, NodeId, Rect, Role, Tree};

/// How many elements on each side of a match are searched for a label.
const MAX_LABEL_DISTANCE: usize = 60;

pub(super) struct Anchor {
    pub(super) window: Handle,
    pub(super) bounds: Rect<InWindow>,
    /// `None` for a label that was removed from the tree because it names a field.
    pub(super) id: Option<NodeId>,
}

fn is_record(element: &Element) -> bool {
    element.role.is_item() || matches!(element.role, Role::Group | Role::Article)
}

/// Returns the labels near `id`, whose bounds [`Anchor::reaches`] needs.
pub(super) fn labels_near(tree: &Tree, id: NodeId) -> impl Iterator<Item = NodeId> {
    let Range { start, end } = tree.subtree(tree.root_of(id));
    let near = id.saturating_sub(MAX_LABEL_DISTANCE).max(start)..end.min(id + MAX_LABEL_DISTANCE);
    near.filter(move |&other| is_label(&tree[other]) && !tree.subtree(id).contains(&other))
}

impl Anchor {
    fn gap_to(&self, direction: Direction, bounds: Rect<InWindow>) -> Option<i32> {
        match direction {
            Direction::Right => self.bounds.gap_right_to(bounds),
            Direction::Left => bounds.gap_right_to(self.bounds),
            Direction::Below => self.bounds.gap_down_to(bounds),
            Direction::Above => bounds.gap_down_to(self.bounds),
        }
    }

    /// The distance to `id`, if it lies in `direction`.
    pub(super) fn gap(&self, direction: Direction, tree: &Tree, id: NodeId) -> Option<i32> {
        let bounds = tree[id].bounds.filter(|_| tree[tree.root_of(id)].handle == self.window)?;
        self.gap_to(direction, bounds)
    }

    /// Whether no label or container separates `id` from the anchor. `unlisted` holds the labels
    /// that were removed from the tree.
    pub(super) fn reaches(
        &self,
        direction: Direction,
        tree: &Tree,
        unlisted: Option<&Tree>,
        id: NodeId,
    ) -> bool {
        let (Some(gap), Some(own)) = (self.gap(direction, tree, id), tree[id].bounds) else {
            return false;
        };
        let role = self.id.map(|anchor| tree[anchor].role);
        if role == Some(Role::ColumnHeader) {
            return true;
        }
        if let Some(anchor) = self.id {
            let holds = |outer: NodeId, inner| tree.subtree(outer).contains(&inner);
            let record = tree.ancestors(anchor).skip(1).find(|&outer| is_record(&tree[outer]));
            let mut entered = tree.ancestors(id).skip(1).take_while(|&outer| !holds(outer, anchor));
            let is_other_record = |outer: NodeId| {
                matches!(tree[outer].role, Role::Group | Role::Article)
                    && tree[outer].name != tree[anchor].name
            };
            if record.is_some_and(|record| !holds(record, id)) || entered.any(is_other_record) {
                return false;
            }
            if record.is_some_and(|record| tree[record].role.is_item()) {
                return true;
            }
        }
        let is_between = |tree: &Tree, label: NodeId| {
            let is_vertical = matches!(direction, Direction::Below | Direction::Above);
            let starts_its_line = is_vertical
                && tree[label].bounds.is_some_and(|label| label.gap_right_to(own).is_some());
            // The texts under a heading are its body, which only the next heading ends.
            (role != Some(Role::Heading) || tree[label].role == Role::Heading)
                && self.gap(direction, tree, label).is_some_and(|at| at < gap || starts_its_line)
        };
        let is_unlisted_between = |labels: &Tree| {
            labels.ids().any(|label| is_label(&labels[label]) && is_between(labels, label))
        };
        !labels_near(tree, id).any(|label| is_between(tree, label))
            && !unlisted.is_some_and(is_unlisted_between)
    }
}
