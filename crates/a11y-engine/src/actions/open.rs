//! `open` checks what is to be started, and starts it.

use a11y_core::backend::{LaunchRequest, Launcher};
use a11y_core::text::quote_short;
use a11y_core::{Code, Error, Result};

use crate::actions::launches::{Launches, Relation};
use crate::actions::opening::Opening;
use crate::actions::quit::process::remember_launch;
use crate::command::action::OpenCommand;
use crate::command::read::checked_budget;
use crate::policy::admission::admit_action;
use crate::policy::guard::Guard;
use crate::policy::intent::Intent;
use crate::query::retry::retry;
use crate::render::label::quote_path;
use crate::report::action::DryRun;
use crate::report::desktop::OpenReport;
use crate::runtime::folders::Folders;
use crate::snapshot::model::Snapshot;
use crate::snapshot::reader::Reader;
use crate::snapshot::survey::DesktopState;
use crate::timing::OPEN_TIMEOUT;

const MAX_ARGUMENTS: usize = 1000;

pub(crate) enum OpenResult {
    DryRun(DryRun),
    Opened(Box<(OpenReport, Snapshot)>),
}

pub(crate) fn open(
    reader: &Reader,
    guard: Guard,
    launcher: &dyn Launcher,
    launches: &Launches,
    command: &OpenCommand,
) -> Result<OpenResult> {
    let (call, what) = (&reader.call, command.what.trim());
    let budget = checked_budget(command.budget)?;
    if what.is_empty() || command.arguments.len() > MAX_ARGUMENTS {
        return Err(Error::invalid(format!(
            "what must not be empty, nor args longer than {MAX_ARGUMENTS}"
        )));
    }
    admit_action(call)?;
    let mut request = launch_request(&call.profile.folders(), what, command)?;
    request.folder = request.folder.or_else(|| call.profile.own_working_folder());
    let programs = launcher.aliases(&request);
    call.audit.lock().app = programs.first().cloned();
    guard.enforce(
        reader,
        Intent::Launch { what: &request.what, arguments: &request.arguments, programs: &programs },
    )?;
    if call.settings().dry_run {
        return Ok(OpenResult::DryRun(DryRun::Open(request.what)));
    }

    let timeout = call.timeout_or(command.timeout, OPEN_TIMEOUT);
    let unlocking = call.allowing(timeout)?;
    retry(&unlocking, timeout, |_| unlocking.require_unlocked())?;
    let reader = &reader.allowing(timeout)?;
    let DesktopState { apps: earlier_apps, natives, .. } = DesktopState::read(reader)?;
    let before = natives?;
    let launch = call.stage("launch", || launcher.launch(&request))?;
    let (launched_at, until) = (call.now(), reader.call.within(timeout));
    let opening = Opening { reader, what, launch, before, launched_at, until };
    let (report, snapshot) =
        call.stage("await window", || opening.finish(budget)).map_err(Error::after_sending)?;
    if !earlier_apps.iter().any(|app| app.pid == report.pid) {
        remember_launch(reader, &*opening.launch, snapshot.app());
        let has_ended = opening.launch.outcome().is_some();
        let relation = if has_ended { Relation::Detached } else { Relation::Runs };
        launches.add(report.pid, opening.launch, relation);
    } else if !request.variables.is_empty() {
        let message = format!(
            "{} handed over to a copy that was running already (pid={}), which does not have the variables",
            quote_short(what),
            report.pid
        );
        let error = Error::new(Code::Unsupported, message);
        return Err(error.with_hint("quit that copy, then open it again").after_sending());
    }
    Ok(OpenResult::Opened((report, snapshot).into()))
}

fn launch_request(folders: &Folders, what: &str, command: &OpenCommand) -> Result<LaunchRequest> {
    let is_malformed = |(name, value): &(String, String)| {
        name.is_empty() || name.contains(['=', '\0']) || value.contains('\0')
    };
    if command.variables.iter().any(is_malformed) {
        return Err(Error::invalid(
            "a variable's name is empty or holds \"=\", or a variable holds a NUL character",
        ));
    }
    let folder = match &command.folder {
        Some(folder) => Some(folders.resolve(&folder.to_string_lossy())?),
        None => None,
    };
    if let Some(folder) = folder.as_ref().filter(|folder| !folder.is_dir()) {
        let message = format!("there is no folder {}", quote_path(folder));
        return Err(
            Error::new(Code::NotFound, message).with_hint("correct the path, or make the folder")
        );
    }
    let expand = |word: &str| folders.expand_home(word).to_string_lossy().into_owned();
    Ok(LaunchRequest {
        what: expand(what),
        arguments: command.arguments.iter().map(|word| expand(word)).collect(),
        variables: command.variables.clone(),
        folder,
    })
}
