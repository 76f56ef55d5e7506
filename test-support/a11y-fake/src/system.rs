//! The clipboard and the launcher of the in-memory desktop.

use a11y_core::backend::{
    Clipboard, ClipboardContent, ClipboardGuard, Launch, LaunchRequest, Launcher, Origin,
};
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

    fn set_temporarily(&self, text: &str, _: &Deadline) -> Result<Box<dyn ClipboardGuard>> {
        let mut world = self.0.lock();
        world.log.push(format!("lend {text}"));
        Ok(Box::new(Guard(self.clone(), world.clipboard.replace(text.to_owned()))))
    }
}

struct Guard(Fake, Option<String>);

impl ClipboardGuard for Guard {
    fn replace(&mut self, text: &str) -> Result<()> {
        self.0.0.lock().clipboard = Some(text.to_owned());
        Ok(())
    }

    fn paste_count(&self) -> Option<usize> {
        Some(self.0.0.lock().pastes)
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        self.0.0.lock().clipboard = self.1.take();
    }
}

/// Launching runs the reaction registered under the program's name, and hands over immediately to
/// the app of that name.
impl Launcher for Fake {
    fn launch(&self, LaunchRequest { what, .. }: &LaunchRequest) -> Result<Box<dyn Launch>> {
        self.react(what);
        Ok(self.launch_process(what).unwrap_or_else(|| Box::new(HandedOver(what.to_owned()))))
    }
}

struct HandedOver(String);

impl Launch for HandedOver {
    fn created_window(&self, _: &Origin) -> bool {
        false
    }

    fn matches_program(&self, window: &Origin) -> bool {
        window.app_name == self.0
    }

    fn outcome(&self) -> Option<Result<()>> {
        Some(Ok(()))
    }

    fn file_name(&self) -> Option<&str> {
        None
    }

    fn has_url(&self) -> bool {
        false
    }
}
