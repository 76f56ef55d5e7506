//! Copies elements and changes out of a snapshot, as the data that a program gets.

use a11y_core::diff;
use a11y_core::outline::describe_unread;
use a11y_core::{Fields, Result, Role};

use crate::report::element::{Bounds, ElementInfo};
use crate::report::elements::{Change, ElementNode};
use crate::snapshot::labels::ref_of;
use crate::snapshot::model::{Node, Snapshot};
use crate::snapshot::reader::Reader;

/// Half of the refs that can be in use, so that one large tree does not make the others stale.
const MAX_REFS: usize = 10_000;

pub(crate) struct ElementCopier<'a> {
    reader: &'a Reader<'a>,
    has_bounds: bool,
    refs_left: usize,
}

impl<'a> ElementCopier<'a> {
    pub(crate) fn new(reader: &'a Reader<'a>, loaded: Fields) -> Self {
        Self { reader, has_bounds: loaded.contains(Fields::BOUNDS), refs_left: MAX_REFS }
    }

    /// The values in its subtree must be loaded.
    pub(crate) fn subtree(&mut self, node: Node) -> ElementNode {
        self.subtree_at(node, 0)
    }

    fn subtree_at(&mut self, node: Node, depth: usize) -> ElementNode {
        let element = ElementInfo { depth, ..self.element(node) };

        ElementNode {
            children: node.children().map(|child| self.subtree_at(child, depth + 1)).collect(),
            unread: describe_unread(node.tree(), node.index())
                .or(element.missing.map(str::to_owned))
                .or(element.length.map(|length| format!("the end of its {length} characters"))),
            element,
        }
    }

    fn element(&mut self, node: Node) -> ElementInfo {
        let has_ref = self.refs_left > 0 && is_given_ref(node);
        self.refs_left -= usize::from(has_ref);
        ElementInfo {
            bounds: node.bounds.filter(|_| self.has_bounds).map(Bounds::of),
            ..ElementInfo::of(&node, has_ref.then(|| ref_of(self.reader, node)))
        }
    }

    pub(crate) fn change(
        &mut self,
        change: diff::Change,
        before: &Snapshot,
        after: &Snapshot,
    ) -> Change {
        match change {
            diff::Change::Added(id) => Change::Added { element: self.subtree(after.node(id)) },
            diff::Change::Removed(id) => {
                let reference = self.reader.cache.refs.lock().of_removed(before.node(id));
                Change::Removed { element: ElementInfo::of(&before.node(id), reference) }
            }
            diff::Change::Modified { before: old, after: new, .. } => {
                let element = self.element(after.node(new));
                let reference = element.reference.clone();
                let before = ElementInfo { reference, ..ElementInfo::of(&before.node(old), None) };
                Change::Modified { before, element }
            }
        }
    }
}

/// Like [`ElementNode::text`]. A container's name mostly repeats its contents, so it counts only if they are blank.
pub(crate) fn shown_text(node: Node) -> String {
    let parts = node.children().map(shown_text).filter(|text| !text.is_empty());
    // A page's value is its address.
    let inside = node
        .value
        .clone()
        .filter(|_| !node.is_page())
        .unwrap_or_else(|| parts.collect::<Vec<_>>().join(" "));
    if inside.is_empty() && !node.role.has_value() { node.shown_name().to_owned() } else { inside }
}

/// Whether it has a ref where it is listed in a tree.
pub(crate) fn is_given_ref(node: Node) -> bool {
    node.role != Role::Text && !node.role.is_cell() && !node.tree().is_header_row(node.index())
}

/// Empty unless the caller is a program.
pub(crate) fn copy_changes(
    reader: &Reader,
    before: &Snapshot,
    after: &mut Snapshot,
    changes: &[diff::Change],
) -> Result<Vec<Change>> {
    if !reader.call.profile.is_program() {
        return Ok(Vec::new());
    }
    let added = changes.iter().flat_map(|change| match *change {
        diff::Change::Added(id) => after.tree().subtree(id),
        _ => 0..0,
    });
    after.load(&reader.call, added.collect::<Vec<_>>(), Fields::VALUE)?;
    let mut copier = ElementCopier::new(reader, Fields::VALUE);
    Ok(changes.iter().map(|&change| copier.change(change, before, after)).collect())
}
