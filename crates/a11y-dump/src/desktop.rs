//! The desktop of a replay. It lists the dumped windows, and can do nothing else.

use std::time::Duration;

use a11y_core::backend::{
    Accessibility, Audience, Backends, Capture, Check, Clipboard, ClipboardContent, ClipboardGuard,
    Cursor, Delivery, Display, Gesture, Input, Keyboard, Launch, LaunchRequest, Launcher, NativeId,
    NativeWindow, Ocr, PointerTarget, Surface, TextLine, UserPresence, WindowRequest, WindowSystem,
};
use a11y_core::keys::Chord;
use a11y_core::{Code, Deadline, Error, OnScreen, Pixels, Point, Rect, Result};

pub(crate) fn backends(
    accessibility: Box<dyn Accessibility>,
    windows: Vec<NativeWindow>,
) -> Backends {
    Backends {
        accessibility,
        windows: Box::new(Windows(windows)),
        input: Box::new(Absent),
        clipboard: Box::new(Absent),
        launcher: Box::new(Absent),
        capture: Box::new(Absent),
        ocr: Box::new(Absent),
        cursor: Box::new(Absent),
        person: Box::new(Absent),
        peers: None,
        processes: None,
        keyring: None,
        clock: a11y_core::system_clock(),
    }
}

fn unsupported<T>() -> Result<T> {
    Err(Error::new(Code::Unsupported, "a dump has only a tree"))
}

struct Windows(Vec<NativeWindow>);

impl WindowSystem for Windows {
    fn windows(&self, _: &Deadline) -> Result<Vec<NativeWindow>> {
        Ok(self.0.clone())
    }

    fn displays(&self, _: &Deadline) -> Result<Vec<Display>> {
        Ok(Vec::new())
    }

    /// A dump has only the windows that were shown, so none is a spare pop-up.
    fn tracks_popups(&self) -> bool {
        false
    }

    fn activate(&self, _: NativeId, _: &Deadline) -> Result<Delivery> {
        unsupported()
    }

    fn request(&self, _: &NativeWindow, _: WindowRequest, _: &Deadline) -> Result<()> {
        unsupported()
    }

    fn diagnose(&self, _: &Deadline) -> Vec<Check> {
        Vec::new()
    }
}

struct Absent;

impl Keyboard for Absent {
    fn type_text(&self, _: NativeId, _: &str, _: Duration, _: &Deadline) -> Result<()> {
        unsupported()
    }

    fn press(&self, _: NativeId, _: &[Chord], _: Duration, _: &Deadline) -> Result<()> {
        unsupported()
    }
}

impl Input for Absent {
    fn pointer(&self, _: &Deadline) -> Result<Point<OnScreen>> {
        unsupported()
    }

    fn point(&self, _: PointerTarget, _: &Gesture, _: &Deadline) -> Result<()> {
        unsupported()
    }
}

impl Clipboard for Absent {
    fn read(&self, _: &Deadline) -> Result<ClipboardContent> {
        unsupported()
    }

    fn write(&self, _: &str, _: &Deadline) -> Result<()> {
        unsupported()
    }

    fn set_temporarily(&self, _: &str, _: &Deadline) -> Result<Box<dyn ClipboardGuard>> {
        unsupported()
    }
}

impl Launcher for Absent {
    fn launch(&self, _: &LaunchRequest) -> Result<Box<dyn Launch>> {
        unsupported()
    }
}

impl Capture for Absent {
    fn stacking_order(&self, _: Vec<NativeWindow>, _: &Deadline) -> Result<Vec<NativeWindow>> {
        unsupported()
    }

    fn screen(&self, _: Rect<OnScreen>, _: Audience, _: &Deadline) -> Result<Pixels> {
        unsupported()
    }

    fn surface(&self, _: &NativeWindow, _: &Deadline) -> Result<Option<Box<dyn Surface>>> {
        unsupported()
    }
}

impl Ocr for Absent {
    fn read(&self, _: &Pixels, _: &Deadline) -> Result<Vec<TextLine>> {
        unsupported()
    }

    fn describe(&self, _: &Deadline) -> Result<String> {
        unsupported()
    }
}

impl Cursor for Absent {
    fn show(&self, _: Point<OnScreen>) {}
}

impl UserPresence for Absent {
    fn idle_time(&self, _: &Deadline) -> Result<Duration> {
        unsupported()
    }

    fn require_unlocked(&self, _: &Deadline) -> Result<()> {
        Ok(())
    }
}
