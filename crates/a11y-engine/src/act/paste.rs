//! Pasting, through a loan of the clipboard.

use std::ops::Range;
use std::time::Duration;

use a11y_core::backend::NativeId;
use a11y_core::keys::{Chord, Key, Modifier};
use a11y_core::{Code, Deadline, Error, Fields, Result, Traits};

use super::Act;

/// For an app to ask for the clipboard.
const TO_TAKE: Duration = Duration::from_secs(3);

/// What changes when an app takes the text.
#[derive(PartialEq)]
enum Sign {
    Count(usize),
    /// Where the system does not count: the field's value and its selection.
    Field(Option<String>, Option<Range<usize>>),
}

impl Act<'_> {
    pub(super) fn paste_chord(&self) -> Chord {
        let shift = self.element().has(Traits::TERMINAL).then_some(Modifier::Shift);
        Chord { modifiers: [Modifier::Cmd].into_iter().chain(shift).collect(), key: Key::Char('v') }
    }

    fn sign(&self) -> Option<Sign> {
        if let Some(count) = self.loan.as_ref()?.0.times_taken() {
            return Some(Sign::Count(count));
        }
        let call = self.call.for_clean_up();
        let mut now = call.glance(self.element(), false).ok()?.tree;
        now.load([0], Fields::VALUE | Fields::SELECTION, &call).ok()?;
        Some(Sign::Field(now[0].value.take(), now[0].selection.take()))
    }

    /// Returns whether the app took the text.
    pub(super) fn paste(&mut self, window: NativeId, text: &str) -> Result<bool> {
        self.unless_dry("paste into")?;
        let (engine, deadline) = (self.call.engine, &self.call.deadline);
        if let Some((loan, _)) = &mut self.loan {
            loan.refill(text)?;
        } else {
            let turn = self.call.take_clipboard(self.patience())?;
            self.loan = Some((engine.backends.clipboard.lend(text, deadline)?, turn));
        }
        let before = self.sign();
        let is_taken = |act: &Self| {
            before.as_ref().zip(act.sign()).is_some_and(|(before, now)| *before != now)
        };
        let pressed = self.press(window, &[self.paste_chord()], Duration::ZERO);
        // Put back any sooner, even after a cancel, and the app would get the person's own clipboard.
        let until = Deadline::after(TO_TAKE);
        while !is_taken(self)
            && !until.is_over()
            && !pressed.as_ref().is_err_and(Error::is_retryable)
        {
            until.pause(Duration::from_millis(2));
        }
        pressed?;
        // A busy app has the key still to handle.
        let (app, until) = (self.look.scope.app.id, &self.call.deadline);
        let is_busy = || {
            let windows = self.call.accessibility().windows(app, until);
            windows.is_err_and(|error| error.code() == Code::NotResponding)
        };
        while !is_taken(self) && is_busy() && !until.is_over() {}
        Ok(is_taken(self))
    }
}
