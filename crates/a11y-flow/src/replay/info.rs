//! What a run knows of a step apart from running it.

use a11y_core::text::{one_line, truncate};
use a11y_engine::{ActionCommand, ActionKind, Command, Ending, TargetSpec, ToolId, WindowSpec};

use crate::format::file::SourceStep;
use crate::key;
use crate::replay::arguments::{ASSERT, OUTLINE};
use crate::request::{Arguments, text_of};

/// The arguments that say most about a step. None of them is typed text.
const LABEL_KEYS: [&str; 8] =
    ["what", "target", "selector", key::OCR_TEXT, "from", "path", "action", "keys"];
/// A step that ends in one of these words plainly means to end the app.
const QUIT_WORDS: [&str; 8] =
    ["quit", "exit", "close", "ctrl+q", "cmd+q", "ctrl+w", "cmd+w", "alt+f4"];

/// The kinds of command that a run treats differently.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum StepKind {
    Open,
    Wait,
    Assert,
    Other,
}

#[derive(Clone)]
pub(crate) struct StepInfo {
    pub(crate) kind: StepKind,
    pub(crate) mutates: bool,
    pub(crate) line: Option<usize>,
    /// As in `click button "Save"`. It is made of the step as written, so it holds no parameter's value.
    pub(crate) label: String,
    pub(crate) expectation: Option<String>,
    pub(crate) window: Option<WindowSpec>,
    /// The element or the point that it is aimed at, as given.
    pub(crate) target: Option<String>,
    pub(crate) ending: Ending,
    /// Whether it deals with a dialog that it does not name as its target or its window.
    pub(crate) handles_dialog: bool,
}

impl StepInfo {
    /// `arguments` are those of `source`, checked and filled in.
    pub(crate) fn new(
        source: &SourceStep,
        tool: Option<ToolId>,
        command: Option<&Command>,
        arguments: &Arguments,
    ) -> Self {
        let written =
            |name: &str| text_of(&source.arguments, name).map(|text| one_line(truncate(text, 200)));
        let name = tool.map_or(ASSERT, ToolId::name).to_owned();
        let expectation = (written("expect").map(|selector| format!("then {selector}")))
            .or_else(|| written(key::EXPECT_GONE).map(|selector| format!("then no {selector}")))
            .or_else(|| {
                arguments.contains_key(key::EXPECT_CHANGE).then(|| "then a change".to_owned())
            });
        Self {
            kind: match command {
                Some(Command::Open(_)) => StepKind::Open,
                Some(Command::Wait(_)) => StepKind::Wait,
                Some(Command::Assert(_)) => StepKind::Assert,
                _ => StepKind::Other,
            },
            mutates: tool.is_some_and(ToolId::mutates),
            line: source.line,
            label: LABEL_KEYS
                .into_iter()
                .filter_map(written)
                .fold(name, |label, word| format!("{label} {word}")),
            expectation,
            window: TargetSpec::parse(None, text_of(arguments, "window"))
                .ok()
                .and_then(|spec| spec.window),
            target: ["target", "selector", "from"]
                .iter()
                .find_map(|name| text_of(arguments, name))
                .map(str::to_owned),
            ending: allowed_ending(arguments),
            handles_dialog: matches!(
                command,
                Some(Command::Action(ActionCommand { kind: ActionKind::ChooseFile(_), .. }))
            ) || text_of(arguments, OUTLINE)
                .is_some_and(|outline| outline.contains("dialog")),
        }
    }

    /// None if it is aimed at a point.
    pub(crate) fn target_spec(&self) -> Option<TargetSpec> {
        Some(TargetSpec {
            window: self.window.clone(),
            ..TargetSpec::parse(self.target.as_deref(), None).ok()?
        })
    }
}

fn allowed_ending(arguments: &Arguments) -> Ending {
    let is_given = |name| arguments.get(name).is_some_and(|value| value != "" && value != false);
    let last_word = |name| {
        let words = text_of(arguments, name)?.to_lowercase();
        let mut words = words.split(|c: char| !c.is_alphanumeric() && c != '+');
        words.rfind(|word| !word.is_empty()).map(str::to_owned)
    };
    let asks_to_quit = ["action", "path", "keys", "target"]
        .into_iter()
        .filter_map(last_word)
        .any(|word| QUIT_WORDS.contains(&&*word));
    if is_given(key::MAY_EXIT) {
        Ending::Allowed
    } else if is_given(key::EXPECT_GONE) || is_given(key::EXPECT_CHANGE) {
        Ending::Forbidden
    } else if asks_to_quit {
        Ending::Allowed
    } else {
        Ending::IfClean
    }
}
