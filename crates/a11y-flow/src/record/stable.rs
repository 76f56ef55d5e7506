//! Rewrites a command's arguments so that they still mean the same after a restart.

use std::path::is_separator;

use a11y_core::selector;
use a11y_engine::{
    ActionKind, Effect, Folders, RecordedElement, RecordedTarget, Recording, Title, ToolId, Until,
    WaitCommand, WindowSpec,
};
use serde_json::{Value, json};

use crate::format::file::STEP_TIMEOUT_MS;
use crate::key;
use crate::request::Arguments;

/// These shape the reply, or apply to one screenshot.
const UNSAVED_ARGUMENTS: [&str; 4] = ["quiet", "budget", "frame", "live"];

/// The step for a tool's arguments, without those that have their default value.
pub(crate) fn new_step(tool: ToolId, arguments: Arguments) -> Arguments {
    let is_saved = |(name, value): &(String, Value)| match &**name {
        "timeout_ms" => value.as_u64() > Some(STEP_TIMEOUT_MS),
        name => {
            !UNSAVED_ARGUMENTS.contains(&name)
                && *value != false
                && *value != json!([])
                && (name == "value" || value != "")
        }
    };
    let mut step = Arguments::from_iter([(key::TOOL.into(), tool.name().into())]);
    step.extend(arguments.into_iter().filter(is_saved));
    step
}

/// Names an action's targets by selectors and its windows by descriptions. Returns the steps that must
/// come before it, to scroll a row into view.
pub(crate) fn stabilize_action(
    step: &mut Arguments,
    kind: &ActionKind,
    recording: &Recording,
) -> Vec<Arguments> {
    let ends = match kind {
        ActionKind::Drag { .. } => [("from", "window"), ("to", "to_window")].as_slice(),
        _ => &[("target", "window")],
    };
    let mut scrolls = Vec::new();
    for (&(element, window), target) in ends.iter().zip(&recording.targets) {
        replace_element(step, element, &target.element);
        // For a window action, they are its new position and not a point in a screenshot.
        if !matches!(kind, ActionKind::Window(_)) {
            step.retain(|name, _| !matches!(&**name, "x" | "y"));
        }
        step.insert(window.into(), window_argument(target, target.window.title.as_ref()));
        if let Some((table, row)) = &target.row {
            let pairs = [
                (key::TOOL, json!(ToolId::Scroll.name())),
                ("window", step[window].clone()),
                ("target", json!(table)),
                ("row", json!(row)),
            ];
            scrolls.push(pairs.into_iter().map(|(name, value)| (name.to_owned(), value)).collect());
        }
    }
    // The focus may be elsewhere next time, and a password must not be typed there.
    if let (ActionKind::Type { .. }, Some(field)) = (kind, &recording.focused_field) {
        step.insert("target".into(), json!(field));
    }
    if step.get("to_window") == step.get("window") {
        step.shift_remove("to_window");
    }
    scrolls
}

/// Returns false if the wait cannot be repeated. As a wait has no effect, it is then left out.
pub(crate) fn stabilize_wait(
    step: &mut Arguments,
    wait: &WaitCommand,
    target: Option<&RecordedTarget>,
) -> bool {
    let has_subject = wait.target.element.is_some()
        || wait.text.as_ref().is_some_and(|text| !text.trim().is_empty());
    // These depend on what the caller had read, and on which window was in front.
    if matches!((wait.until, has_subject), (Until::Changed, _) | (Until::Focused, false)) {
        return false;
    }
    let is_by_ref = wait.target.origin().is_some();
    let has_stable_window = match &wait.target.window {
        None | Some(WindowSpec::Ref(_) | WindowSpec::Pid(_)) => false,
        Some(WindowSpec::Described(description)) => description.pid.is_none(),
        Some(WindowSpec::Name(_) | WindowSpec::Shell(_)) => true,
    };
    if is_by_ref || !has_stable_window {
        let Some(target) = target else { return false };
        replace_element(step, "target", &target.element);
        let title = target.window.title.as_ref().filter(|_| is_by_ref || !has_subject);
        step.insert("window".into(), window_argument(target, title));
    }
    !step.contains_key(key::UNSAVED)
}

/// Adds what a replay must wait for, and whether the app may exit.
pub(crate) fn add_expectation(step: &mut Arguments, kind: &ActionKind, recording: &Recording) {
    // Whatever else these change depends on the size of the window, or on the pointer.
    let is_repeatable =
        !matches!(kind, ActionKind::Scroll(_) | ActionKind::Hover | ActionKind::Window(_));
    let expectation = match recording.effect.as_ref().filter(|_| nonblank(step, "expect").is_none())
    {
        Some(Effect::Opened(selector)) => Some(("expect", json!(selector))),
        Some(Effect::Closed(selector)) => Some((key::EXPECT_GONE, json!(selector))),
        Some(Effect::Shown(selector) | Effect::Message(selector)) if is_repeatable => {
            Some(("expect", json!(selector)))
        }
        Some(Effect::Changed) if is_repeatable => Some((key::EXPECT_CHANGE, json!(true))),
        _ => None,
    };
    if let Some((name, value)) = expectation {
        step.insert(name.to_owned(), value);
    }
}

/// Lets the app exit in a step whose expectation would otherwise forbid that.
pub(crate) fn allow_exit(step: &mut Arguments) {
    if step.contains_key(key::EXPECT_GONE) || step.contains_key(key::EXPECT_CHANGE) {
        step.insert(key::MAY_EXIT.into(), true.into());
    }
}

/// Writes the home folder as `~`, since it differs from one machine to the next.
pub(crate) fn abbreviate_home(value: &mut Value, folders: &Folders) {
    let home = folders.home.as_ref().and_then(|home| home.to_str()).filter(|home| home.len() > 1);
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| abbreviate_home(item, folders)),
        Value::String(path) => {
            if let Some(rest) = home
                .and_then(|home| path.strip_prefix(home))
                .filter(|rest| rest.starts_with(is_separator))
            {
                *path = format!("~{rest}");
            }
        }
        _ => {}
    }
}

fn nonblank<'a>(step: &'a Arguments, name: &str) -> Option<&'a str> {
    step.get(name)?.as_str().filter(|text| !text.trim().is_empty())
}

fn window_argument(target: &RecordedTarget, title: Option<&Title>) -> Value {
    if let Some(shell) = target.shell {
        return WindowSpec::Shell(shell).to_string().into();
    }
    let title = title.map(|title| match title {
        Title::Whole(whole) => ("title", whole),
        Title::Part(part) => ("title_has", part),
    });
    let app = target.window.app.iter().map(|app| ("app", app));
    app.chain(title).map(|(key, text)| (key, text.as_str())).collect()
}

/// Replaces the ref or the point in the argument `name`.
fn replace_element(step: &mut Arguments, name: &str, element: &RecordedElement) {
    let unsaved = |reason: &str| (key::UNSAVED, Some(reason.to_owned()));
    let (name, value) = match element {
        // This rewrites it with double quotes, which are easier to read in YAML.
        RecordedElement::AsGiven => (
            name,
            nonblank(step, name)
                .and_then(|given| selector::substitute(given, |text, _| Ok(text.to_owned())).ok()),
        ),
        RecordedElement::Window if name == "target" => (name, None),
        RecordedElement::Selector(selector) => (name, Some(selector.clone())),
        RecordedElement::Text(words) if name == "target" => {
            step.shift_remove(name);
            (key::OCR_TEXT, Some(words.clone()))
        }
        RecordedElement::Window | RecordedElement::Text(_) => {
            unsaved("an end of it was no element")
        }
        RecordedElement::Unsaved(reason) => unsaved(&reason.to_string()),
    };
    match value {
        Some(value) => step.insert(name.into(), value.into()),
        None => step.shift_remove(name),
    };
}
