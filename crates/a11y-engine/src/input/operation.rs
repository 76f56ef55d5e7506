//! The one action pipeline: resolve, check that it is usable, deliver, settle, read back, diff.
//!
//! Delivery is a ladder: the element's own action, then keys posted to its app, then real input. It
//! steps down only after a definite refusal, so nothing is ever sent twice.

use std::rc::Rc;
use std::time::Duration;

use a11y_core::backend::{Action, ClipboardLoan, Delivery, KeyPoster, NativeId};
use a11y_core::diff::diff;
use a11y_core::selector::Selector;
use a11y_core::{Code, Element, Error, Fields, Handle, NodeId, OnScreen, Point, Result, States};

pub use crate::actions::drag::Destination;
pub use crate::actions::menu::navigate::parse_path;
pub use crate::actions::perform::Excerpt;
pub use crate::actions::scroll::Scroll;
pub(crate) use crate::actions::typing::MAX_TEXT_BYTES;
pub use crate::actions::typing::{Typing, tidy_text};
pub(crate) use crate::actions::window::describe as describe_window;
pub use crate::actions::window::{Side, WindowAction};
pub use crate::batch::log::Journal;
pub(crate) use crate::batch::log::dialogs;
pub(crate) use crate::input::double_click::RecentClicks;
pub(crate) use crate::input::moving_list::MovingLists;
pub(crate) use crate::input::paste::PendingPaste;
pub use crate::render::outcome::{Outcome, Verdict, Via};
pub(crate) use crate::verify::background::BackgroundChanges;

use crate::command::target::Ref;
use crate::policy::rules::PolicyScope;
use crate::query::retry::{EventWaiter, Found, Search};
use crate::runtime::leases::Lease;
use crate::snapshot::read::{Breadth, Snapshot};
use crate::{Call, DEFAULT_WAIT, LONG_WAIT, Target, TargetSpec};

#[derive(Clone, Debug, Default)]
pub struct ActionOptions {
    pub timeout: Option<Duration>,
    pub quiet: bool,
    pub expect: Option<Selector>,
    /// The pixels around a point need not be as they were in its frame.
    pub live: bool,
}

/// What a step of a run must bring about, beyond what its tool checks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Demand {
    #[default]
    Nothing,
    /// The app must change, and not merely by itself.
    Change,
    /// `expect` must match something that is new or has changed.
    FreshMatch,
}

/// An action under way. It has the app to itself.
pub(crate) struct Operation<'a> {
    pub(crate) call: Call<'a>,
    pub(crate) options: &'a ActionOptions,
    /// The app just before the delivery.
    pub(crate) snapshot: Snapshot,
    pub(crate) target: NodeId,
    /// The ref that the caller gave, if it matters what that stands for.
    pub(crate) reference: Option<Ref>,
    /// Whether `expect` matched before anything was sent.
    pub(crate) matched_before: bool,
    pub(crate) waiter: EventWaiter,
    pub(crate) via: Via,
    pub(crate) notes: Vec<String>,
    /// Why the app may lack a value that its widget shows.
    pub(crate) doubt: Option<String>,
    /// The record that it was last sent to, if that is one of several.
    pub(crate) sent_to: Option<crate::input::record::Sent>,
    /// Set if nothing was sent because the target's list has moved, so that another try may succeed.
    pub(crate) has_moved: bool,
    /// For its app, and for the one that a drag ends in.
    pub(crate) turns: Vec<Lease<'a>>,
    pub(crate) real_input: Option<Lease<'a>>,
    /// Set while keys are to be posted.
    pub(crate) poster: Option<Box<dyn KeyPoster>>,
    /// The clipboard, while a paste has it. An app may ask for it more than once.
    pub(crate) loan: Option<(Box<dyn ClipboardLoan>, Lease<'a>)>,
    pub(crate) pasted: Option<crate::input::paste::Pasted>,
    /// The text that `set` or `type` was given.
    pub(crate) written: Option<String>,
    /// What its keys have spelt, in whichever fields.
    pub(crate) spelt: String,
    /// The password field that keys now go to.
    pub(crate) password_field: Option<Handle>,
    /// Where the pointer is to go, if the caller has said.
    pub(crate) pin: Option<Rc<crate::input::pixel_target::PixelTarget>>,
    pub(crate) canvas: Option<crate::input::pixel_watch::PixelWatch>,
    pub(crate) has_moved_focus: bool,
    /// Those that were open when it began.
    pub(crate) popups: Vec<NativeId>,
    pub(crate) stakes: PolicyScope,
    /// Set where a dry run would first have sent something.
    pub(crate) would: Option<&'static str>,
}

impl<'a> Call<'a> {
    /// Waits for the target to be there and usable. With none, the target is a window.
    /// `lasting` is how long the delivery itself may take.
    pub(crate) fn begin(
        &self,
        place: &TargetSpec,
        options: &'a ActionOptions,
        lasting: Duration,
    ) -> Result<Operation<'a>> {
        self.begin_on(place, options, (PolicyScope::Acting, lasting), |call, snapshot| {
            call.usable(snapshot, place)
        })
    }

    pub(crate) fn usable(&self, snapshot: &mut Snapshot, place: &TargetSpec) -> Result<NodeId> {
        let id = match &place.target {
            Some(target) => self.locate(snapshot, target)?,
            None => self.main_window(snapshot)?,
        };
        self.check_usable(snapshot, id).map(|()| id)
    }

    /// Like [`Self::begin`], with the target that `choose` gives.
    pub(crate) fn begin_on(
        &self,
        place: &TargetSpec,
        options: &'a ActionOptions,
        (stakes, lasting): (PolicyScope, Duration),
        choose: impl Fn(&Self, &mut Snapshot) -> Result<NodeId>,
    ) -> Result<Operation<'a>> {
        let timeout = options.timeout.unwrap_or(DEFAULT_WAIT);
        let expecting = options
            .expect
            .as_ref()
            .map_or(Duration::ZERO, |_| options.timeout.unwrap_or(LONG_WAIT));
        self.allowing(timeout.max(lasting))?;
        self.admit()?;
        let mut call = Self { cancel: self.cancel_or_stop(), ..self.clone() };
        call.deadline = a11y_core::Deadline::new(
            2 * timeout + expecting + lasting + crate::WORK,
            call.cancel.clone(),
        );
        call.last_window =
            self.caller.last_used.lock().as_ref().and_then(|last| last.window.clone());
        let search = Search { breadth: Breadth::App, ..Search::new(place, timeout) };
        let found = call.search(&search, |snapshot| {
            call.require_unlocked()?;
            let id = choose(&call, snapshot)?;
            call.check_live(snapshot, id)?;
            call.check_site(snapshot, id, stakes)?;
            snapshot.load_for_diff(&call)?;
            snapshot.view.tree.load([id], Fields::VALUE, &call)?;
            Ok(id)
        });
        self.engine.secrets.begin_action();
        let Found { mut snapshot, value: target, turn } =
            found.map_err(|error| call.or_stopped(error))?;
        let reference = place.target.as_ref().and_then(Target::reference);
        let reference =
            reference.filter(|_| !matches!(stakes, PolicyScope::Looking | PolicyScope::Placing));
        call.check_as_shown(reference, &snapshot)?;
        call.note_focus(&snapshot, target);
        call.note_moves_since_last_call(&snapshot, target);
        call.engine.memory.lock().of(snapshot.scope.app.id).motion.begin_action(&snapshot);
        if let Some(journal) = call.journal {
            journal.note_start(&snapshot);
        }
        call.trace_site(&mut snapshot, target, place);
        let matched_before = !call.expected(&mut snapshot, options)?.is_empty();
        let waiter = EventWaiter::new(&call, Some(snapshot.scope.app.id));
        let (via, notes) = (Via::Nothing, Vec::new());
        let mut act = Operation {
            popups: snapshot.popups.clone(),
            call,
            options,
            snapshot,
            target,
            reference,
            matched_before,
            waiter,
            via,
            notes,
            doubt: None,
            sent_to: None,
            has_moved: false,
            turns: turn.into_iter().collect(),
            real_input: None,
            poster: None,
            loan: None,
            pasted: None,
            written: None,
            spelt: String::new(),
            password_field: None,
            pin: None,
            canvas: None,
            has_moved_focus: false,
            stakes,
            would: None,
        };
        act.resume_paste()?;
        Ok(act)
    }

    /// The matches of `expect` in the whole app: one may be a new window, or behind a dialog.
    pub(crate) fn expected(
        &self,
        snapshot: &mut Snapshot,
        options: &ActionOptions,
    ) -> Result<Vec<NodeId>> {
        let Some(expect) = &options.expect else { return Ok(Vec::new()) };
        self.matches_in_app(snapshot, expect)
    }

    /// This call, with its action held to `demand`.
    pub fn demanding(&self, demand: Demand) -> Self {
        Self { demand, ..self.clone() }
    }
}

impl Operation<'_> {
    pub(crate) fn element(&self) -> &Element {
        &self.snapshot.view.tree[self.target]
    }

    /// How long to wait for something to be there and usable.
    pub(crate) fn patience(&self) -> Duration {
        self.options.timeout.unwrap_or(DEFAULT_WAIT)
    }

    pub(crate) fn brief(&self) -> String {
        let brief = self.call.brief(&self.snapshot, self.target);
        self.pin.as_ref().map(|pin| pin.describe(&brief)).unwrap_or(brief)
    }

    /// Moves on to a part of the target, such as the option that a value names.
    pub(crate) fn narrow_to(&mut self, id: NodeId) -> Result<()> {
        self.target = id;
        self.call.check_usable(&self.snapshot, id)
    }

    pub(crate) fn check_writable(&self) -> Result<()> {
        if self.element().is(States::READONLY) {
            return Err(Error::new(Code::ReadOnly, format!("{} is read-only", self.brief())));
        }
        Ok(())
    }

    /// Whether the app took the action. If not, certainly nothing happened.
    pub(crate) fn perform_on(&mut self, element: &Element, action: &Action) -> Result<bool> {
        if !self.snapshot.window_of(self.target).has_tree() {
            return Ok(false);
        }
        if matches!(action, Action::Activate | Action::Named(_)) {
            self.snapshot
                .view
                .tree
                .find_handle(&element.handle)
                .map(|id| self.check_control(id))
                .transpose()?;
        }
        self.unless_dry("act on")?;
        self.before_sending();
        let only_shows = matches!(action, Action::Focus | Action::Reveal | Action::ShowRow(_));
        let sent = if only_shows { None } else { self.check_record(Via::Action)? };
        let delivery = self.call.accessibility().perform(element, action, &self.call.deadline);
        let delivery = delivery
            .map_err(|error| crate::snapshot::windows::about(&self.snapshot.scope.app, error))?;
        if delivery == Delivery::Accepted {
            self.note_sent(sent);
        }
        Ok(delivery == Delivery::Accepted)
    }

    /// In a dry run, it ends the action where the first thing would be sent.
    pub(crate) fn unless_dry(&mut self, would: &'static str) -> Result<()> {
        if self.call.settings().dry_run {
            self.would.get_or_insert(would);
            return Err(Error::new(Code::Denied, "this is a dry run"));
        }
        Ok(())
    }

    /// Shows a person who is watching where the action lands, if the caller wants that.
    pub(crate) fn mark(&self, at: Point<OnScreen>) {
        if self.call.caller.settings.cursor {
            self.call.engine.backends.cursor.show(at);
        }
    }

    /// For anything but the pointer, which has a point of its own to mark.
    pub(crate) fn before_sending(&mut self) {
        self.watch_pixels();
        let is_marked = self.call.caller.settings.cursor
            && self.snapshot.view.tree.parent(self.target).is_some();
        if is_marked
            && let Ok(natives) = self.call.natives()
            && let Ok(placed) = self.call.place(&mut self.snapshot, self.target, &natives)
        {
            self.mark(placed.on_screen().centre());
        }
    }

    /// Delivers by the target's own action, if it has one.
    pub(crate) fn own_action(&mut self, action: &Action) -> Result<bool> {
        self.deliver_to(&self.element().clone(), action)
    }

    pub(crate) fn deliver_to(&mut self, element: &Element, action: &Action) -> Result<bool> {
        let accepted = self.perform_on(element, action)?;
        if accepted && self.via == Via::Nothing {
            self.via = Via::Action;
        }
        Ok(accepted)
    }

    /// Reads the app again after we have raised, focused or scrolled something, so that the action
    /// gets no credit for that. The target must still be there and usable.
    pub(crate) fn start_afresh(&mut self) -> Result<()> {
        self.waiter.catch_up();
        let snapshot = self.read_when_free()?;
        let tree = &snapshot.view.tree;
        let same = diff(self.snapshot.diff_input(), snapshot.diff_input()).became[self.target]
            .filter(|&id| {
                let rebuilt = self.snapshot.is_sole(self.target) && snapshot.is_sole(id);
                tree[id].handle == self.element().handle || rebuilt
            });
        // What is under a pin only lends it a name. Its window is what must be usable.
        let window = self
            .pin
            .as_ref()
            .and_then(|_| tree.find_handle(&self.snapshot.window_of(self.target).element.handle));
        (self.target, self.snapshot) =
            (same.or(window).ok_or_else(|| self.stale_error())?, snapshot);
        self.snapshot.view.tree.load([self.target], Fields::VALUE, &self.call)?;
        self.call.check_place(&self.snapshot, self.target, self.stakes)?;
        self.call.check_usable(&self.snapshot, window.unwrap_or(self.target))
    }

    /// Reads the app again, and keeps to the target by its handle alone.
    pub(crate) fn follow(&mut self) -> Result<()> {
        self.waiter.catch_up();
        let snapshot = self.read_when_free()?;
        self.target = snapshot
            .view
            .tree
            .find_handle(&self.element().handle)
            .ok_or_else(|| self.stale_error())?;
        self.snapshot = snapshot;
        Ok(())
    }

    /// Makes another element of the last read the target.
    pub(crate) fn retarget(&mut self, handle: &Handle) -> Result<()> {
        self.target =
            self.snapshot.view.tree.find_handle(handle).ok_or_else(|| self.stale_error())?;
        Ok(())
    }

    pub(crate) fn stale_error(&self) -> Error {
        Error::new(Code::Stale, format!("{} went before it could be used", self.brief()))
    }

    /// The target, with these fields read.
    pub(crate) fn loaded(&mut self, fields: Fields) -> Result<Element> {
        self.snapshot.view.tree.load([self.target], fields, &self.call)?;
        Ok(self.element().clone())
    }

    /// The app's windows as the system has them, which is known even while the app is busy.
    pub(crate) fn window_count(&self) -> usize {
        let all = self.call.natives().unwrap_or_default();
        all.iter()
            .filter(|native| native.pid == Some(self.snapshot.scope.app.pid) && !native.popup)
            .count()
    }

    /// Tries `attempt` until it gives something, for as long as a toolkit may need to react.
    pub(crate) fn poll_until<T>(
        &mut self,
        mut attempt: impl FnMut(&mut Self) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let until = self.call.deadline.within(Duration::from_millis(1500));
        loop {
            match attempt(self)? {
                None if !until.is_expired() => {
                    self.waiter.heard(&until.within(Duration::from_millis(20)));
                }
                outcome => return Ok(outcome),
            }
        }
    }
}
