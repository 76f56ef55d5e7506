//! What is remembered of the password fields of one app.

use a11y_core::{Branch, Handle, States};
use foldhash::{HashMap, HashSet};

use crate::snapshot::model::Snapshot;

/// Past this many, all are forgotten.
const MAX_REMEMBERED: usize = 200;

#[derive(Default)]
pub(crate) struct PasswordFields {
    /// How many characters each field held when it was last read.
    lengths: HashMap<Handle, usize>,
    /// The fields that were filled in while a11y watched. They stay hidden after a Show button, which
    /// covers what cannot be masked: a short password, or one from a password manager.
    filled: HashSet<Handle>,
}

impl PasswordFields {
    pub(crate) fn hide_filled(&self, branch: &mut Branch) {
        if self.filled.is_empty() {
            return;
        }
        if self.filled.contains(&branch.element.handle) {
            branch.element.states |= States::PASSWORD;
            branch.element.value = None;
            branch.children.retain(|part| part.element.role.is_control());
        }
        branch.children.iter_mut().for_each(|child| self.hide_filled(child));
    }

    /// In some toolkits, a password field that has been emptied looks like an ordinary one.
    pub(crate) fn forget_plain(&mut self, snapshot: &Snapshot) {
        self.lengths
            .retain(|field, _| snapshot.find(field).is_none_or(|node| node.is(States::PASSWORD)));
    }

    /// Records a field's length. If that has changed, returns the lengths that the new text may have:
    /// that of the whole field, and that of its growth.
    pub(crate) fn update_length(&mut self, field: &Handle, length: usize) -> Option<[usize; 2]> {
        if self.lengths.len() > MAX_REMEMBERED {
            *self = Self::default();
        }
        let before = self.lengths.insert(field.clone(), length);
        if before.is_some_and(|before| before != length) {
            self.filled.insert(field.clone());
        }
        (length > 0 && before != Some(length))
            .then(|| [length, length.saturating_sub(before.unwrap_or(0))])
    }
}
