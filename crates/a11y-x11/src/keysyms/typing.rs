//! Typing a text, a few keys ahead of the app.

use std::time::Duration;

use xkeysym::Keysym;

/// The windows that may have the focus for input to count as reaching its target.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FocusScope {
    /// Only the target window.
    Window,
    /// The target window or one of its dialogs, which an earlier key may have opened.
    WindowOrDialog,
}

impl FocusScope {
    /// The scope for the chord at `index` in a sequence.
    pub fn for_chord(index: usize) -> Self {
        if index == 0 { Self::Window } else { Self::WindowOrDialog }
    }
}

pub trait Typist {
    type Error;

    /// Keys that may wait in the app's queue, which is how many can still arrive after we stop.
    const AHEAD: usize;

    /// Gives keys to as many of `syms`, from the start, as it can.
    fn make_ready(&mut self, syms: &[Keysym]) -> Result<usize, Self::Error>;

    /// Fails unless the next key will reach the window.
    fn check_before_key(&mut self) -> Result<(), Self::Error>;

    /// Fails unless the last key has reached the window. The last one of a text may open a dialog.
    fn check_after_key(&mut self, scope: FocusScope) -> Result<(), Self::Error>;

    fn type_key(&mut self, sym: Keysym) -> Result<(), Self::Error>;

    fn sleep(&self, time: Duration);

    fn let_app_catch_up(&mut self) -> Result<(), Self::Error>;

    /// Counts in `sent` how far it came.
    fn type_all(
        &mut self,
        syms: &[Keysym],
        delay: Duration,
        sent: &mut usize,
    ) -> Result<(), Self::Error> {
        while *sent < syms.len() {
            let next = &syms[*sent..syms.len().min(*sent + Self::AHEAD)];
            // With no time between two keys, the check after one serves as the check before the next.
            let mut is_checked = false;
            for &sym in &next[..self.make_ready(next)?] {
                if !is_checked {
                    self.check_before_key()?;
                }
                self.type_key(sym)?;
                *sent += 1;
                // These may move the focus, which the next check has to see.
                let may_move_focus = matches!(sym, Keysym::Return | Keysym::Tab);
                if may_move_focus {
                    self.let_app_catch_up()?;
                } else if *sent == syms.len() {
                    // The last key of a text may open a dialog.
                    self.check_after_key(FocusScope::WindowOrDialog)?;
                } else {
                    self.check_after_key(FocusScope::Window)?;
                }
                self.sleep(delay);
                is_checked = !may_move_focus && delay.is_zero();
            }
            self.let_app_catch_up()?;
        }
        Ok(())
    }
}
