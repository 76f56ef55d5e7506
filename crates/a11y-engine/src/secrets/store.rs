//! The secrets that an engine knows. Once a text is a secret, it is masked in all later output.

use std::collections::VecDeque;
use std::sync::Arc;

use a11y_core::{Handle, Tree};
use parking_lot::Mutex;

use crate::secrets::mask::{Mask, Secret};

/// A shorter secret would be found in texts that have nothing to do with it.
pub const MIN_SECRET_CHARS: usize = 4;
/// Past this many, the oldest is forgotten.
const MAX_SECRETS: usize = 1000;
/// What is printed in place of a password that has no name.
pub(crate) const BULLETS: &str = "••••";

/// It is shared by all of an engine's callers.
#[derive(Default)]
pub(crate) struct SecretStore {
    state: Mutex<State>,
    /// Other engines may have the same.
    known: Arc<Mutex<KnownSecrets>>,
}

#[derive(Default)]
pub(crate) struct KnownSecrets {
    all: VecDeque<Secret>,
    /// It is rebuilt on first use after a secret has been added.
    mask: Option<Arc<Mask>>,
}

#[derive(Default)]
struct State {
    /// The password field that keys last went to, and all that has been typed into it.
    typed: Option<(Handle, String)>,
    /// What a caller last put on the clipboard.
    copied: Option<String>,
    /// The lengths of the latest passwords that the current action wrote, until a field shows one.
    written_lengths: VecDeque<usize>,
}

impl SecretStore {
    pub(crate) fn with_known(known: Arc<Mutex<KnownSecrets>>) -> Self {
        Self { known, state: Mutex::default() }
    }

    /// From now on, `label` stands for `value` in all output. `before` is the app as it was before it
    /// had the secret: its labels stay readable even if the secret contains one.
    pub(crate) fn add(&self, value: &str, label: &str, before: Option<&Tree>) {
        let mut state = self.known.lock();
        let is_known = state.all.iter().any(|known| known.value == value);
        if is_known || value.chars().count() < MIN_SECRET_CHARS {
            return;
        }
        let elements = before.into_iter().flat_map(|tree| tree.ids().map(move |id| &tree[id]));
        let labels = elements.filter(|element| element.value.as_ref() != Some(&element.name));
        let labels: Vec<_> = labels.map(|element| &*element.name).collect();
        if state.all.len() == MAX_SECRETS {
            state.all.pop_front();
        }
        state.all.push_back(Secret::new(value, label, &labels));
        state.mask = None;
    }

    pub(crate) fn add_pasted(&self, text: &str, before: &Tree) {
        self.add(text.trim_end_matches(['\r', '\n']), BULLETS, Some(before));
    }

    /// Adds a password that a11y itself writes.
    pub(crate) fn add_written(&self, text: &str, before: &Tree) {
        self.add(text, BULLETS, Some(before));
        let lengths = &mut self.state.lock().written_lengths;
        lengths.truncate(1);
        lengths.push_front(text.chars().count());
    }

    /// Adds keys that go to a password field. A password may be typed over several calls.
    pub(crate) fn add_typed(&self, field: &Handle, text: &str, before: &Tree) {
        let whole = {
            let mut state = self.state.lock();
            let earlier = state.typed.take().filter(|(last, _)| last == field);
            let whole = earlier.map(|(_, typed)| typed).unwrap_or_default() + text;
            state.typed = Some((field.clone(), whole.clone()));
            whole
        };
        self.add_written(text, before);
        self.add_written(&whole, before);
    }

    /// An earlier action's password must not account for another one of the same length.
    pub(crate) fn begin_action(&self) {
        self.state.lock().written_lengths.clear();
    }

    /// Whether a password that a11y wrote has one of these lengths. It accounts for them only once.
    pub(crate) fn take_written(&self, lengths: &[usize]) -> bool {
        let written = &mut self.state.lock().written_lengths;
        let is_written = written.iter().any(|length| lengths.contains(length));
        if is_written {
            written.clear();
        }
        is_written
    }

    pub(crate) fn set_copied(&self, text: &str) {
        self.state.lock().copied = Some(text.to_owned());
    }

    pub(crate) fn take_copied(&self) -> Option<String> {
        self.state.lock().copied.take()
    }

    pub(crate) fn was_copied(&self, text: &str) -> bool {
        self.state.lock().copied.as_deref() == Some(text)
    }

    pub(crate) fn mask(&self) -> Arc<Mask> {
        let KnownSecrets { all, mask } = &mut *self.known.lock();
        mask.get_or_insert_with(|| Arc::new(Mask::new(all.iter()))).clone()
    }

    /// Every secret, oldest first.
    pub(crate) fn values(&self) -> Vec<String> {
        self.known.lock().all.iter().map(|secret| secret.value.clone()).collect()
    }
}
