//! [`Operation`] is an action that is under way. Everything that sends input takes one.

use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use a11y_core::backend::{ClipboardGuard, Details, KeyPoster, TextRange};
use a11y_core::{Code, Element, Error, Fields, Handle, NodeId, Result, States};
use a11y_policy::Settings;

use crate::command::action::ActionOptions;
use crate::command::ids::Ref;
use crate::input::pixel_target::PixelTarget;
use crate::input::pixel_watch::PixelWatch;
use crate::input::sent_record::SentRecord;
use crate::input::state::{AppInputState, InputState};
use crate::input::target::LiveTarget;
use crate::policy::guard::Guard;
use crate::policy::intent::Intent;
use crate::query::geometry::{Position, position_of};
use crate::query::locate::require_usable;
use crate::query::waiter::EventWaiter;
use crate::recording::recorder::Recorder;
use crate::report::action::{FirstStep, Via};
use crate::report::label::Label;
use crate::report::note::{Note, ValueDoubt};
use crate::runtime::call::Call;
use crate::runtime::leases::Lease;
use crate::snapshot::labels::label_of;
use crate::snapshot::model::{Node, Snapshot};
use crate::snapshot::read::{refresh, refresh_when_free};
use crate::snapshot::reader::Reader;
use crate::timing::{POLL, STEP_TIMEOUT, Scaled, TARGET_TIMEOUT};

/// What an action holds of the desktop's shared devices. Dropping it gives them back.
#[derive(Default)]
pub(crate) struct Devices<'a> {
    /// For the target's app, and for the one that a drag ends in.
    pub(crate) apps: Vec<Lease<'a>>,
    pub(crate) real_input: Option<Lease<'a>>,
    /// It is set while keys are to be posted to the app.
    pub(crate) poster: Option<Box<dyn KeyPoster>>,
    /// The clipboard, while a paste has borrowed it. An app may ask for its text more than once.
    pub(crate) clipboard: Option<(Box<dyn ClipboardGuard>, Lease<'a>)>,
}

/// What has been sent so far, and how.
#[derive(Default)]
pub(crate) struct DeliveryLog {
    /// None until something has reached the app.
    pub(crate) via: Option<Via>,
    pub(crate) notes: Vec<Note>,
    pub(crate) value_doubt: Option<ValueDoubt>,
    pub(crate) sent_record: Option<SentRecord>,
    pub(crate) pixel_watch: Option<PixelWatch>,
    pub(crate) has_moved_focus: bool,
}

/// The text that an action writes, which may turn out to be a password.
#[derive(Default)]
pub(crate) struct WrittenText {
    /// What `set` or `type` was given.
    pub(crate) given: Option<String>,
    /// What the keys so far have spelt, in whichever fields.
    pub(crate) typed: String,
    /// The password field that keys now go to.
    pub(crate) password_field: Option<Handle>,
    pub(crate) paste: Option<SentPaste>,
}

pub(crate) struct SentPaste {
    pub(crate) text: String,
    pub(crate) was_taken: bool,
}

/// The cause of the error that ends a dry run at the first thing that it would send.
pub(crate) struct DryRunStop(pub(crate) FirstStep);

pub(crate) struct Operation<'a> {
    pub(crate) reader: Reader<'a>,
    pub(crate) guard: Guard<'a>,
    pub(crate) state: &'a InputState,
    pub(crate) options: &'a ActionOptions,
    /// The ref that the caller gave, if what it stands for matters to this action.
    pub(crate) reference: Option<Ref>,
    /// Where the pointer is to go, if the caller has given a point.
    pub(crate) pixel: Option<Rc<PixelTarget>>,
    /// Its snapshot is what the action's effects are measured from.
    pub(crate) target: LiveTarget,
    pub(crate) waiter: EventWaiter,
    pub(crate) devices: Devices<'a>,
    pub(crate) log: DeliveryLog,
    pub(crate) text: WrittenText,
    pub(crate) recorder: Recorder,
}

impl<'a> Operation<'a> {
    pub(crate) fn call(&self) -> &Call<'a> {
        &self.reader.call
    }

    pub(crate) fn settings(&self) -> &'a Settings {
        self.reader.settings()
    }

    pub(crate) fn node(&self) -> Node<'_> {
        self.target.node()
    }

    pub(crate) fn element(&self) -> &Element {
        self.node().element()
    }

    pub(crate) fn snapshot(&self) -> &Snapshot {
        self.target.snapshot()
    }

    /// How a report or an error names the target.
    pub(crate) fn label(&self) -> Label {
        let label = label_of(&self.reader, self.node());
        self.pixel.as_ref().map(|pixel| pixel.label_at(&label)).unwrap_or(label)
    }

    /// How long to wait for something to be there and usable.
    pub(crate) fn timeout(&self) -> Duration {
        self.call().timeout_or(self.options.timeout, TARGET_TIMEOUT)
    }

    pub(crate) fn with_app_state<T>(&self, work: impl FnOnce(&mut AppInputState) -> T) -> T {
        self.state.apps.with(self.snapshot().app().id, work)
    }

    pub(crate) fn enforce(&self, intent: Intent) -> Result<()> {
        self.guard.enforce(&self.reader, intent)
    }

    pub(crate) fn note(&mut self, note: Note) {
        tracing::debug!(note = note.log_name());
        if !self.log.notes.contains(&note) {
            self.log.notes.push(note);
        }
    }

    /// Everything that sends calls this first.
    pub(crate) fn stop_if_dry_run(&self, step: FirstStep) -> Result<()> {
        if self.settings().dry_run {
            return Err(Error::new(Code::Denied, "this is a dry run").with_cause(DryRunStop(step)));
        }
        Ok(())
    }

    pub(crate) fn require_writable_target(&self) -> Result<()> {
        if self.element().is(States::READONLY) {
            return Err(Error::new(Code::ReadOnly, format!("{} is read-only", self.label())));
        }
        Ok(())
    }

    pub(crate) fn stale_error(&self) -> Error {
        Error::new(Code::Stale, format!("{} went before it could be used", self.label()))
    }

    /// Reads more of the target.
    pub(crate) fn load(&mut self, fields: Fields) -> Result<&Element> {
        let (snapshot, id) = self.target.parts_mut();
        snapshot.load(&self.reader.call, [id], fields)?;
        Ok(self.element())
    }

    pub(crate) fn position(&mut self) -> Result<Position> {
        let (snapshot, id) = self.target.parts_mut();
        position_of(&self.reader, snapshot, id)
    }

    pub(crate) fn details(&self, element: &Element) -> Result<Details> {
        self.call().accessibility().details(element, &self.call().deadline)
    }

    pub(crate) fn read_text(&self, element: &Element, range: Range<usize>) -> Result<TextRange> {
        self.call().accessibility().text(element, range, &self.call().deadline)
    }

    /// Moves on to a part of the target, such as the option that a value names. It must be usable.
    pub(crate) fn narrow_to(&mut self, id: NodeId) -> Result<()> {
        self.target.move_to(id);
        require_usable(&self.reader, self.node()).map(drop)
    }

    /// Makes another element of the current snapshot the target.
    pub(crate) fn retarget(&mut self, handle: &Handle) -> Result<()> {
        let id = self.snapshot().tree().find_handle(handle).ok_or_else(|| self.stale_error())?;
        self.target.move_to(id);
        Ok(())
    }

    /// The app as it is now. The target stays in its own snapshot.
    pub(crate) fn peek(&self) -> Result<Snapshot> {
        refresh(&self.reader, self.snapshot())
    }

    /// Like [`Self::peek`], but waits for an app that is busy.
    pub(crate) fn read_app(&mut self) -> Result<Snapshot> {
        self.waiter.discard_events();
        refresh_when_free(&self.reader, self.snapshot(), self.options.timeout)
    }

    /// Reads the app again after something has been raised, focused or scrolled, so that the action gets
    /// no credit for that. The target must still be there, allowed and usable.
    pub(crate) fn rebaseline(&mut self) -> Result<()> {
        let snapshot = self.read_app()?;
        // The element under a point only gives it a name. It is the window that must be usable.
        let window = self
            .pixel
            .as_ref()
            .and_then(|_| snapshot.tree().find_handle(&self.node().root().handle));
        let id = self.target.find_in(&snapshot).or(window).ok_or_else(|| self.stale_error())?;
        self.target = LiveTarget::new(snapshot, id);
        self.load(Fields::VALUE)?;
        self.enforce(Intent::ActAt(self.node()))?;
        require_usable(&self.reader, self.snapshot().node(window.unwrap_or(id))).map(drop)
    }

    /// Reads the app again, and finds the target by its handle alone.
    pub(crate) fn follow(&mut self) -> Result<()> {
        self.follow_to(&self.element().handle.clone())
    }

    /// Reads the app again, and makes the element with this handle the target.
    pub(crate) fn follow_to(&mut self, handle: &Handle) -> Result<()> {
        self.target =
            LiveTarget::with_handle(self.read_app()?, handle).ok_or_else(|| self.stale_error())?;
        Ok(())
    }

    /// Runs `work`, and then puts the target and its snapshot back as they were.
    pub(crate) fn preserving_target<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let saved = self.target.clone();
        let result = work(self);
        self.target = saved;
        result
    }

    /// Calls `attempt` until it gives something, for as long as a toolkit may need to react.
    pub(crate) fn poll<T>(
        &mut self,
        attempt: impl FnMut(&mut Self) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        self.poll_for(STEP_TIMEOUT, attempt)
    }

    /// Like [`Self::poll`], for another time.
    pub(crate) fn poll_for<T>(
        &mut self,
        timeout: Scaled,
        mut attempt: impl FnMut(&mut Self) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let until = self.call().within(timeout);
        loop {
            // A slow read may have passed its element before the app reacted, so it is not the last.
            let is_last = until.is_expired();
            match attempt(self)? {
                None if !is_last => _ = self.waiter.wait_for_event(&until.within(POLL)),
                outcome => return Ok(outcome),
            }
        }
    }

    /// Like [`Self::poll`], for a plain condition. Returns whether it came to hold.
    pub(crate) fn poll_until(
        &mut self,
        mut condition: impl FnMut(&mut Self) -> Result<bool>,
    ) -> Result<bool> {
        Ok(self.poll(|op| Ok(condition(op)?.then_some(())))?.is_some())
    }
}
