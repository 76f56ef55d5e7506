//! `choose_file`: finds the file dialog, gives it a path, and sees how it responds.

use std::path::Path;

use a11y_core::diff::Change;
use a11y_core::text::quote_short;
use a11y_core::{Code, Error, Result, Traits};

use crate::actions::file_dialog::entry::enter_path;
use crate::actions::pipeline::run_plan;
use crate::actions::plan::{ActionContext, ActionResult, Plan};
use crate::command::action::ActionOptions;
use crate::command::ids::Ref;
use crate::command::target::TargetSpec;
use crate::command::window_spec::WindowSpec;
use crate::input::foreground::{Raise, bring_forward};
use crate::input::natives::{current_window, window_count};
use crate::input::operation::Operation;
use crate::policy::intent::Intent;
use crate::query::locate::{main_window, require_usable};
use crate::query::retry::Search;
use crate::recording::recorder::Recorder;
use crate::render::label::to_lines;
use crate::report::action::{DialogResponse, Performed, Verdict};
use crate::report::label::NearMiss;
use crate::report::recording::Recording;
use crate::runtime::poll::poll;
use crate::snapshot::labels::{label_of, ref_of, scope_label};
use crate::snapshot::model::{Node, Snapshot};
use crate::snapshot::read::ForeignSnapshot;
use crate::snapshot::reader::Reader;
use crate::timing::{DIALOG_CLOSE_TIMEOUT, FOLDER_CLOSE_TIMEOUT, POLL, TARGET_TIMEOUT};
use crate::verify::postcondition::Postcondition;

pub(crate) fn choose_file(
    context: &ActionContext,
    spec: &TargetSpec,
    options: &ActionOptions,
    path: &str,
) -> Result<ActionResult> {
    let reader = &context.reader;
    let path = reader.call.profile.folders().resolve(path)?.to_string_lossy().into_owned();
    context.guard.enforce(reader, Intent::ChooseFile(&path))?;
    let plan = Plan::new(|op| complete_dialog(op, &path))
        .choosing(|reader, snapshot, _| require_usable(reader, find_dialog(reader, snapshot)?));
    let plan = plan.with_duration(reader.call.time(DIALOG_CLOSE_TIMEOUT));
    let Some((dialog, recording)) = wait_for_dialog(context, spec, options)? else {
        return Ok(run_plan(context, spec, options, &plan));
    };

    // Another process shows the dialog. But the app that it is for stays the caller's, in a flow too.
    let last_used = reader.memory.last_used.lock().clone();
    let context = ActionContext { recorder: Recorder::default(), ..context.clone() };
    let result =
        run_plan(&context, &TargetSpec::of_window(Some(WindowSpec::Ref(dialog))), options, &plan);
    *reader.memory.last_used.lock() = last_used;
    Ok(ActionResult { recording, ..result })
}

/// Waits for the app to have a file dialog. If another process shows it, returns its ref and the
/// recording of the app's own window.
fn wait_for_dialog(
    context: &ActionContext,
    spec: &TargetSpec,
    options: &ActionOptions,
) -> Result<Option<(Ref, Recording)>> {
    let timeout = context.reader.call.timeout_or(options.timeout, TARGET_TIMEOUT);
    // The window that was used last need not be the one that the dialog is for.
    let reader = &Reader { preferred_window: None, ..context.reader.allowing(timeout)? };
    let (_, found) = Search::new(spec, timeout).run(reader, |snapshot| {
        let Err(no_own_dialog) = find_dialog(reader, snapshot) else { return Ok(None) };
        let dialogs = |is_owned| {
            let windows = snapshot.foreign.iter().filter(move |window| window.is_owned == is_owned);
            windows
                .filter_map(|window| ForeignSnapshot::read(reader, window))
                .filter(|window| window.root().is_file_dialog())
        };
        let Some(dialog) = dialogs(true).next() else {
            let near = dialogs(false)
                .map(|dialog| NearMiss { line: label_of(reader, dialog.root()), within: None });
            return Err(no_own_dialog.with_details(to_lines(near)));
        };
        let window = main_window(reader, snapshot)?;
        context.guard.enforce(reader, Intent::ActAt(window))?;
        let (window, mut recorder) = (window.index(), context.recorder.clone());
        recorder.add_target(reader, snapshot, window, spec);
        Ok(Some((ref_of(reader, dialog.root()), recorder.finish())))
    })?;
    Ok(found)
}

fn find_dialog<'s>(reader: &Reader, snapshot: &'s Snapshot) -> Result<Node<'s>> {
    let dialogs: Vec<_> = snapshot.scope_roots().filter(|root| root.is_file_dialog()).collect();
    match dialogs[..] {
        [only] => Ok(only),
        [] => {
            let message =
                format!("no Open or Save dialog is showing in {}", scope_label(reader, snapshot));
            let hint = "open one first; if apps lists it under another app, give that as window; an app's own kind of file picker takes set and click";
            Err(Error::new(Code::NotFound, message).with_hint(hint).with_program_hint("open one first; if apps lists it under another app, call choose_file on that app's window"))
        }
        _ => Err(Error::new(Code::Ambiguous, "the app shows several file dialogs")
            .with_details(
                dialogs.iter().map(|&dialog| format!("match: {}", label_of(reader, dialog))),
            )
            .with_hint("give window as a ref")
            .with_program_hint("call window with the ref of one, and choose_file on that")),
    }
}

/// The question that follows may come from a helper process, as GIMP's export options do.
fn count_windows(op: &Operation) -> usize {
    let helpers = op.call().accessibility().helpers(op.snapshot().app());
    let all = op.call().native_windows().unwrap_or_default();
    let is_helpers = |pid| helpers.contains(&pid);
    window_count(op)
        + all.iter().filter(|native| !native.popup && native.pid.is_some_and(is_helpers)).count()
}

fn complete_dialog(op: &mut Operation, path: &str) -> Result<Postcondition> {
    let label = op.label();
    if path.contains('"') && op.element().has(Traits::SPLITS_AT_QUOTES) {
        let message = format!(
            "{label} would take the quotes in {} for a list of other names",
            quote_short(path)
        );
        return Err(
            Error::new(Code::Unsupported, message).with_hint("use a name without double quotes")
        );
    }
    let window = bring_forward(op, Raise::IfUnfocused)?;
    let (before, windows_before) = (op.target.clone(), count_windows(op));
    enter_path(op, window, path)?;
    op.target = before;
    // How the path was entered is of no use to the caller.
    op.log.notes.clear();

    let (file, has_tree) = (Path::new(path), op.node().window().has_tree());
    let until =
        op.call().within(if file.is_dir() { FOLDER_CLOSE_TIMEOUT } else { DIALOG_CLOSE_TIMEOUT });
    let response = poll(&until, POLL, || {
        Ok(match current_window(op.call(), window)? {
            None if has_tree => Some(DialogResponse::Closed),
            None => Some(DialogResponse::ClosedUnread),
            Some(_) => {
                (count_windows(op) > windows_before).then_some(DialogResponse::AskedQuestion)
            }
        })
    })?;
    let Some(response) = response else {
        let why = if file.is_dir() {
            "that is a folder"
        } else if file.exists() {
            "it did not take that file"
        } else {
            "there is no such file"
        };
        let message = format!("gave {} to {label}, but it is still open: {why}", quote_short(path));
        return Err(Error::new(Code::Mismatch, message).with_hint("read the dialog"));
    };
    let performed = Performed::GaveFile { dialog: label, path: path.to_owned(), response };
    let dialog = op.element().handle.clone();
    let is_inside_dialog =
        move |_: &Change, node: Node| node.ancestors().skip(1).any(|outer| outer.handle == dialog);
    Ok(Postcondition::given(if has_tree { Verdict::Changed } else { Verdict::Sent }, performed)
        .ignoring(is_inside_dialog))
}
