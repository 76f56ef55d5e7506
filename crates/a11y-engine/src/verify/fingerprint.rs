//! Tells whether selectors match the same texts in two snapshots.

use std::hash::{DefaultHasher, Hash, Hasher};

use a11y_core::selector::Selector;
use a11y_core::{Fields, Result, Role};

use crate::query::locate::find_in_app;
use crate::runtime::call::Call;
use crate::snapshot::elements::shown_text;
use crate::snapshot::model::Snapshot;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Fingerprint(u64);

/// None if nothing in the app matches. A match with a progress bar is no answer yet, and does not count.
pub(crate) fn fingerprint(
    call: &Call,
    snapshot: &mut Snapshot,
    selectors: &[Selector],
) -> Result<Option<Fingerprint>> {
    let mut hasher = None;
    for selector in selectors {
        for id in find_in_app(call, snapshot, selector)? {
            if snapshot.node(id).subtree().any(|inner| inner.role == Role::Progressbar) {
                continue;
            }
            snapshot.load(call, snapshot.tree().subtree(id), Fields::VALUE)?;
            let node = snapshot.node(id);
            (&node.name, shown_text(node)).hash(hasher.get_or_insert_with(DefaultHasher::new));
        }
    }
    Ok(hasher.map(|hasher| Fingerprint(hasher.finish())))
}
