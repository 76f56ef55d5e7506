//! What a step of a run must not leave behind: an app that has ended, or a dialog that nothing expects.

use std::time::Duration;

use a11y_core::backend::Exit;
use a11y_core::text::quote_short;
use a11y_core::{Code, Error, NodeId, Result, Role, States};

use crate::act::dialogs;
use crate::look::Look;
use crate::windows::mention;
use crate::{Call, Place, Target, USUAL_WAIT};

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
    pub next: Vec<Place>,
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
        let has_window = |look: &Look| !look.view.tree.ids().is_empty();
        let is_showing = has_window(&last.after)
            && (!read_again || call.look_again(&last.after).map_or(true, |look| has_window(&look)));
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
        while !has_ended()? && !until.is_over() {
            until.pause(Duration::from_millis(20));
        }
        let (exit, is_running) = (self.exit_of(app.pid), call.survey()?.is_running(app));
        let advice = "if it is meant to, give the step may_exit: true";
        let error = match (exit, ending) {
            (Some(exit), _) if !exit.is_success => Error::new(
                Code::NotFound,
                format!("{} has crashed, with {}", mention(app), exit.status),
            )
            .seeing(exit.output),
            (_, Ending::Allowed) | (Some(_), Ending::IfClean) => return Ok(()),
            (None, Ending::IfClean) if is_running => return Ok(()),
            (Some(exit), _) => {
                Error::new(Code::NotFound, format!("the app has exited, with {}", exit.status))
                    .seeing(exit.output)
                    .seeing([advice])
            }
            (None, _) => Error::new(Code::NotFound, "the app has exited, or has no window left")
                .seeing([advice]),
        };
        Err(error.after_sending())
    }

    fn is_aimed_at(&self, look: &mut Look, place: &Place, dialog: NodeId) -> bool {
        let by_window = || {
            let scope = self
                .survey()
                .and_then(|survey| self.scope(&Place { target: None, ..place.clone() }, &survey));
            scope.is_ok_and(|scope| scope.window.as_ref() == Some(&look.view.tree[dialog].handle))
        };
        if place.window.is_some() && by_window() {
            return true;
        }
        let Some(Target::Selector(selector)) = &place.target else { return false };
        let found = self.matches_in_app(look, selector).unwrap_or_default();
        found.iter().any(|id| look.view.tree.subtree(dialog).contains(id))
    }

    /// Fails if the last action of a run has opened a dialog that stays, and that nothing expects.
    pub fn check_dialogs(&self, check: &DialogCheck) -> Result<()> {
        let last = self.journal.and_then(|journal| journal.last_action.lock().clone());
        let Some(last) = last else { return Ok(()) };
        let call = self.allowing(USUAL_WAIT)?;
        let unexpected = |look: &Look| -> Vec<NodeId> {
            let tree = &look.view.tree;
            let is_progress =
                |id| tree.subtree(id).any(|inner| tree[inner].role == Role::Progressbar);
            let counts = |&id: &NodeId| {
                !last.known_dialogs.contains(&tree[id].handle)
                    && !is_progress(id)
                    && (!check.only_modal || tree[id].is(States::MODAL))
            };
            dialogs(look).filter(counts).collect()
        };
        if !check.is_last && unexpected(&last.after).is_empty() {
            return Ok(());
        }
        let checked = call.retry(USUAL_WAIT, |app| {
            *app = Some(last.after.scope.app.id);
            let mut look = call.look_again(&last.after)?;
            let mut left = unexpected(&look);
            left.retain(|&dialog| {
                !check.next.iter().any(|place| call.is_aimed_at(&mut look, place, dialog))
            });
            let (Some(&dialog), tree) = (left.first(), &look.view.tree) else { return Ok(()) };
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
                    call.brief(&look, dialog)
                ),
            )
            .seeing(said)
            .seeing(["if it is meant to, give the step an expect that matches the dialog"]))
        });
        checked.map_err(Error::after_sending)
    }
}
