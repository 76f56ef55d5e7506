//! Pasting, through a loan of the clipboard.

use std::ops::Range;
use std::time::Duration;

use a11y_core::backend::NativeId;
use a11y_core::keys::{Chord, Key, Modifier};
use a11y_core::{Code, Deadline, Error, Fields, Handle, Result, Traits};

use crate::batch::log::dialogs;
use crate::input::operation::Operation;
use crate::snapshot::read::Snapshot;
use crate::verify::postcondition::Postcondition;

/// For an app to ask for the clipboard.
const TO_TAKE: Duration = Duration::from_secs(3);
/// For it to do so after its question has been answered.
const TO_FETCH: Duration = Duration::from_millis(500);

/// What changes when an app takes the text.
#[derive(PartialEq)]
enum Sign {
    Count(usize),
    /// Where the system does not count: the field's value and its selection.
    Field(Option<String>, Option<Range<usize>>),
}

/// What the clipboard is lent for.
pub(crate) struct Pasted {
    text: String,
    is_taken: bool,
}

/// An app may ask a question before it pastes, and fetch the clipboard only once that is answered.
/// By then the person's own would be back. So the text is lent again for the actions that follow.
pub(crate) struct PendingPaste {
    text: String,
    /// The dialogs that came of the paste. With none, the question may be in a bar of the window.
    questions: Vec<Handle>,
    actions_left: usize,
}

/// Of the actions after a paste that was not taken and opened no dialog.
const MAX_PENDING_ACTIONS: usize = 3;

fn dialog_handles(snapshot: &Snapshot) -> Vec<Handle> {
    dialogs(snapshot).map(|id| snapshot.view.tree[id].handle.clone()).collect()
}

impl Operation<'_> {
    fn lend(&mut self, text: &str) -> Result<()> {
        if let Some((loan, _)) = &mut self.loan {
            return loan.refill(text);
        }
        let turn = self.call.take_clipboard(self.patience())?;
        self.loan =
            Some((self.call.engine.backends.clipboard.lend(text, &self.call.deadline)?, turn));
        Ok(())
    }

    /// Lends the text of an earlier paste again, if the app may still be about to fetch it.
    pub(crate) fn resume_paste(&mut self) -> Result<()> {
        let text = {
            let mut memory = self.call.engine.memory.lock();
            let slot = &mut memory.of(self.snapshot.scope.app.id).pending_paste;
            let Some(pending) = slot else { return Ok(()) };
            let is_open =
                dialog_handles(&self.snapshot).iter().any(|own| pending.questions.contains(own));
            if !is_open && pending.actions_left == 0 {
                *slot = None;
                return Ok(());
            }
            pending.actions_left = pending.actions_left.saturating_sub(1);
            pending.text.clone()
        };
        if self.call.settings().dry_run { Ok(()) } else { self.lend(&text) }
    }

    /// Before the loan ends. `after` is the app as the action has left it.
    pub(crate) fn end_paste(&mut self, after: &Snapshot) {
        let Some((loan, _)) = &self.loan else { return };
        let (earlier, now) = (dialog_handles(&self.snapshot), dialog_handles(after));
        let Some(Pasted { text, is_taken }) = self.pasted.take() else {
            // An app fetches a moment after its question has closed.
            let has_closed = earlier.iter().any(|old| !now.contains(old));
            let until = self.call.deadline.within(TO_FETCH);
            while has_closed && loan.times_taken().unwrap_or(0) == 0 && !until.is_expired() {
                until.sleep(Duration::from_millis(2));
            }
            return;
        };
        let questions: Vec<_> = now.into_iter().filter(|own| !earlier.contains(own)).collect();
        let actions_left = if questions.is_empty() && !is_taken { MAX_PENDING_ACTIONS } else { 0 };
        self.call.engine.memory.lock().of(self.snapshot.scope.app.id).pending_paste =
            Some(PendingPaste { text, questions, actions_left });
    }

    /// For a paste that the app has not fetched. With no process that outlives this call, nothing
    /// could lend the text again, so a question about it is cancelled.
    pub(crate) fn untaken_paste(&mut self) -> Result<Postcondition> {
        let now = self.call.refresh(&self.snapshot)?;
        let (earlier, tree) = (dialog_handles(&self.snapshot), &now.view.tree);
        let question = dialogs(&now).find(|&id| !earlier.contains(&tree[id].handle));
        let Some(question) = question.filter(|_| self.call.caller.short_lived) else {
            return Ok(Postcondition::effect(format!(
                "pressed Paste in {}, and the app has not taken the text",
                self.brief()
            )));
        };
        let window = self.call.native_of(&now, question)?.id;
        self.press(window, &[Key::Escape.into()], Duration::ZERO)?;
        let message = format!(
            "the app asked {} before it would paste, which was cancelled",
            self.call.brief(&now, question)
        );
        Err(Error::new(Code::Blocked, message)
            .with_hint("type it without paste, or use the daemon"))
    }

    pub(crate) fn paste_chord(&self) -> Chord {
        let shift = self.element().has(Traits::TERMINAL).then_some(Modifier::Shift);
        Chord { modifiers: [Modifier::Cmd].into_iter().chain(shift).collect(), key: Key::Char('v') }
    }

    fn sign(&self) -> Option<Sign> {
        if let Some(count) = self.loan.as_ref()?.0.times_taken() {
            return Some(Sign::Count(count));
        }
        let call = self.call.for_clean_up();
        let mut now = call.read_subtree(self.element(), false).ok()?.tree;
        now.load([0], Fields::VALUE | Fields::SELECTION, &call).ok()?;
        Some(Sign::Field(now[0].value.take(), now[0].selection.take()))
    }

    /// Returns whether the app took the text.
    pub(crate) fn paste(&mut self, window: NativeId, text: &str) -> Result<bool> {
        self.unless_dry("paste into")?;
        self.lend(text)?;
        let before = self.sign();
        let is_taken = |act: &Self| {
            before.as_ref().zip(act.sign()).is_some_and(|(before, now)| *before != now)
        };
        let pressed = self.press(window, &[self.paste_chord()], Duration::ZERO);
        // Put back any sooner, even after a cancel, and the app would get the person's own clipboard.
        let until = Deadline::after(TO_TAKE);
        while !is_taken(self)
            && !until.is_expired()
            && !pressed.as_ref().is_err_and(Error::is_retryable)
        {
            until.sleep(Duration::from_millis(2));
        }
        pressed?;
        // A busy app has the key still to handle.
        let (app, until) = (self.snapshot.scope.app.id, &self.call.deadline);
        let is_busy = || {
            let windows = self.call.accessibility().windows(app, until);
            windows.is_err_and(|error| error.code() == Code::NotResponding)
        };
        while !is_taken(self) && is_busy() && !until.is_expired() {}
        let is_taken = is_taken(self);
        self.pasted = Some(Pasted { text: text.to_owned(), is_taken });
        Ok(is_taken)
    }
}
