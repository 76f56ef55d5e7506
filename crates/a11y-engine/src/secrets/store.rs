//! Secrets are tracked by value. Whichever way a text came to be one, it is masked in all later output.

use std::collections::VecDeque;
use std::sync::Arc;

use a11y_core::Handle;
use parking_lot::Mutex;

pub(crate) use crate::policy::secrets::Named;
pub use crate::render::redact::Redact;
pub use crate::secrets::mask::Mask;
pub(crate) use crate::snapshot::passwords::{
    PasswordFields, asks_for_password, mark_if_masked, part_of_length,
};

use crate::secrets::mask::Secret;
use crate::snapshot::read::Snapshot;
use crate::{Call, Engine};

/// A shorter one would be found in texts that have nothing to do with it.
pub const MIN_SECRET_CHARS: usize = 4;
/// Past this many, the oldest is forgotten.
const MAX_SECRETS: usize = 1000;
/// What stands for a password that has no name.
pub(crate) const BULLETS: &str = "••••";

/// Those of one engine, whichever caller gave them.
#[derive(Default)]
pub(crate) struct Secrets(pub(crate) Mutex<State>);

#[derive(Default)]
pub(crate) struct State {
    pub(crate) all: VecDeque<Secret>,
    /// Made again when it is next needed, after a secret has been added.
    pub(crate) mask: Option<Arc<Mask>>,
    /// The password field that keys last went to, and all that they have spelt in it.
    pub(crate) typed: Option<(Handle, String)>,
    /// What a caller last put on the clipboard.
    pub(crate) copied: Option<String>,
    /// The lengths of the latest passwords that the action under way has written, until a field has one.
    pub(crate) written: VecDeque<usize>,
}

impl Secrets {
    /// `look` is the app as it was before it had the secret.
    pub(crate) fn add(&self, value: &str, label: &str, snapshot: Option<&Snapshot>) {
        let mut state = self.0.lock();
        let is_known = state.all.iter().any(|known| known.value == value);
        if is_known || value.chars().count() < MIN_SECRET_CHARS {
            return;
        }
        let tree = snapshot.map(|snapshot| &snapshot.view.tree);
        let labels = tree.into_iter().flat_map(|tree| tree.ids().map(move |id| &tree[id]));
        let labels = labels.filter(|element| element.value.as_ref() != Some(&element.name));
        let labels: Vec<_> = labels.map(|element| &*element.name).collect();
        if state.all.len() == MAX_SECRETS {
            state.all.pop_front();
        }
        state.all.push_back(Secret::new(value, label, &labels));
        state.mask = None;
    }

    pub(crate) fn note_pasted(&self, text: &str, snapshot: &Snapshot) {
        self.add(text.trim_end_matches(['\r', '\n']), BULLETS, Some(snapshot));
    }

    /// For one that a11y writes itself.
    pub(crate) fn note_password(&self, text: &str, snapshot: &Snapshot) {
        self.add(text, BULLETS, Some(snapshot));
        let written = &mut self.0.lock().written;
        written.truncate(1);
        written.push_front(text.chars().count());
    }

    /// A password may be typed over several calls, even a key at a time.
    pub(crate) fn note_typed(&self, field: &Handle, text: &str, snapshot: &Snapshot) {
        let whole = {
            let mut state = self.0.lock();
            let earlier = state.typed.take().filter(|(last, _)| last == field);
            let whole = earlier.map(|(_, typed)| typed).unwrap_or_default() + text;
            state.typed = Some((field.clone(), whole.clone()));
            whole
        };
        self.note_password(text, snapshot);
        self.note_password(&whole, snapshot);
    }

    /// An earlier action's password must not account for another of the same length.
    pub(crate) fn begin_action(&self) {
        self.0.lock().written.clear();
    }

    pub(crate) fn note_copied(&self, text: &str) {
        self.0.lock().copied = Some(text.to_owned());
    }
}

impl Engine {
    /// For whatever leaves this process.
    pub fn mask(&self) -> Arc<Mask> {
        let State { all, mask, .. } = &mut *self.secrets.0.lock();
        mask.get_or_insert_with(|| Arc::new(Mask::new(all.iter()))).clone()
    }
}

impl Call<'_> {
    pub fn mask(&self) -> Arc<Mask> {
        self.engine.mask()
    }

    /// From now on, `label` stands for `value` in all output.
    pub fn declare_secret(&self, value: &str, label: &str) {
        self.engine.secrets.add(value, label, None);
    }

    /// Every secret, from the oldest.
    pub fn secret_values(&self) -> Vec<String> {
        self.engine.secrets.0.lock().all.iter().map(|secret| secret.value.clone()).collect()
    }
}
