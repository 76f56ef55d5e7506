//! What a step of a run must not leave behind: an app that has ended, or a dialog that nothing expects.

use std::time::Duration;

use a11y_core::backend::Exit;
use a11y_core::text::quote_short;
use a11y_core::{Code, Error, NodeId, Result, Role, States};

use crate::input::operation::dialogs;
use crate::snapshot::read::Snapshot;
use crate::snapshot::windows::app_label;
use crate::{Call, DEFAULT_WAIT, Target, TargetSpec};

/// How long a process gets to end once its windows have gone.
const EXITING: Duration = Duration::from_millis(1500);
const MAX_QUOTED: usize = 3;

/// Which ends of the app a step allows. None allows a failure status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The app must still show a window, as its end would pass for what the step expects.
    Forbidden,
    /// It may end if it is known to have ended well.
    IfClean,
    Allowed,
}

/// Which new dialogs fail a step.
#[derive(Clone, Debug, Default)]
pub struct DialogCheck {
    /// What the steps that follow are aimed at. A dialog that one of them is in was expected.
    pub next: Vec<TargetSpec>,
    pub only_modal: bool,
    /// Whether to read the app again first, as no later step will.
    pub is_last: bool,
}

impl Call<'_> {
    fn exit_of(&self, pid: u32) -> Option<Exit> {
        self.launches.lock().iter().rfind(|(own, _)| *own == pid)?.1.exit()
    }

    /// Fails if the last action of a run has ended its app. With `read_again`, it may have done so since.
    pub fn check_alive(&self, ending: Ending, read_again: bool) -> Result<()> {
        let last = self.journal.and_then(|journal| journal.last_action.lock().clone());
        let Some(last) = last else { return Ok(()) };
        let (call, app) = (self.allowing(EXITING)?, &last.after.scope.app);
        let has_window = |snapshot: &Snapshot| !snapshot.view.tree.ids().is_empty();
        let is_showing = has_window(&last.after)
            && (!read_again
                || call.refresh(&last.after).map_or(true, |snapshot| has_window(&snapshot)));
        if is_showing || app.shell.is_some() {
            return Ok(());
        }
        let is_ours = self.launches.lock().iter().any(|(pid, _)| *pid == app.pid);
        let has_ended = || {
            Ok::<_, Error>(if is_ours {
                self.exit_of(app.pid).is_some()
            } else {
                !call.survey()?.is_running(app)
            })
        };
        let until = call.deadline.within(if is_ours || ending != Ending::Allowed {
            EXITING
        } else {
            Duration::ZERO
        });
        while !has_ended()? && !until.is_expired() {
            until.sleep(Duration::from_millis(20));
        }
        let (exit, is_running) = (self.exit_of(app.pid), call.survey()?.is_running(app));
        let advice = "if it is meant to, give the step may_exit: true";
        let error = match (exit, ending) {
            (Some(exit), _) if !exit.is_success => Error::new(
                Code::NotFound,
                format!("{} has crashed, with {}", app_label(app), exit.status),
            )
            .with_details(exit.output),
            (_, Ending::Allowed) | (Some(_), Ending::IfClean) => return Ok(()),
            (None, Ending::IfClean) if is_running => return Ok(()),
            (Some(exit), _) => {
                Error::new(Code::NotFound, format!("the app has exited, with {}", exit.status))
                    .with_details(exit.output)
                    .with_details([advice])
            }
            (None, _) => Error::new(Code::NotFound, "the app has exited, or has no window left")
                .with_details([advice]),
        };
        Err(error.after_sending())
    }

    fn is_aimed_at(&self, snapshot: &mut Snapshot, place: &TargetSpec, dialog: NodeId) -> bool {
        let by_window = || {
            let scope = self.survey().and_then(|survey| {
                self.scope(&TargetSpec { target: None, ..place.clone() }, &survey)
            });
            scope.is_ok_and(|scope| {
                scope.window.as_ref() == Some(&snapshot.view.tree[dialog].handle)
            })
        };
        if place.window.is_some() && by_window() {
            return true;
        }
        let Some(Target::Selector(selector)) = &place.target else { return false };
        let found = self.matches_in_app(snapshot, selector).unwrap_or_default();
        found.iter().any(|id| snapshot.view.tree.subtree(dialog).contains(id))
    }

    /// Fails if the last action of a run has opened a dialog that stays, and that nothing expects.
    pub fn check_dialogs(&self, check: &DialogCheck) -> Result<()> {
        let last = self.journal.and_then(|journal| journal.last_action.lock().clone());
        let Some(last) = last else { return Ok(()) };
        let call = self.allowing(DEFAULT_WAIT)?;
        let unexpected = |snapshot: &Snapshot| -> Vec<NodeId> {
            let tree = &snapshot.view.tree;
            let is_progress =
                |id| tree.subtree(id).any(|inner| tree[inner].role == Role::Progressbar);
            let counts = |&id: &NodeId| {
                !last.known_dialogs.contains(&tree[id].handle)
                    && !is_progress(id)
                    && (!check.only_modal || tree[id].is(States::MODAL))
            };
            dialogs(snapshot).filter(counts).collect()
        };
        if !check.is_last && unexpected(&last.after).is_empty() {
            return Ok(());
        }
        let checked = call.retry(DEFAULT_WAIT, |app| {
            *app = Some(last.after.scope.app.id);
            let mut snapshot = call.refresh(&last.after)?;
            let mut left = unexpected(&snapshot);
            left.retain(|&dialog| {
                !check.next.iter().any(|place| call.is_aimed_at(&mut snapshot, place, dialog))
            });
            let (Some(&dialog), tree) = (left.first(), &snapshot.view.tree) else { return Ok(()) };
            let texts = tree
                .descendants(dialog)
                .filter(|&id| matches!(tree[id].role, Role::Text | Role::Heading));
            let said = texts
                .take(MAX_QUOTED)
                .map(|id| format!("it says: {}", quote_short(&tree[id].name)));
            Err(Error::new(
                Code::Blocked,
                format!(
                    "the app has opened {}, which the flow does not expect",
                    call.brief(&snapshot, dialog)
                ),
            )
            .with_details(said)
            .with_details(["if it is meant to, give the step an expect that matches the dialog"]))
        });
        checked.map_err(Error::after_sending)
    }
}
