//! The engine of a11y: refs, waits and the one action pipeline. It knows no operating system.
//! Programs depend on `a11y-desktop`, not on this crate.

mod actions;
mod batch;
mod caller;
mod capture;
mod command;
mod events;
mod files;
mod input;
mod policy;
mod query;
mod reads;
mod recording;
mod render;
mod report;
mod runtime;
mod screen;
mod secrets;
mod snapshot;
mod verify;

use std::fs::File;
use std::sync::Arc;
use std::time::Duration;

use a11y_core::backend::{Accessibility, Backends, Launch, Launcher};
use a11y_core::{Cancel, Deadline, Element, Error, Fields, Handle, Load, Result};
use parking_lot::Mutex;

pub use crate::actions::clipboard::Clipped;
pub use crate::actions::open::{OpenOptions, Opened};
pub use crate::caller::{Caller, Folders};
pub use crate::capture::exports::{
    CaptureArea, FrameId, Recognition, RecordOptions, Screenshot, ScreenshotOptions, TextLine,
};
pub use crate::command::target::{Pixel, Target, TargetSpec};
pub use crate::command::window_spec::{Title, WindowDescription};
pub use crate::events::subscriptions::{
    Event, EventKind, EventOptions, Polled, SubscriptionId, Watching,
};
pub use crate::files::{OutputFile, PendingFile, shown};
pub use crate::input::operation::{
    ActionOptions, Demand, Destination, Excerpt, Journal, Outcome, Scroll, Side, Typing, Verdict,
    Via, WindowAction, parse_path, tidy_text,
};
pub use crate::reads::exports::{
    AppInfo, Apps, Diagnosis, DialogCheck, Ending, LastSeen, Listing, Matches, Occurrence,
    ReadOptions, Reading, TreeOptions, Until, WaitOptions, Waited, WindowInfo,
};
pub use crate::recording::step::{Aimed, Effect, RecordedTarget, Recording, Secrecy};
pub use crate::report::element::{Bounds, ElementInfo};
pub use crate::secrets::store::{MIN_SECRET_CHARS, Mask, Redact};
pub use a11y_policy::Settings;
pub use a11y_vision::ImageFormat;

use crate::capture::exports::{Frames, Recorder};
use crate::command::target::Ref;
use crate::events::subscriptions::Subscriptions;
use crate::policy::consent::{Consent, Touched, UnwrittenLines};
use crate::query::scope::Scope;
use crate::runtime::ids::IdAllocator;
use crate::runtime::leases::Leases;
use crate::secrets::store::Secrets;
use crate::snapshot::cache::Memory;
use crate::snapshot::refs::Refs;

/// How long to wait for something to be there and usable.
const DEFAULT_WAIT: Duration = Duration::from_secs(2);
/// How long `wait` and `expect` wait.
const LONG_WAIT: Duration = Duration::from_secs(10);
pub const MAX_WAIT: Duration = Duration::from_secs(600);
/// What a call may take on top of its waiting.
const WORK: Duration = Duration::from_secs(20);

const CLEAN_UP: Duration = Duration::from_secs(3);

/// The latest apps that `open` has started and that may still run, each with the process of its window.
type Launches = Arc<Mutex<Vec<(u32, Box<dyn Launch>)>>>;

/// One desktop. Calls on it may run at the same time.
pub struct Engine {
    backends: Arc<Backends>,
    numbers: Arc<IdAllocator>,
    refs: Arc<Mutex<Refs>>,
    memory: Arc<Mutex<Memory>>,
    frames: Mutex<Frames>,
    recorder: Mutex<Option<Recorder>>,
    subscriptions: Subscriptions,
    turns: Leases,
    recent_clicks: Mutex<crate::input::operation::RecentClicks>,
    launches: Launches,
    secrets: Secrets,
    unwritten_audit_lines: UnwrittenLines,
}

/// One call by one caller.
#[derive(Clone)]
pub struct Call<'a> {
    engine: &'a Engine,
    caller: &'a Caller,
    cancel: Cancel,
    deadline: Deadline,
    launcher: &'a dyn Launcher,
    launches: Launches,
    demand: Demand,
    journal: Option<&'a Journal>,
    trace: Option<&'a Mutex<Recording>>,
    /// The window that the caller had used when an action began.
    last_window: Option<Handle>,
    /// For a picture of the result.
    acted_on: Arc<Mutex<Option<Scope>>>,
    /// The refs that the caller gave. A line for one does not show what is around it.
    given_refs: Arc<Mutex<Vec<Ref>>>,
    consent: Consent,
    /// The named secret that it writes.
    secret: Option<crate::secrets::store::Named>,
    /// How long a read waits for its target.
    read_timeout: Duration,
    /// For the audit log.
    touched: Arc<Mutex<Touched>>,
    /// It is putting things back, which nothing may stop.
    is_cleaning_up: bool,
}

impl Engine {
    pub fn new(backends: Backends) -> Self {
        let numbers = Arc::<IdAllocator>::default();
        let refs = Arc::new(Mutex::new(Refs::new(numbers.clone())));
        Self::on(Arc::new(backends), numbers, refs, Arc::default())
    }

    fn on(
        backends: Arc<Backends>,
        numbers: Arc<IdAllocator>,
        refs: Arc<Mutex<Refs>>,
        memory: Arc<Mutex<Memory>>,
    ) -> Self {
        let (frames, recorder, subscriptions, turns, recent_clicks, launches) = Default::default();
        Self {
            backends,
            numbers,
            refs,
            memory,
            frames,
            recorder,
            subscriptions,
            turns,
            recent_clicks,
            launches,
            secrets: Secrets::default(),
            unwritten_audit_lines: UnwrittenLines::default(),
        }
    }

    /// One with the same refs, for a thread that only reads and must not keep this one alive.
    fn twin(&self) -> Self {
        Self::on(
            self.backends.clone(),
            self.numbers.clone(),
            self.refs.clone(),
            self.memory.clone(),
        )
    }

    /// Makes it give no ref, frame or id that another process with this file has given.
    pub fn numbered_by(self, ledger: std::io::Result<File>) -> Self {
        self.numbers.keep_in(ledger);
        self
    }

    /// Hands the numbers that it has not used back to the ledger, so that refs stay short.
    pub fn return_numbers(&self) {
        self.numbers.give_back();
    }

    /// Whether a recording or a subscription would end with it.
    pub fn is_busy(&self) -> bool {
        self.recording_has_ended() == Some(false) || !self.subscription_ids().is_empty()
    }

    pub fn call<'a>(&'a self, caller: &'a Caller, cancel: Cancel) -> Call<'a> {
        self.frames.lock().forget_old();
        let (deadline, launcher) = (Deadline::new(WORK, cancel.clone()), &*self.backends.launcher);
        let (journal, trace, last_window, acted_on, consent, touched, is_cleaning_up) =
            Default::default();
        let call = Call {
            engine: self,
            caller,
            cancel,
            deadline,
            launcher,
            launches: self.launches.clone(),
            demand: Demand::Nothing,
            journal,
            trace,
            last_window,
            acted_on,
            given_refs: Arc::default(),
            consent,
            secret: None,
            read_timeout: DEFAULT_WAIT,
            touched,
            is_cleaning_up,
        };
        call.declare_configured_secrets();
        call
    }
}

impl<'a> Call<'a> {
    pub fn is_cancelled(&self) -> bool {
        self.cancel.is_cancelled()
    }

    /// This call, with what it opens started by `launcher`, which need not outlast it.
    pub fn launching_by(self, launcher: &'a dyn Launcher) -> Self {
        Self { launcher, launches: Launches::default(), ..self }
    }

    /// This call, with `tree`, `find` and `read` waiting so long for their targets.
    pub fn reading_within(self, timeout: Option<Duration>) -> Self {
        Self { read_timeout: timeout.unwrap_or(DEFAULT_WAIT), ..self }
    }

    /// This call, starting now, with time to wait for `time`.
    fn allowing(&self, time: Duration) -> Result<Self> {
        if time > MAX_WAIT {
            let most = MAX_WAIT.as_millis();
            return Err(Error::invalid(format!("a call may wait or last for at most {most} ms")));
        }
        Ok(Self { deadline: Deadline::new(time + WORK, self.cancel.clone()), ..self.clone() })
    }

    /// This call, or if it is over, one with time to put things back.
    fn for_clean_up(&self) -> Self {
        let mut call = Self { is_cleaning_up: true, ..self.clone() };
        if self.is_cancelled() || self.deadline.remaining() < CLEAN_UP {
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
        self.accessibility().load(elements, fields, &self.deadline)?;
        elements.iter_mut().for_each(|element| crate::secrets::store::mark_if_masked(element));
        Ok(())
    }
}
