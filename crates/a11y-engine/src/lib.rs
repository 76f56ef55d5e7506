//! The engine of a11y: refs, waits and the one action pipeline. It knows no operating system.
//! Programs depend on `a11y-desktop`, not on this crate.

mod act;
mod aim;
mod changes;
mod clipboard;
mod files;
mod locate;
mod look;
mod memory;
mod naming;
mod open;
mod placement;
mod read;
mod refs;
mod report;
mod rows;
mod scope;
mod sight;
mod target;
mod turns;
mod waiting;
mod windows;

use std::sync::Arc;
use std::time::{Duration, Instant};

use a11y_core::backend::{Accessibility, Backends};
use a11y_core::{Cancel, Deadline, Element, Error, Fields, Handle, Load, OnScreen, Point, Result};
use parking_lot::Mutex;

pub use a11y_vision::ImageFormat;
pub use act::{
    ActOptions, Destination, Excerpt, Journal, Outcome, Scroll, Side, Typing, Verdict, Via,
    WindowAction, parse_path,
};
pub use clipboard::Clipped;
pub use files::Output;
pub use open::{OpenOptions, Opened};
pub use read::{
    AppInfo, Apps, Diagnosis, Listing, Matches, Occurrence, ReadOptions, Reading, TreeOptions,
    Until, WaitOptions, Waited, WindowInfo,
};
pub use report::{Bounds, ElementInfo};
pub use sight::{
    Extent, FrameId, Recognition, RecordOptions, Screenshot, ScreenshotOptions, TextLine,
};
pub use target::{Pixel, Place, Target};

use look::Look;
use memory::Memory;
use refs::Refs;
use scope::Scope;
use sight::{Frames, Recorder};
use turns::Turns;

/// How long to wait for something to be there and usable.
const USUAL_WAIT: Duration = Duration::from_secs(2);
/// How long `wait` and `expect` wait.
const LONG_WAIT: Duration = Duration::from_secs(10);
const LONGEST_WAIT: Duration = Duration::from_secs(600);
/// What a call may take on top of its waiting.
const WORK: Duration = Duration::from_secs(20);

const CLEAN_UP: Duration = Duration::from_secs(3);

/// One desktop. Calls on it may run at the same time.
pub struct Engine {
    backends: Arc<Backends>,
    frames: Mutex<Frames>,
    recorder: Mutex<Option<Recorder>>,
    refs: Mutex<Refs>,
    memory: Mutex<Memory>,
    turns: Turns,
    last_click: Mutex<Option<(Point<OnScreen>, Instant)>>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    /// Coordinates with no frame are the screen's, and nothing is compared.
    pub input_unrestricted: bool,
    /// Mark where each action lands.
    pub cursor: bool,
}

/// One MCP connection, shell command or program.
#[derive(Default)]
pub struct Caller {
    /// It ends with its first call, so any ref that it gives came from another process.
    short_lived: bool,
    /// It cannot be shown a picture, so each goes to a file.
    in_shell: bool,
    settings: Settings,
    last_used: Mutex<Option<Scope>>,
    last_read: Mutex<Option<Arc<Look>>>,
    /// By a read or an action.
    last_seen: Mutex<Option<Arc<Look>>>,
}

impl Caller {
    pub fn new(settings: Settings) -> Self {
        Self { settings, ..Self::default() }
    }

    pub fn shell_command(settings: Settings) -> Self {
        Self { short_lived: true, in_shell: true, ..Self::new(settings) }
    }
}

/// One call by one caller.
#[derive(Clone)]
pub struct Call<'a> {
    engine: &'a Engine,
    caller: &'a Caller,
    cancel: Cancel,
    deadline: Deadline,
    journal: Option<&'a Journal>,
    /// The window that the caller had used when an action began.
    last_window: Option<Handle>,
    /// For a picture of the result.
    acted_on: Arc<Mutex<Option<Scope>>>,
}

impl Engine {
    pub fn new(backends: Backends) -> Self {
        let (frames, recorder, refs, memory, turns, last_click) = Default::default();
        Self { backends: Arc::new(backends), frames, recorder, refs, memory, turns, last_click }
    }

    pub fn call<'a>(&'a self, caller: &'a Caller, cancel: Cancel) -> Call<'a> {
        self.frames.lock().forget_old();
        let deadline = Deadline::new(WORK, cancel.clone());
        let (journal, last_window, acted_on) = Default::default();
        Call { engine: self, caller, cancel, deadline, journal, last_window, acted_on }
    }
}

impl<'a> Call<'a> {
    pub fn is_cancelled(&self) -> bool {
        self.cancel.is_cancelled()
    }

    /// This call, starting now, with time to wait for `time`.
    fn allowing(&self, time: Duration) -> Result<Self> {
        if time > LONGEST_WAIT {
            let most = LONGEST_WAIT.as_millis();
            return Err(Error::invalid(format!("a call may wait or last for at most {most} ms")));
        }
        Ok(Self { deadline: Deadline::new(time + WORK, self.cancel.clone()), ..self.clone() })
    }

    /// This call, or if it is over, one with time to put things back.
    fn for_clean_up(&self) -> Self {
        let mut call = self.clone();
        if self.is_cancelled() || self.deadline.left() < CLEAN_UP {
            call.deadline = Deadline::after(CLEAN_UP);
        }
        call
    }

    fn accessibility(&self) -> &'a dyn Accessibility {
        &*self.engine.backends.accessibility
    }
}

impl Load for Call<'_> {
    fn load(&self, elements: &mut [&mut Element], fields: Fields) -> Result<()> {
        self.accessibility().load(elements, fields, &self.deadline)
    }
}
