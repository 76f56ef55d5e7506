//! Selecting text with the arrow keys, where the app takes no request to.

use std::ops::Range;
use std::time::Duration;

use a11y_core::backend::NativeId;
use a11y_core::keys::{Chord, Key, Modifier};
use a11y_core::{Code, Error, Result};

use crate::input::operation::Operation;

const MAX_PRESSES: usize = 20_000;
/// One press may pass several characters, such as a letter and its accent, so the caret can overshoot.
const MAX_CORRECTIONS: usize = 6;

impl Operation<'_> {
    /// The target has the focus and `length` characters.
    pub(crate) fn select_by_keys(&mut self, range: &Range<usize>, length: usize) -> Result<()> {
        let is_nearer_the_end = length - range.start < range.start;
        if range.start.min(length - range.start) + range.len() > MAX_PRESSES {
            let message = format!(
                "{} can be selected in only with keys, and that place is too far from either end",
                self.brief()
            );
            return Err(
                Error::new(Code::Unsupported, message).with_hint("use the app's own search")
            );
        }
        let window = self.focus()?;
        self.notes.push("used the keyboard, as the app has no other way to select".to_owned());
        let (key, from) = if is_nearer_the_end { (Key::End, length) } else { (Key::Home, 0) };
        self.press(window, &[Chord { modifiers: vec![Modifier::Ctrl], key }], Duration::ZERO)?;
        self.poll_until(|act| Ok((act.selection()? == Some(from..from)).then_some(())))?;
        self.move_caret(window, range.start, &[])?;
        self.move_caret(window, range.end, &[Modifier::Shift])
    }

    fn selection(&self) -> Result<Option<Range<usize>>> {
        Ok(self.call.accessibility().text(self.element(), 0..0, &self.call.deadline)?.selection)
    }

    /// Moves the end of the selection. The caller reads back what came of it.
    fn move_caret(&mut self, window: NativeId, to: usize, modifiers: &[Modifier]) -> Result<()> {
        for _ in 0..MAX_CORRECTIONS {
            let Some(from) = self.selection()?.map(|now| now.end).filter(|&from| from != to) else {
                break;
            };
            let key = if from < to { Key::Right } else { Key::Left };
            let arrow = Chord { modifiers: modifiers.to_vec(), key };
            self.press(window, &vec![arrow; from.abs_diff(to).min(MAX_PRESSES)], Duration::ZERO)?;
            let has_arrived =
                |now: Range<usize>| if from < to { now.end >= to } else { now.end <= to };
            self.poll_until(|act| Ok(act.selection()?.filter(|now| has_arrived(now.clone()))))?;
        }
        Ok(())
    }
}
