//! The one action pipeline: resolve, check that it is usable, deliver, settle, read back, diff.
//!
//! Delivery is a ladder: the element's own action, then keys posted to its app, then real input. It
//! steps down only after a definite refusal, so nothing is ever sent twice.

mod canvas;
mod caret;
mod cell_editor;
mod cells;
mod choose;
mod click;
mod consent;
mod date;
mod double_click;
mod doubt_watch;
mod drag;
mod field;
mod file_dialog;
mod go_to_folder;
mod goal;
mod input;
mod journal;
mod keystrokes;
mod menu;
mod motion;
mod moving_list;
mod outcome;
mod paste;
mod perform;
mod pin;
mod pinned;
mod pointer;
mod record;
mod same_value;
mod scroll;
mod select_text;
mod set;
mod settle;
mod sorting;
mod stay;
mod subject;
mod typing;
mod verdict;
mod window;

use std::rc::Rc;
use std::time::Duration;

use a11y_core::backend::{Action, ClipboardLoan, Delivery, KeyPoster, NativeId};
use a11y_core::diff::diff;
use a11y_core::selector::Selector;
use a11y_core::{Code, Element, Error, Fields, Handle, NodeId, OnScreen, Point, Result, States};

pub(crate) use double_click::RecentClicks;
pub use drag::Destination;
pub use journal::Journal;
pub(crate) use journal::dialogs;
pub use menu::parse_path;
pub(crate) use motion::BackgroundChanges;
pub(crate) use moving_list::MovingLists;
pub use outcome::{Outcome, Verdict, Via};
pub(crate) use paste::PendingPaste;
pub use perform::Excerpt;
pub use scroll::Scroll;
pub(crate) use typing::MAX_TEXT_BYTES;
pub use typing::{Typing, tidy_text};
pub(crate) use window::describe as describe_window;
pub use window::{Side, WindowAction};

use self::consent::PolicyScope;
use crate::snapshot::{Breadth, Snapshot};
use crate::target::Ref;
use crate::turns::Lease;
use crate::waiting::{EventWaiter, Found, Search};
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
struct Operation<'a> {
    call: Call<'a>,
    options: &'a ActionOptions,
    /// The app just before the delivery.
    snapshot: Snapshot,
    target: NodeId,
    /// The ref that the caller gave, if it matters what that stands for.
    reference: Option<Ref>,
    /// Whether `expect` matched before anything was sent.
    matched_before: bool,
    waiter: EventWaiter,
    via: Via,
    notes: Vec<String>,
    /// Why the app may lack a value that its widget shows.
    doubt: Option<String>,
    /// The record that it was last sent to, if that is one of several.
    sent_to: Option<record::Sent>,
    /// Set if nothing was sent because the target's list has moved, so that another try may succeed.
    has_moved: bool,
    /// For its app, and for the one that a drag ends in.
    turns: Vec<Lease<'a>>,
    real_input: Option<Lease<'a>>,
    /// Set while keys are to be posted.
    poster: Option<Box<dyn KeyPoster>>,
    /// The clipboard, while a paste has it. An app may ask for it more than once.
    loan: Option<(Box<dyn ClipboardLoan>, Lease<'a>)>,
    pasted: Option<paste::Pasted>,
    /// The text that `set` or `type` was given.
    written: Option<String>,
    /// What its keys have spelt, in whichever fields.
    spelt: String,
    /// The password field that keys now go to.
    password_field: Option<Handle>,
    /// Where the pointer is to go, if the caller has said.
    pin: Option<Rc<pin::PixelTarget>>,
    canvas: Option<canvas::PixelWatch>,
    has_moved_focus: bool,
    /// Those that were open when it began.
    popups: Vec<NativeId>,
    stakes: PolicyScope,
    /// Set where a dry run would first have sent something.
    would: Option<&'static str>,
}

impl<'a> Call<'a> {
    /// Waits for the target to be there and usable. With none, the target is a window.
    /// `lasting` is how long the delivery itself may take.
    fn begin(
        &self,
        place: &TargetSpec,
        options: &'a ActionOptions,
        lasting: Duration,
    ) -> Result<Operation<'a>> {
        self.begin_on(place, options, (PolicyScope::Acting, lasting), |call, snapshot| {
            call.usable(snapshot, place)
        })
    }

    fn usable(&self, snapshot: &mut Snapshot, place: &TargetSpec) -> Result<NodeId> {
        let id = match &place.target {
            Some(target) => self.locate(snapshot, target)?,
            None => self.main_window(snapshot)?,
        };
        self.check_usable(snapshot, id).map(|()| id)
    }

    /// Like [`Self::begin`], with the target that `choose` gives.
    fn begin_on(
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
    fn expected(&self, snapshot: &mut Snapshot, options: &ActionOptions) -> Result<Vec<NodeId>> {
        let Some(expect) = &options.expect else { return Ok(Vec::new()) };
        self.matches_in_app(snapshot, expect)
    }

    /// This call, with its action held to `demand`.
    pub fn demanding(&self, demand: Demand) -> Self {
        Self { demand, ..self.clone() }
    }
}

impl Operation<'_> {
    fn element(&self) -> &Element {
        &self.snapshot.view.tree[self.target]
    }

    /// How long to wait for something to be there and usable.
    fn patience(&self) -> Duration {
        self.options.timeout.unwrap_or(DEFAULT_WAIT)
    }

    fn brief(&self) -> String {
        let brief = self.call.brief(&self.snapshot, self.target);
        self.pin.as_ref().map(|pin| pin.describe(&brief)).unwrap_or(brief)
    }

    /// Moves on to a part of the target, such as the option that a value names.
    fn narrow_to(&mut self, id: NodeId) -> Result<()> {
        self.target = id;
        self.call.check_usable(&self.snapshot, id)
    }

    fn check_writable(&self) -> Result<()> {
        if self.element().is(States::READONLY) {
            return Err(Error::new(Code::ReadOnly, format!("{} is read-only", self.brief())));
        }
        Ok(())
    }

    /// Whether the app took the action. If not, certainly nothing happened.
    fn perform_on(&mut self, element: &Element, action: &Action) -> Result<bool> {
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
        let delivery =
            delivery.map_err(|error| crate::windows::about(&self.snapshot.scope.app, error))?;
        if delivery == Delivery::Accepted {
            self.note_sent(sent);
        }
        Ok(delivery == Delivery::Accepted)
    }

    /// In a dry run, it ends the action where the first thing would be sent.
    fn unless_dry(&mut self, would: &'static str) -> Result<()> {
        if self.call.settings().dry_run {
            self.would.get_or_insert(would);
            return Err(Error::new(Code::Denied, "this is a dry run"));
        }
        Ok(())
    }

    /// Shows a person who is watching where the action lands, if the caller wants that.
    fn mark(&self, at: Point<OnScreen>) {
        if self.call.caller.settings.cursor {
            self.call.engine.backends.cursor.show(at);
        }
    }

    /// For anything but the pointer, which has a point of its own to mark.
    fn before_sending(&mut self) {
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
    fn own_action(&mut self, action: &Action) -> Result<bool> {
        self.deliver_to(&self.element().clone(), action)
    }

    fn deliver_to(&mut self, element: &Element, action: &Action) -> Result<bool> {
        let accepted = self.perform_on(element, action)?;
        if accepted && self.via == Via::Nothing {
            self.via = Via::Action;
        }
        Ok(accepted)
    }

    /// Reads the app again after we have raised, focused or scrolled something, so that the action
    /// gets no credit for that. The target must still be there and usable.
    fn start_afresh(&mut self) -> Result<()> {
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
    fn follow(&mut self) -> Result<()> {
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
    fn retarget(&mut self, handle: &Handle) -> Result<()> {
        self.target =
            self.snapshot.view.tree.find_handle(handle).ok_or_else(|| self.stale_error())?;
        Ok(())
    }

    fn stale_error(&self) -> Error {
        Error::new(Code::Stale, format!("{} went before it could be used", self.brief()))
    }

    /// The target, with these fields read.
    fn loaded(&mut self, fields: Fields) -> Result<Element> {
        self.snapshot.view.tree.load([self.target], fields, &self.call)?;
        Ok(self.element().clone())
    }

    /// The app's windows as the system has them, which is known even while the app is busy.
    fn window_count(&self) -> usize {
        let all = self.call.natives().unwrap_or_default();
        all.iter()
            .filter(|native| native.pid == Some(self.snapshot.scope.app.pid) && !native.popup)
            .count()
    }

    /// Tries `attempt` until it gives something, for as long as a toolkit may need to react.
    fn poll_until<T>(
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
