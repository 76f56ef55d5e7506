//! The engine of a11y: refs, waits and the one action pipeline. It knows no operating system.
//! Programs depend on `a11y-desktop`, not on this crate.

mod act;
mod aim;
mod changes;
mod clipboard;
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
mod target;
mod turns;
mod waiting;
mod windows;

use std::sync::Arc;
use std::time::Duration;

use a11y_core::backend::{Accessibility, Backends};
use a11y_core::{Cancel, Deadline, Element, Error, Fields, Handle, Load, Result};
use parking_lot::Mutex;

pub use act::{
    ActOptions, Destination, Excerpt, Journal, Outcome, Scroll, Side, Typing, Verdict, Via,
    WindowAction, parse_path,
};
pub use clipboard::Clipped;
pub use open::{OpenOptions, Opened};
pub use read::{
    AppInfo, Apps, Diagnosis, Listing, Matches, Occurrence, ReadOptions, Reading, TreeOptions,
    Until, WaitOptions, Waited, WindowInfo,
};
pub use report::{Bounds, ElementInfo};
pub use target::{Place, Target};

use look::Look;
use memory::Memory;
use refs::Refs;
use scope::Scope;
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
    backends: Backends,
    refs: Mutex<Refs>,
    memory: Mutex<Memory>,
    turns: Turns,
}

/// One MCP connection, shell command or program.
#[derive(Default)]
pub struct Caller {
    /// It ends with its first call, so any ref that it gives came from another process.
    short_lived: bool,
    last_used: Mutex<Option<Scope>>,
    last_read: Mutex<Option<Arc<Look>>>,
    /// By a read or an action.
    last_seen: Mutex<Option<Arc<Look>>>,
}

impl Caller {
    pub fn short_lived() -> Self {
        Self { short_lived: true, ..Self::default() }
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
}

impl Engine {
    pub fn new(backends: Backends) -> Self {
        let (refs, memory, turns) = Default::default();
        Self { backends, refs, memory, turns }
    }

    pub fn call<'a>(&'a self, caller: &'a Caller, cancel: Cancel) -> Call<'a> {
        let deadline = Deadline::new(WORK, cancel.clone());
        Call { engine: self, caller, cancel, deadline, journal: None, last_window: None }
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
