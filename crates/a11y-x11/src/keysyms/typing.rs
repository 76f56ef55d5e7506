//! The typing loop that the X11 and Wayland back ends share. It stays at most a few keys ahead of
//! the app.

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

/// The keyboard operations that [`Typist::type_all`] is built on.
pub trait Typist {
    type Error;

    /// How many keys may wait in the app's event queue. That many can still arrive after we stop.
    const MAX_QUEUED_KEYS: usize;

    /// Maps keys for as long a prefix of `syms` as possible, and returns its length.
    fn map_keys(&mut self, syms: &[Keysym]) -> Result<usize, Self::Error>;

    /// Fails unless the next key will reach the window.
    fn check_before_key(&mut self) -> Result<(), Self::Error>;

    /// Fails unless the key that was just sent has reached a window in `scope`.
    fn check_after_key(&mut self, scope: FocusScope) -> Result<(), Self::Error>;

    fn type_key(&mut self, sym: Keysym) -> Result<(), Self::Error>;

    fn sleep(&self, time: Duration);

    fn wait_until_processed(&mut self) -> Result<(), Self::Error>;

    /// Types `syms`, counting them in `sent` so that the caller can report progress after an error.
    fn type_all(
        &mut self,
        syms: &[Keysym],
        delay: Duration,
        sent: &mut usize,
    ) -> Result<(), Self::Error> {
        while *sent < syms.len() {
            let batch = &syms[*sent..syms.len().min(*sent + Self::MAX_QUEUED_KEYS)];
            // With no delay between two keys, the check after one also serves as the check before
            // the next.
            let mut is_checked = false;
            for &sym in &batch[..self.map_keys(batch)?] {
                if !is_checked {
                    self.check_before_key()?;
                }
                self.type_key(sym)?;
                *sent += 1;
                // Return and Tab may move the focus, and the next check has to see the result.
                let may_move_focus = matches!(sym, Keysym::Return | Keysym::Tab);
                if may_move_focus {
                    self.wait_until_processed()?;
                } else if *sent == syms.len() {
                    // The last key of a text may open a dialog.
                    self.check_after_key(FocusScope::WindowOrDialog)?;
                } else {
                    self.check_after_key(FocusScope::Window)?;
                }
                self.sleep(delay);
                is_checked = !may_move_focus && delay.is_zero();
            }
            self.wait_until_processed()?;
        }
        Ok(())
    }
}
