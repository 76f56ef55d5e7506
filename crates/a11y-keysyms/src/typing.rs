//! Typing a text, a few keys ahead of the app.

use std::time::Duration;

use xkeysym::Keysym;

pub trait Typist {
    type Error;

    /// Keys that may wait in the app's queue, which is how many can still arrive after we stop.
    const AHEAD: usize;

    /// Gives keys to as many of `syms`, from the start, as it can.
    fn make_ready(&mut self, syms: &[Keysym]) -> Result<usize, Self::Error>;

    /// Strikes one key if the focus is still right, and then waits for `delay`.
    fn type_key(&mut self, sym: Keysym, delay: Duration) -> Result<(), Self::Error>;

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
            for &sym in &next[..self.make_ready(next)?] {
                self.type_key(sym, delay)?;
                *sent += 1;
                // These may move the focus, which the next check has to see.
                if matches!(sym, Keysym::Return | Keysym::Tab) {
                    self.let_app_catch_up()?;
                }
            }
            self.let_app_catch_up()?;
        }
        Ok(())
    }
}
