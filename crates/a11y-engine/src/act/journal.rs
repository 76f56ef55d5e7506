//! What is kept over the steps of a run: their changes, to be told once, and what they opened.

use std::sync::Arc;

use a11y_core::Result;
use a11y_core::backend::NativeId;
use a11y_core::diff::diff;
use parking_lot::Mutex;

use crate::Call;
use crate::changes::BUDGET;
use crate::look::Look;
use crate::scope::Scope;

#[derive(Default)]
pub struct Journal {
    /// For each app that was acted on, how it was before the first action and when last seen.
    apps: Mutex<Vec<(Look, Option<Arc<Look>>)>>,
    /// Each with the windows that were there before, which are not the run's.
    pub(crate) opened: Mutex<Vec<(Scope, Vec<NativeId>)>>,
}

impl Journal {
    pub(crate) fn note_opened(&self, scope: &Scope, others: Vec<NativeId>) {
        self.opened.lock().push((scope.clone(), others));
    }

    pub(super) fn note_start(&self, look: &Look) {
        let mut apps = self.apps.lock();
        if !apps.iter().any(|(first, _)| first.scope.app.id == look.scope.app.id) {
            apps.push((look.clone(), None));
        }
    }

    pub(crate) fn note_seen(&self, look: &Arc<Look>) {
        let mut apps = self.apps.lock();
        if let Some((_, last)) =
            apps.iter_mut().find(|(first, _)| first.scope.app.id == look.scope.app.id)
        {
            *last = Some(look.clone());
        }
    }
}

impl<'a> Call<'a> {
    /// This call, with its actions noted in `journal`.
    pub fn keeping(&self, journal: &'a Journal) -> Self {
        Self { journal: Some(journal), ..self.clone() }
    }

    /// What differs now from before the first action. `read_again` is for when time has passed since
    /// the last one.
    pub fn changes_in(&self, journal: &Journal, read_again: bool) -> Result<Vec<String>> {
        let call = self.allowing(std::time::Duration::ZERO)?;
        let mut lines = Vec::new();
        for (first, last) in std::mem::take(&mut *journal.apps.lock()) {
            let Some(last) = last else { continue };
            let mut last =
                if read_again { call.look_again(&last)? } else { Arc::unwrap_or_clone(last) };
            let changes = diff(first.reading(), last.reading()).changes;
            lines.extend(call.change_lines(&first, &mut last, &changes, BUDGET)?);
        }
        Ok(lines)
    }
}
