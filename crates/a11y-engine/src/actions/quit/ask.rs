//! Asks an app to quit as a person would, and watches for its end or its question.

use std::cmp::Reverse;
use std::time::Instant;

use a11y_core::backend::{Delivery, FetchOptions, NativeId, NativeWindow, WindowRequest};
use a11y_core::diff::Change;
use a11y_core::{Code, Deadline, Error, NodeId, Result, Role};

use crate::actions::conclude::in_doubt;
use crate::command::action::ActionOptions;
use crate::policy::quit::has_denied_window;
use crate::query::locate::require_usable;
use crate::recording::recorder::Recorder;
use crate::render::outcome::detail_lines;
use crate::report::action::{ActionReport, Performed, Summary, Verdict, Via};
use crate::report::change::ElementChange;
use crate::report::label::AppLabel;
use crate::runtime::call::Call;
use crate::runtime::processes::{AppProcess, has_ended, processes};
use crate::snapshot::changes::{CHANGES_BUDGET, describe_changes};
use crate::snapshot::elements::copy_changes;
use crate::snapshot::labels::{label_of, value_line_of};
use crate::snapshot::model::{Node, Snapshot};
use crate::snapshot::read::{Breadth, refresh, take_snapshot};
use crate::snapshot::reader::Reader;
use crate::snapshot::survey::DesktopState;
use crate::snapshot::window::Scope;
use crate::timing::{EXIT_TIMEOUT, POLL, QUESTION_INTERVAL, STEP_TIMEOUT};
use crate::verify::observer::find_expected;

/// What comes of asking, unless that is an error.
pub(crate) enum Answer {
    Ended(Via),
    /// The app has asked a question that `expect` matches.
    ExpectedQuestion(Box<ActionReport>),
}

pub(crate) struct Asking<'a> {
    reader: &'a Reader<'a>,
    options: &'a ActionOptions,
    process: AppProcess,
    /// The app before it was asked.
    before: Snapshot,
    /// The windows that it had then and that have not been asked to close, the next one last.
    to_close: Vec<NativeWindow>,
    earlier_windows: Vec<NativeId>,
    /// The window that was last asked to close.
    closing: Option<NativeId>,
    via: Via,
}

impl<'a> Asking<'a> {
    /// Fails unless a person could close the app's windows now.
    pub(crate) fn prepare(
        reader: &'a Reader<'a>,
        options: &'a ActionOptions,
        process: &AppProcess,
        desktop: &DesktopState,
    ) -> Result<Self> {
        let scope = Scope::whole_app(&process.app);
        let mut before = Snapshot::new(scope.clone(), Default::default(), Vec::new());
        if desktop.is_running(&process.app) {
            before = take_snapshot(reader, &scope, desktop, Breadth::App, &FetchOptions::default())
                .map_err(|error| match error.code() {
                    Code::NotResponding => {
                        error.with_hint("wait for the app, or quit it with force")
                    }
                    _ => error,
                })?;
            before.load_for_diff(&reader.call)?;
        }
        if before.roots().any(|root| root.window().is_denied()) {
            return Err(has_denied_window(&AppLabel::of(&process.app)));
        }
        // A dialog that is open already may be the question from an earlier attempt.
        for root in before.roots().filter(|root| root.blocker().is_some()) {
            require_usable(reader, root)?;
        }
        let natives = desktop.natives_of(&process.app);
        let mut to_close: Vec<_> =
            natives.filter(|native| !native.popup && native.shell.is_none()).cloned().collect();
        // The main window goes first. Its palettes usually go with it, and an app would remember
        // them as closed if they went before.
        to_close.sort_by_key(|native| {
            let area = i64::from(native.content.width) * i64::from(native.content.height);
            (Reverse(native.owner.is_some()), area)
        });
        let (process, earlier_windows) =
            (process.clone(), desktop.natives_of(&process.app).map(|it| it.id).collect());
        Ok(Self {
            reader,
            options,
            process,
            before,
            to_close,
            earlier_windows,
            closing: None,
            via: Via::Nothing,
        })
    }

    fn app(&self) -> AppLabel {
        AppLabel::of(&self.process.app)
    }

    pub(crate) fn ask(mut self, until: &Deadline, recorder: &mut Recorder) -> Result<Answer> {
        let call = &self.reader.call;
        call.deadline.check()?;
        if processes(call)?.request_quit(self.process.id)? == Delivery::Accepted {
            self.to_close.clear();
            self.via = Via::Action;
        }
        let started = call.now();
        match self.watch(until) {
            Ok(Outcome::Ended) => Ok(Answer::Ended(self.via)),
            Ok(Outcome::Asks(now, question)) => self.report_question(*now, question, recorder),
            Ok(Outcome::StillRunning) => Err(self.still_running(started)),
            Err(error) if self.via == Via::Nothing => Err(error),
            Err(error) => Err(in_doubt(
                format_args!("asked {} to quit", self.app()),
                &call.explain_stop(error),
            )),
        }
    }

    fn watch(&mut self, until: &Deadline) -> Result<Outcome> {
        let call = &self.reader.call;
        let (mut read_at, mut new_since) = (call.now(), None);
        loop {
            if has_ended(call, self.process.id)? {
                return Ok(Outcome::Ended);
            }
            call.deadline.check()?;
            let open = self.open_windows()?;
            self.close_next(&open)?;
            // An app that is ending is not read, as it may be in no state to answer.
            if !open.is_empty() && call.since(read_at) >= call.time(QUESTION_INTERVAL) {
                let found = self.read(until).and_then(|now| Some((self.new_dialog(&now)?, now)));
                read_at = call.now();
                match found {
                    Some((dialog, now)) => {
                        let waited = call.since(*new_since.get_or_insert(read_at));
                        // One with no button may only be saying that the app is on its way out.
                        let has_button =
                            now.node(dialog).subtree().any(|it| it.role == Role::Button);
                        let grace = if has_button { QUESTION_INTERVAL } else { EXIT_TIMEOUT };
                        if waited >= call.time(grace) {
                            return Ok(Outcome::Asks(Box::new(now), dialog));
                        }
                    }
                    None => new_since = None,
                }
            }
            if until.is_expired() {
                call.deadline.check()?;
                let has_ended = has_ended(call, self.process.id)?;
                return Ok(if has_ended { Outcome::Ended } else { Outcome::StillRunning });
            }
            until.sleep(POLL);
        }
    }

    fn open_windows(&self) -> Result<Vec<NativeId>> {
        let (all, pid) = (self.reader.call.native_windows()?, Some(self.process.id.pid));
        Ok(all.iter().filter(|it| it.pid == pid && !it.popup).map(|it| it.id).collect())
    }

    /// Windows are closed one at a time, so that a question stops the rest from being closed.
    fn close_next(&mut self, open: &[NativeId]) -> Result<()> {
        self.to_close.retain(|native| open.contains(&native.id));
        let is_waiting = self.closing.is_some_and(|closing| {
            open.iter().any(|id| *id == closing || !self.earlier_windows.contains(id))
        });
        let Some(next) = self.to_close.last().filter(|_| !is_waiting) else { return Ok(()) };
        let call = &self.reader.call;
        match call.backends.windows.request(next, WindowRequest::Close, &call.deadline) {
            Ok(()) => {
                self.closing = self.to_close.pop().map(|native| native.id);
                self.via = Via::Action;
                Ok(())
            }
            // An app that is ending or asking may refuse, which the next rounds will show.
            Err(error) if self.via != Via::Nothing || error.code() == Code::Stale => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// None if the app does not answer by `until`.
    fn read(&self, until: &Deadline) -> Option<Snapshot> {
        let mut call: Call = self.reader.call.clone();
        call.deadline = until.clone();
        refresh(&self.reader.with_call(call), &self.before).ok()
    }

    /// A window or a dialog that was not there before, and that does not show progress.
    fn new_dialog(&self, now: &Snapshot) -> Option<NodeId> {
        let is_new = |node: &Node| {
            let native = node.window().native_id().filter(|_| node.is_root());
            self.before.find(&node.handle).is_none()
                && !native.is_some_and(|id| self.earlier_windows.contains(&id))
        };
        let windows = now.roots().filter(|root| !root.window().is_popup());
        let mut new = now.dialogs().chain(windows).filter(is_new);
        new.find(|node| node.subtree().all(|inner| inner.role != Role::Progressbar))
            .map(Node::index)
    }

    fn describe(&self, now: &mut Snapshot, changes: &[Change]) -> Vec<ElementChange> {
        let changes = if self.options.quiet { &[] } else { changes };
        describe_changes(self.reader, &self.before, now, changes, CHANGES_BUDGET)
            .unwrap_or_default()
    }

    fn report_question(
        &self,
        mut now: Snapshot,
        question: NodeId,
        recorder: &mut Recorder,
    ) -> Result<Answer> {
        let (reader, app) = (self.reader, self.app());
        *reader.memory.last_used.lock() = Some(Scope::whole_app(&self.process.app));
        let (label, diff) =
            (label_of(reader, now.node(question)), self.before.diff_to(&now).changes);
        recorder.add_question(now.node(question));
        let matches =
            find_expected(&reader.call, &mut now, self.options).map_err(Error::after_sending)?;
        if let Some(id) = matches.into_iter().find(|&id| now.node(question).contains(now.node(id)))
        {
            let summary =
                Summary::Expected(Performed::AskedToQuit(app), value_line_of(reader, now.node(id)));
            let mut report = ActionReport::new(Verdict::Changed, summary, self.via);
            report.changes = self.describe(&mut now, &diff);
            if !self.options.quiet {
                report.diff = copy_changes(reader, &self.before, &mut now, &diff)
                    .map_err(Error::after_sending)?;
            }
            return Ok(Answer::ExpectedQuestion(Box::new(report)));
        }
        // The question is the reason for the error, so it is shown even to a quiet caller.
        let added = [Change::Added(question)];
        let shown = describe_changes(reader, &self.before, &mut now, &added, CHANGES_BUDGET);
        let error = Error::new(Code::Blocked, format!("{app} has not quit: it shows {label}"))
            .with_details(detail_lines(&[], &shown.unwrap_or_default()))
            .with_hint("answer it, then quit again if the app is still running");
        Err(if self.via == Via::Nothing { error } else { error.after_sending() })
    }

    fn still_running(&self, started: Instant) -> Error {
        let (call, app) = (&self.reader.call, self.app());
        let after = format!("is still running after {} ms", call.since(started).as_millis());
        let has_windows = self.open_windows().is_ok_and(|open| !open.is_empty());
        let own_command =
            "use its own command to quit, as in its tray icon's menu, or quit it with force";
        let (message, hint) = match (self.via, has_windows) {
            (Via::Nothing, _) => {
                (format!("{app} has no window to close, and {after}"), own_command)
            }
            (_, false) => (format!("{app} has no window left, but {after}"), own_command),
            (_, true) => (
                format!("asked {app} to quit, but it {after}"),
                "read the window, wait longer, or quit it with force",
            ),
        };
        let mut error = Error::new(Code::Timeout, message).with_hint(hint);
        if has_windows && let Some(mut now) = self.read(&call.within(STEP_TIMEOUT)) {
            let diff = self.before.diff_to(&now).changes;
            error = error.with_details(detail_lines(&[], &self.describe(&mut now, &diff)));
        }
        if self.via == Via::Nothing { error } else { error.after_sending() }
    }
}

/// How watching the app ends.
enum Outcome {
    Ended,
    /// The app as it is now, and the dialog with its question.
    Asks(Box<Snapshot>, NodeId),
    StillRunning,
}
