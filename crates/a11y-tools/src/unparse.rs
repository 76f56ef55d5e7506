//! From a command back to its tool's arguments, which is what a flow saves of a program's call.

use std::fmt::Debug;
use std::time::Duration;

use a11y_core::backend::Button;
use a11y_core::range::Span;
use a11y_engine::{
    ActionCommand, ActionKind, Command, DEFAULT_DRAG_TIME, Destination, QuitMode, Scroll,
    TargetSpec, TextSource, Typing, Until, WindowAction,
};
use a11y_flow::Arguments;
use serde_json::{Value, json};

/// Empty for a command that no flow repeats.
pub(crate) fn arguments_of(command: &Command) -> Arguments {
    let parts = match command {
        Command::Action(action) => of_action(action),
        Command::Open(open) => vec![json!({
            "what": open.what,
            "args": open.arguments,
            "timeout_ms": open.timeout.map(millis),
        })],
        Command::Wait(wait) => vec![
            of_target(&wait.target),
            json!({
                "until": (wait.until != Until::Present).then(|| word(wait.until)),
                "text": wait.text,
                "timeout_ms": wait.timeout.map(millis),
            }),
        ],
        Command::WriteClipboard(text) => vec![json!({"text": text})],
        _ => Vec::new(),
    };
    let pairs = parts.iter().filter_map(Value::as_object).flatten();
    pairs
        .filter(|(_, value)| !value.is_null())
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect()
}

/// The tools spell a choice as its variant's name in lower case.
fn word(choice: impl Debug) -> String {
    format!("{choice:?}").to_lowercase()
}

fn millis(time: Duration) -> u64 {
    u64::try_from(time.as_millis()).unwrap_or(u64::MAX)
}

fn text_of(value: &Option<impl ToString>) -> Option<String> {
    value.as_ref().map(ToString::to_string)
}

fn of_target(spec: &TargetSpec) -> Value {
    json!({
        "target": text_of(&spec.element),
        "window": text_of(&spec.window),
        "x": spec.pixel.map(|pixel| pixel.x),
        "y": spec.pixel.map(|pixel| pixel.y),
    })
}

fn of_text(name: &str, source: &TextSource) -> Value {
    match source {
        TextSource::Literal(text) => json!({name: text}),
        TextSource::Secret(secret) => json!({"secret": secret}),
    }
}

fn drag_end(spec: &TargetSpec) -> Option<String> {
    spec.pixel.map(|pixel| format!("{},{}", pixel.x, pixel.y)).or(text_of(&spec.element))
}

fn of_action(ActionCommand { kind, target, options }: &ActionCommand) -> Vec<Value> {
    let nonzero = |time: Duration| (!time.is_zero()).then(|| millis(time));
    let range = |range: &Option<Span>| json!({"range": text_of(range)});
    let mut parts = vec![of_target(target)];
    match kind {
        ActionKind::Click(None) | ActionKind::Hover => {}
        ActionKind::Click(Some(click)) => parts.push(json!({
            "button": word(click.button),
            "count": (click.count != 1).then_some(click.count),
            "modifiers": click.modifiers.iter().map(word).collect::<Value>(),
        })),
        ActionKind::Set { value, range: cells } => {
            parts.extend([of_text("value", value), range(cells)])
        }
        ActionKind::Type { text, method } => parts.extend([
            of_text("text", text),
            match *method {
                Typing::Keys(delay) => json!({"delay_ms": nonzero(delay)}),
                Typing::Paste => json!({"paste": true}),
            },
        ]),
        ActionKind::Key { keys, hold } => {
            parts.push(json!({"keys": keys, "hold_ms": nonzero(*hold)}))
        }
        ActionKind::Menu(names) => parts.push(json!({"path": menu_path(names)})),
        ActionKind::Perform { action, excerpt } => parts.extend([
            json!({"action": action.name(), "text": excerpt.text}),
            range(&excerpt.range),
        ]),
        ActionKind::Scroll(scroll) => parts.push(match scroll {
            Scroll::Pages(direction, pages) => {
                json!({"direction": word(direction), "pages": pages})
            }
            Scroll::To(direction, to) => {
                json!({"direction": word(direction), "to": to.to_string()})
            }
            Scroll::Row(row) => json!({"row": row + 1}),
        }),
        ActionKind::Drag { to, button, duration } => {
            let (to, to_window) = match to {
                Destination::Target(spec) => (drag_end(spec), text_of(&spec.window)),
                Destination::Offset(by) => (Some(format!("{:+},{:+}", by.x, by.y)), None),
            };
            parts = vec![json!({
                "from": drag_end(target),
                "to": to,
                "window": text_of(&target.window),
                "to_window": to_window,
                "button": (*button != Button::Left).then(|| word(button)),
                "duration_ms": (*duration != DEFAULT_DRAG_TIME).then(|| millis(*duration)),
            })];
        }
        ActionKind::Window(action) => parts.push(of_window_action(*action)),
        ActionKind::ChooseFile(path) => parts.push(json!({"path": path})),
    }
    parts.push(
        json!({"expect": text_of(&options.expect), "timeout_ms": options.timeout.map(millis)}),
    );
    parts
}

fn of_window_action(action: WindowAction) -> Value {
    match action {
        WindowAction::Place([x, y, width, height]) => {
            let action = if x.or(y).is_some() { "move" } else { "resize" };
            json!({"action": action, "x": x, "y": y, "width": width, "height": height})
        }
        WindowAction::Snap(side) => json!({"action": "snap", "side": word(side)}),
        WindowAction::Quit(mode) => json!({"action": "quit", "force": mode == QuitMode::Force}),
        WindowAction::Focus
        | WindowAction::Minimize
        | WindowAction::Maximize
        | WindowAction::Restore
        | WindowAction::Close => json!({"action": word(action)}),
    }
}

fn menu_path(names: &[String]) -> String {
    let quoted =
        |name: &String| match name.chars().all(|c| c.is_alphanumeric() || " .…".contains(c)) {
            true => name.clone(),
            false => format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\"")),
        };
    names.iter().map(quoted).collect::<Vec<_>>().join(" > ")
}

#[cfg(test)]
mod tests {
    use a11y_flow::Request;

    use super::*;
    use crate::table::Tool;

    fn parse(tool: &str, arguments: Arguments) -> Command {
        match Tool::named(tool).and_then(|tool| tool.parse_as_meant(arguments)) {
            Ok(Request::Command(call)) => call.command,
            other => panic!("{tool} is no command: {:?}", other.err()),
        }
    }

    #[test]
    fn a_commands_arguments_give_the_same_command() {
        let calls = json!([
            ["click", {"target": "button 'a'", "window": "app=x", "expect": "dialog", "timeout_ms": 7}],
            ["click", {"target": "e1 cell", "button": "middle", "count": 3, "modifiers": ["Cmd", "Shift"]}],
            ["set", {"target": "table", "value": "", "range": "B2:C9"}],
            ["set", {"target": "textbox", "secret": "erp"}],
            ["type", {"text": "a", "delay_ms": 5}],
            ["type", {"secret": "erp", "paste": true}],
            ["key", {"keys": "Cmd+A", "hold_ms": 20}],
            ["menu", {"path": r#"File > "C--" > "a > \"b\" \\""#, "target": "row"}],
            ["perform", {"target": "document", "action": "select_text", "text": "a", "range": "3:"}],
            ["perform", {"target": "table", "action": "select", "range": "B:C"}],
            ["perform", {"target": "button", "action": "show menu"}],
            ["scroll", {"direction": "left", "pages": 2}],
            ["scroll", {"direction": "up", "to": "row"}],
            ["scroll", {"row": 3}],
            ["hover", {"target": "button"}],
            ["drag", {"from": "e1", "to": "+5,-3", "button": "right", "duration_ms": 9}],
            ["drag", {"from": "row", "to": "list", "window": "a", "to_window": "b"}],
            ["window", {"action": "move", "x": 1, "width": 300}],
            ["window", {"action": "resize", "height": 300}],
            ["window", {"action": "snap", "side": "top"}],
            ["window", {"action": "quit", "force": true}],
            ["window", {"action": "restore"}],
            ["choose_file", {"path": "a.txt"}],
            ["open", {"what": "a", "args": ["b"], "timeout_ms": 1}],
            ["wait", {"target": "text", "until": "gone", "text": "a"}],
            ["clipboard", {"text": "a"}],
        ]);
        let calls: Vec<(String, Arguments)> =
            serde_json::from_value(calls).expect("each is a pair");
        for (tool, arguments) in calls {
            let command = parse(&tool, arguments);
            let again = parse(&tool, arguments_of(&command));
            assert_eq!(format!("{again:?}"), format!("{command:?}"));
        }
    }
}
