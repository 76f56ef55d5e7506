//! The clipboard and the launcher of the in-memory desktop.

use a11y_core::backend::{Clipboard, ClipboardContent, ClipboardLoan, Launch, Launcher, Origin};
use a11y_core::{Deadline, Result};

use crate::Fake;

impl Clipboard for Fake {
    fn read(&self, _: &Deadline) -> Result<ClipboardContent> {
        Ok(self.0.lock().clipboard.clone().map_or(ClipboardContent::Empty, ClipboardContent::Text))
    }

    fn write(&self, text: &str, _: &Deadline) -> Result<()> {
        self.0.lock().clipboard = Some(text.to_owned());
        Ok(())
    }

    fn lend(&self, text: &str, _: &Deadline) -> Result<Box<dyn ClipboardLoan>> {
        let mut world = self.0.lock();
        world.log.push(format!("lend {text}"));
        Ok(Box::new(Loan(self.clone(), world.clipboard.replace(text.to_owned()))))
    }
}

struct Loan(Fake, Option<String>);

impl ClipboardLoan for Loan {
    fn refill(&mut self, text: &str) -> Result<()> {
        self.0.0.lock().clipboard = Some(text.to_owned());
        Ok(())
    }

    fn times_taken(&self) -> Option<usize> {
        Some(self.0.0.lock().pastes)
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        self.0.0.lock().clipboard = self.1.take();
    }
}

/// Launching runs the reaction registered under the program's name, and hands over immediately to
/// the app of that name.
impl Launcher for Fake {
    fn launch(&self, what: &str, _: &[String]) -> Result<Box<dyn Launch>> {
        self.react(what);
        Ok(Box::new(HandedOver(what.to_owned())))
    }
}

struct HandedOver(String);

impl Launch for HandedOver {
    fn made(&self, _: &Origin) -> bool {
        false
    }

    fn is_like(&self, window: &Origin) -> bool {
        window.app_name == self.0
    }

    fn ended(&self) -> Option<Result<()>> {
        Some(Ok(()))
    }

    fn file_name(&self) -> Option<&str> {
        None
    }

    fn has_url(&self) -> bool {
        false
    }
}
