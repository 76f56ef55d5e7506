//! The element that an action is working on, together with the snapshot that it is in.

use a11y_core::{Element, Handle, NodeId};

use crate::snapshot::model::{Node, Snapshot};

/// The two are only ever replaced together, so the element's index cannot outlive its snapshot.
#[derive(Clone)]
pub(crate) struct LiveTarget {
    snapshot: Snapshot,
    id: NodeId,
}

impl LiveTarget {
    /// `id` must come from `snapshot`.
    pub(crate) fn new(snapshot: Snapshot, id: NodeId) -> Self {
        Self { snapshot, id }
    }

    pub(crate) fn with_handle(snapshot: Snapshot, handle: &Handle) -> Option<Self> {
        let id = snapshot.tree().find_handle(handle)?;
        Some(Self { snapshot, id })
    }

    pub(crate) fn node(&self) -> Node<'_> {
        self.snapshot.node(self.id)
    }

    pub(crate) fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }

    /// For functions that load more of the snapshot. Loading does not move any element.
    pub(crate) fn parts_mut(&mut self) -> (&mut Snapshot, NodeId) {
        (&mut self.snapshot, self.id)
    }

    /// Corrects the snapshot with what the action knows better.
    pub(crate) fn element_mut(&mut self) -> &mut Element {
        &mut self.snapshot.view.tree[self.id]
    }

    /// `id` must come from the current snapshot.
    pub(crate) fn move_to(&mut self, id: NodeId) {
        self.id = id;
    }

    /// The same element in a later snapshot: by its handle, or as the certain result of a rebuild.
    pub(crate) fn find_in(&self, later: &Snapshot) -> Option<NodeId> {
        let (old, new) =
            (self.node(), later.node(self.snapshot.diff_to(later).old_to_new[self.id]?));
        (new.handle == old.handle || (old.is_unique() && new.is_unique())).then_some(new.index())
    }
}
