//! Classifies a single change, to recognise those that an app makes by itself.

use std::hash::{BuildHasher, Hash};

use a11y_core::diff::{Change, ChangedFields};
use a11y_core::outline::is_inline_row;
use a11y_core::{Role, States};
use foldhash::quality::FixedState;

use crate::snapshot::model::{Node, Snapshot, changed_node};
use crate::verify::observation::Signature;

/// How many elements of a toast or a row supply the words that tell it from others.
const MAX_WORDED_ELEMENTS: usize = 20;

pub(crate) fn hash_of(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// The letters of the names and values of the first `count` elements of a subtree.
fn letters(node: Node, count: usize) -> String {
    let texts = node
        .subtree()
        .take(count)
        .map(Node::element)
        .flat_map(|part| [Some(&part.name), part.value.as_ref()]);
    texts.flatten().flat_map(|text| text.chars()).filter(|c| c.is_alphabetic()).collect()
}

fn letters_of_line(node: Node) -> String {
    letters(node, if is_inline_row(node.tree(), node.index()) { usize::MAX } else { 1 })
}

pub(crate) fn signature_of(change: &Change, before: &Snapshot, after: &Snapshot) -> Signature {
    let node = changed_node(change, before, after);
    let is_altered = matches!(change, Change::Modified { .. });
    // The role is included so that a progress bar that comes and goes does not excuse a dialog beside it.
    let location = match node.parent() {
        Some(parent) if !is_altered => hash_of((&parent.handle, usize::MAX, node.role)),
        Some(parent) if node.role == Role::Text => {
            hash_of((&parent.handle, node.index() - parent.index(), node.role))
        }
        _ => hash_of((&node.handle, 0, node.role)),
    };
    let words = if is_altered { letters_of_line(node) } else { letters(node, MAX_WORDED_ELEMENTS) };
    Signature { location, wording: hash_of((location, std::mem::discriminant(change), words)) }
}

/// Whether the change is in something that a person reads and does not operate.
pub(crate) fn is_passive_change(change: &Change, before: &Snapshot, after: &Snapshot) -> bool {
    let node = changed_node(change, before, after);
    let role = node.role;
    match *change {
        Change::Modified { fields, .. } => {
            (role == Role::Slider || !(role.is_control() || role == Role::Scrollbar))
                && (ChangedFields::NAME | ChangedFields::VALUE | ChangedFields::SIZE)
                    .contains(fields)
        }
        _ => {
            !node.is_root()
                && !role.is_control()
                && !matches!(role, Role::Dialog | Role::Menu | Role::Listbox | Role::Document)
        }
    }
}

/// Whether only digits have changed, in something passive.
pub(crate) fn is_tick(change: &Change, before: &Snapshot, after: &Snapshot) -> bool {
    let Change::Modified { before: old, after: new, fields } = *change else { return false };
    is_passive_change(change, before, after)
        && !fields.contains(ChangedFields::SIZE)
        && letters_of_line(before.node(old)) == letters_of_line(after.node(new))
}

/// Whether a message has left a status bar or an alert, as messages do after a while. `target` is the
/// action's, in the snapshot from before the change.
pub(crate) fn is_fading_message(change: &Change, target: Node) -> bool {
    let Change::Removed(id) = *change else { return false };
    let removed = target.snapshot().node(id);
    !removed.contains(target)
        && removed.ancestors().any(|outer| matches!(outer.role, Role::Status | Role::Alert))
}

pub(crate) fn is_in_focused_field(change: &Change, after: &Snapshot) -> bool {
    let Change::Modified { after: id, .. } = *change else { return false };
    after.node(id).role == Role::Textbox && after.node(id).is(States::FOCUSED)
}

/// A hash of the page or the window that an element is in. A page that gets a new address counts as another.
pub(crate) fn document_of(node: Node) -> u64 {
    match node.ancestors().find(|outer| outer.is_page()) {
        Some(page) => hash_of((&page.handle, &page.value)),
        None => hash_of(&node.root().handle),
    }
}
