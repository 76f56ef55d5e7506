//! What a step of a run must not leave behind: an app that has ended, or a dialog that nothing expects.

use a11y_core::text::quote_short;
use a11y_core::{Code, Error, NodeId, Result, Role, States};

use crate::actions::launches::Launches;
use crate::actions::plan::Aftermath;
use crate::batch::journal::AsOf;
use crate::command::target::TargetSpec;
use crate::events::desktop::message_texts;
use crate::query::locate::find_in_app;
use crate::query::retry::retry;
use crate::query::scope::resolve_scope;
use crate::report::label::AppLabel;
use crate::runtime::poll::poll_condition;
use crate::snapshot::labels::label_of;
use crate::snapshot::model::{Node, Snapshot};
use crate::snapshot::read::refresh;
use crate::snapshot::reader::Reader;
use crate::snapshot::survey::DesktopState;
use crate::timing::{EXIT_TIMEOUT, POLL, TARGET_TIMEOUT};

const MAX_QUOTED_TEXTS: usize = 3;
const MAY_EXIT_HINT: &str = "if it is meant to, give the step may_exit: true";

/// Which ways for the app to end a step allows. None allows a crash.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The app must still show a window, as its end would pass for what the step expects.
    Forbidden,
    /// It may end if it is known to have ended well.
    IfClean,
    Allowed,
}

/// Which new dialogs fail a step.
#[derive(Clone, Debug)]
pub struct DialogCheck {
    /// The targets of the steps that follow. A dialog that holds one of them was expected.
    pub next: Vec<TargetSpec>,
    pub only_modal: bool,
    pub as_of: AsOf,
}

/// Fails if the action has ended its app in a way that is not allowed.
pub(crate) fn check_alive(
    reader: &Reader,
    launches: &Launches,
    action: &Aftermath,
    ending: Ending,
    as_of: AsOf,
) -> Result<()> {
    let reader = &reader.allowing(reader.call.time(EXIT_TIMEOUT))?;
    let app = action.snapshot.app();
    let has_no_window = action.snapshot.is_empty()
        || (as_of == AsOf::Now
            && refresh(reader, &action.snapshot).is_ok_and(|now| now.is_empty()));
    if !has_no_window || app.shell.is_some() {
        return Ok(());
    }
    let is_running = || Ok(DesktopState::read(reader)?.is_running(app));
    if launches.contains(app.pid) {
        poll_condition(&reader.call.within(EXIT_TIMEOUT), POLL, || {
            Ok(launches.exit_of(app.pid).is_some())
        })?;
    } else if ending != Ending::Allowed {
        poll_condition(&reader.call.within(EXIT_TIMEOUT), POLL, || {
            is_running().map(|is_running: bool| !is_running)
        })?;
    }
    let failure = |message: String| Error::new(Code::NotFound, message).after_sending();
    match (launches.exit_of(app.pid), ending, is_running()?) {
        (Some(exit), ..) if !exit.is_success => {
            Err(failure(format!("{} has crashed, with {}", AppLabel::of(app), exit.status))
                .with_details(exit.output))
        }
        (_, Ending::Allowed, _) | (Some(_), Ending::IfClean, _) | (None, Ending::IfClean, true) => {
            Ok(())
        }
        (Some(exit), ..) => Err(failure(format!("the app has exited, with {}", exit.status))
            .with_details(exit.output)
            .with_details([MAY_EXIT_HINT])),
        (None, ..) => Err(failure("the app has exited, or has no window left".to_owned())
            .with_details([MAY_EXIT_HINT])),
    }
}

/// Fails if the action has opened a dialog that stays, and that nothing expects.
pub(crate) fn check_dialogs(
    reader: &Reader,
    action: &Aftermath,
    check: &DialogCheck,
) -> Result<()> {
    let new_dialogs = |snapshot: &Snapshot| -> Vec<NodeId> {
        let counts = |dialog: &Node| {
            let shows_progress = dialog.subtree().any(|inner| inner.role == Role::Progressbar);
            !action.known_dialogs.contains(&dialog.handle)
                && !shows_progress
                && (!check.only_modal || dialog.is(States::MODAL))
        };
        snapshot.dialogs().filter(counts).map(Node::index).collect()
    };
    if check.as_of == AsOf::LastAction && new_dialogs(&action.snapshot).is_empty() {
        return Ok(());
    }
    let timeout = reader.call.time(TARGET_TIMEOUT);
    let reader = &reader.allowing(timeout)?;
    let checked = retry(&reader.call, timeout, |app| {
        *app = Some(action.snapshot.app().id);
        let mut snapshot = refresh(reader, &action.snapshot)?;
        let mut dialogs = new_dialogs(&snapshot).into_iter();
        match dialogs.find(|&dialog| {
            !check.next.iter().any(|spec| points_into(reader, &mut snapshot, spec, dialog))
        }) {
            Some(dialog) => Err(unexpected_dialog(reader, snapshot.node(dialog))),
            None => Ok(()),
        }
    });
    checked.map_err(Error::after_sending)
}

/// Whether `spec` names the dialog as its window, or matches something in it.
fn points_into(
    reader: &Reader,
    snapshot: &mut Snapshot,
    spec: &TargetSpec,
    dialog: NodeId,
) -> bool {
    if spec.window.is_some() {
        let window = TargetSpec::of_window(spec.window.clone());
        let scope =
            DesktopState::read(reader).and_then(|desktop| resolve_scope(reader, &window, &desktop));
        if scope.is_ok_and(|scope| scope.window.as_ref() == Some(&snapshot.node(dialog).handle)) {
            return true;
        }
    }
    let Some(selector) = spec.selector() else { return false };
    let matches = find_in_app(&reader.call, snapshot, selector).unwrap_or_default();
    matches.into_iter().any(|id| snapshot.node(dialog).contains(snapshot.node(id)))
}

fn unexpected_dialog(reader: &Reader, dialog: Node) -> Error {
    let message =
        format!("the app has opened {}, which the flow does not expect", label_of(reader, dialog));
    let texts = message_texts(dialog).into_iter().take(MAX_QUOTED_TEXTS);
    Error::new(Code::Blocked, message)
        .with_details(texts.map(|text| format!("it says: {}", quote_short(&text))))
        .with_details(["if it is meant to, give the step an expect that matches the dialog"])
}
