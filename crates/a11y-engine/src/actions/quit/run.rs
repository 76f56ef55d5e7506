//! The stages of quitting: find the process, check the policy, end it, and report.

use std::time::Duration;

use a11y_core::backend::{Exit, NativeWindow};
use a11y_core::{Code, Deadline, Error, Result};

use crate::actions::launches::Launches;
use crate::actions::plan::{ActionContext, ActionResult};
use crate::actions::quit::ask::{Answer, Asking};
use crate::actions::quit::kill::kill;
use crate::actions::quit::process::find_process;
use crate::command::action::{ActionCommand, QuitMode};
use crate::policy::admission::admit_action;
use crate::policy::intent::Intent;
use crate::query::retry::retry;
use crate::recording::recorder::Recorder;
use crate::report::action::{ActionReport, DryRun, Performed, Summary, Verdict, Via};
use crate::report::label::AppLabel;
use crate::runtime::call::check_wait_limit;
use crate::runtime::leases::Lease;
use crate::runtime::poll::poll;
use crate::runtime::processes::{AppProcess, Starter, has_ended};
use crate::runtime::user::require_user_idle;
use crate::snapshot::survey::DesktopState;
use crate::timing::{EXIT_STATUS_TIMEOUT, FAST_POLL, TARGET_TIMEOUT, WAIT_TIMEOUT};

pub(crate) fn quit(
    context: &ActionContext,
    launches: &Launches,
    command: &ActionCommand,
    mode: QuitMode,
) -> Result<ActionResult> {
    let call = &context.reader.call;
    let timeout = call.timeout_or(command.options.timeout, WAIT_TIMEOUT);
    check_wait_limit(timeout)?;
    admit_action(call)?;
    // It may wait once for the app, and once for its end.
    let reader = context.reader.with_call(call.stoppable(2 * timeout));
    let context = &ActionContext { reader, ..context.clone() };
    let mut quitting =
        Quitting { context, launches, command, mode, recorder: context.recorder.clone() };
    let report = quitting.run(timeout).map_err(|error| context.reader.call.explain_stop(error));
    Ok(ActionResult {
        report,
        recording: quitting.recorder.finish(),
        before: None,
        aftermath: None,
    })
}

struct Quitting<'a> {
    context: &'a ActionContext<'a>,
    launches: &'a Launches,
    command: &'a ActionCommand,
    mode: QuitMode,
    recorder: Recorder,
}

/// An app that may be ended now, and that no other caller is acting in.
struct Cleared<'a> {
    process: AppProcess,
    desktop: DesktopState,
    /// None if it is to be killed, or has ended.
    asking: Option<Asking<'a>>,
    _lease: Lease<'a>,
}

impl<'a> Quitting<'a> {
    fn run(&mut self, timeout: Duration) -> Result<ActionReport> {
        let reader = &self.context.reader;
        let call = &reader.call;
        let wait = call.timeout_or(self.command.options.timeout, TARGET_TIMEOUT);
        let Cleared { process, desktop, asking, _lease } =
            call.stage("resolve", || retry(call, wait, |_| self.clear(wait)))?;
        let app = AppLabel::of(&process.app);
        self.recorder.add_app(call, &process.app, &desktop);
        if has_ended(call, process.id)? {
            return self.report_end(&process, Via::Nothing);
        }
        if call.settings().dry_run {
            return Ok(ActionReport::dry_run(DryRun::Quit(self.mode, app)));
        }
        let until = call.within(timeout);
        let Some(asking) = asking else {
            let children = call.stage("deliver", || kill(reader, &process, &desktop, &until))?;
            return Ok(verified(Performed::Killed { app, children }, Via::Action));
        };
        match call.stage("deliver", || asking.ask(&until, &mut self.recorder))? {
            Answer::Ended(via) => self.report_end(&process, via),
            Answer::ExpectedQuestion(report) => Ok(*report),
        }
    }

    fn clear(&self, wait: Duration) -> Result<Cleared<'a>> {
        let (context, reader) = (self.context, &self.context.reader);
        let process = find_process(reader, &self.command.target)?;
        let lease = context.lock_app(&process.app, wait)?;
        let desktop = DesktopState::read(reader)?;
        let mut asking = None;
        if !has_ended(&reader.call, process.id)? {
            // Without the list of windows, a denied one could be among them.
            desktop.natives.as_ref().map_err(Clone::clone)?;
            let intent = Intent::Quit { process: &process, desktop: &desktop, mode: self.mode };
            context.guard.enforce(reader, intent)?;
            reader.call.require_unlocked()?;
            let has_focus = |native: &NativeWindow| native.focused;
            if desktop.natives_of(&process.app).any(has_focus) && !reader.settings().dry_run {
                require_user_idle(&reader.call, "that app")?;
            }
            if self.mode == QuitMode::Ask {
                asking = Some(Asking::prepare(reader, &self.command.options, &process, &desktop)?);
            }
        }
        Ok(Cleared { process, desktop, asking, _lease: lease })
    }

    /// For an app that has ended without being killed.
    fn report_end(&self, process: &AppProcess, via: Via) -> Result<ActionReport> {
        let exit = self.exit_of(process, &self.context.reader.call.within(EXIT_STATUS_TIMEOUT));
        let app = AppLabel::of(&process.app);
        let status = exit.as_ref().map(|exit| exit.status.clone());
        let performed = match via {
            Via::Nothing => Performed::HadEnded { app: app.clone(), status },
            _ => Performed::Quit { app: app.clone(), status },
        };
        // No step of a run lets a crash pass.
        let crash = exit.filter(|exit| {
            !exit.is_success && self.context.is_in_batch && self.mode == QuitMode::Ask
        });
        let error = match (crash, &self.command.options.expect) {
            (Some(exit), _) => {
                Error::new(Code::NotFound, format!("{app} has crashed, with {}", exit.status))
                    .with_details(exit.output)
            }
            (None, Some(expect)) => {
                Error::new(Code::Timeout, format!("{performed}, but nothing matched `{expect}`"))
                    .with_hint("expect something only of an app that asks a question")
            }
            (None, None) => return Ok(verified(performed, via)),
        };
        Err(if via == Via::Nothing { error } else { error.after_sending() })
    }

    /// Only a process's parent learns its status, and a moment after it has ended.
    fn exit_of(&self, process: &AppProcess, until: &Deadline) -> Option<Exit> {
        let pid = process.id.pid;
        if process.starter == Starter::Other || !self.launches.contains(pid) {
            return None;
        }
        poll(until, FAST_POLL, || Ok(self.launches.exit_of(pid))).ok().flatten()
    }
}

fn verified(performed: Performed, via: Via) -> ActionReport {
    ActionReport::new(Verdict::Verified, Summary::Done(performed), via)
}
