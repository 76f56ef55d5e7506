//! Gives each kind of action its plan, and runs that.

use a11y_core::Result;

use crate::actions::click::plan_click;
use crate::actions::drag::plan_drag;
use crate::actions::file_dialog::choose_file::choose_file;
use crate::actions::hover::plan_hover;
use crate::actions::key::plan_key;
use crate::actions::launches::Launches;
use crate::actions::menu::navigate::plan_menu;
use crate::actions::perform::plan_perform;
use crate::actions::pipeline::run_plan;
use crate::actions::plan::{ActionContext, ActionResult};
use crate::actions::quit::run::quit;
use crate::actions::scroll::plan_scroll;
use crate::actions::set::plan_set;
use crate::actions::type_text::plan_type;
use crate::actions::window::plan_window;
use crate::command::action::{ActionCommand, ActionKind, WindowAction};
use crate::command::text::TextSource;
use crate::policy::guard::Guard;
use crate::policy::named_secret::NamedSecret;
use crate::timing::WAIT_TIMEOUT;

pub(crate) fn run_action(
    context: &ActionContext,
    launches: &Launches,
    command: &ActionCommand,
) -> ActionResult {
    try_run_action(context, launches, command).unwrap_or_else(ActionResult::from)
}

fn try_run_action(
    context: &ActionContext,
    launches: &Launches,
    command: &ActionCommand,
) -> Result<ActionResult> {
    let ActionCommand { kind, target, options } = command;
    let secret = match kind.text() {
        Some(TextSource::Secret(name)) => Some(NamedSecret::fetch(&context.reader, name)?),
        _ => None,
    };
    let text = match kind.text() {
        Some(TextSource::Literal(text)) => text,
        _ => secret.as_ref().map_or("", NamedSecret::value),
    };
    let context = &ActionContext {
        guard: Guard { secret: secret.as_ref(), ..context.guard },
        ..context.clone()
    };
    let plan = match kind {
        ActionKind::Click(pointer) => plan_click(pointer.as_ref()),
        ActionKind::Set { range, .. } => plan_set(text, range.as_ref())?,
        ActionKind::Type { method, .. } => plan_type(text, *method)?,
        ActionKind::Key { keys, hold } => plan_key(keys, *hold)?,
        ActionKind::Menu(path) => plan_menu(target, path),
        ActionKind::Perform { action, excerpt } => plan_perform(action, excerpt),
        ActionKind::Scroll(how) => {
            plan_scroll(how, context.reader.call.timeout_or(options.timeout, WAIT_TIMEOUT))?
        }
        ActionKind::Hover => plan_hover(),
        ActionKind::Drag { to, button, duration } => plan_drag(to, *button, *duration),
        ActionKind::Window(WindowAction::Quit(mode)) => {
            return quit(context, launches, command, *mode);
        }
        ActionKind::Window(action) => plan_window(*action)?,
        ActionKind::ChooseFile(path) => return choose_file(context, target, options, path),
    };
    Ok(run_plan(context, target, options, &plan))
}
