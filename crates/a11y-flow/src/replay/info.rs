//! What a run knows of a step apart from running it.

use a11y_core::selector::Selector;
use a11y_core::text::{one_line, truncate};
use a11y_core::{Error, Result};
use a11y_engine::{
    ActionCommand, ActionKind, Command, Ending, TargetSpec, ToolId, WindowSpec, quote_path,
};

use crate::key;
use crate::replay::arguments::ArgumentChecker;
use crate::replay::forms::StepForm;
use crate::request::{Arguments, text_of};

/// The arguments that say most about a step. None of them is typed text.
const LABEL_KEYS: [&str; 8] =
    ["what", "target", "selector", key::OCR_TEXT, "from", "path", "action", "keys"];
/// A step that ends in one of these words plainly means to end the app.
const QUIT_WORDS: [&str; 8] =
    ["quit", "exit", "close", "ctrl+q", "cmd+q", "ctrl+w", "cmd+w", "alt+f4"];

/// The kinds of step that a run treats differently.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum StepKind {
    Open,
    /// A wait or a pause.
    Wait,
    Assert,
    /// It only stands for the steps of another flow.
    Run,
    Other,
}

#[derive(Clone)]
pub(crate) struct StepInfo {
    pub(crate) kind: StepKind,
    pub(crate) tool: Option<ToolId>,
    pub(crate) mutates: bool,
    /// As in `line 7`, with the file if that is not the one that was asked for. None for an inline step.
    pub(crate) place: Option<String>,
    /// As in `click button "Save"`. It is made of the step as written, so it holds no parameter's value.
    pub(crate) label: String,
    pub(crate) expectation: Option<String>,
    pub(crate) window: Option<WindowSpec>,
    /// The element or the point that it is aimed at, as given.
    pub(crate) target: Option<String>,
    pub(crate) ending: Ending,
    /// Whether it deals with a dialog that it does not name as its target or its window.
    pub(crate) handles_dialog: bool,
    pub(crate) condition: Option<Selector>,
    pub(crate) kept_name: Option<String>,
    pub(crate) submits: bool,
    pub(crate) rejected: Option<Selector>,
}

impl StepInfo {
    /// `arguments` are those of the checker's step, checked and filled in.
    pub(crate) fn new(
        checker: &ArgumentChecker,
        command: Option<&Command>,
        arguments: &Arguments,
    ) -> Result<Self> {
        let (step, form) = (checker.step, checker.form);
        let written = |name: &str| {
            text_of(&step.source.arguments, name).map(|text| one_line(truncate(text, 200)))
        };
        let selector = |name| {
            text_of(arguments, name)
                .filter(|text| !text.trim().is_empty())
                .map(str::parse)
                .transpose()
        };
        let expectation = (written("expect").map(|selector| format!("then {selector}")))
            .or_else(|| written(key::EXPECT_GONE).map(|selector| format!("then no {selector}")))
            .or_else(|| {
                arguments.contains_key(key::EXPECT_CHANGE).then(|| "then a change".to_owned())
            });
        let file =
            checker.bindings.script.units[step.unit].path.as_deref().filter(|_| step.unit > 0);
        let file = file.map(|path| format!(" of {}", quote_path(path))).unwrap_or_default();
        let (condition, rejected) = (selector(key::IF)?, selector(key::REJECTED)?);
        // A step with no window of its own looks for its condition in the flow's.
        let default_window = if condition.is_some() { checker.default_window()? } else { None };
        let window = text_of(arguments, "window")
            .or(default_window.as_ref().and_then(|window| window.as_str()));
        let submits = arguments.get(key::SUBMITS).is_some_and(|value| value == true);
        if rejected.is_some() && !submits {
            return Err(Error::invalid("rejected belongs to the step that enters a row")
                .with_hint("add `submits: true` to it"));
        }
        Ok(Self {
            kind: match (form, command) {
                (StepForm::Run, _) => StepKind::Run,
                (_, Some(Command::Open(_))) => StepKind::Open,
                (StepForm::Pause, _) | (_, Some(Command::Wait(_))) => StepKind::Wait,
                (StepForm::Assert, _) => StepKind::Assert,
                _ => StepKind::Other,
            },
            tool: form.tool(),
            mutates: form.tool().is_some_and(ToolId::mutates),
            place: step.source.line.map(|line| format!("line {line}{file}")),
            label: LABEL_KEYS
                .into_iter()
                .filter_map(written)
                .fold(form.name().to_owned(), |label, word| format!("{label} {word}")),
            expectation,
            window: TargetSpec::parse(None, window).ok().and_then(|spec| spec.window),
            target: ["target", "selector", "from"]
                .iter()
                .find_map(|name| text_of(arguments, name))
                .map(str::to_owned),
            ending: allowed_ending(arguments),
            handles_dialog: matches!(
                command,
                Some(Command::Action(ActionCommand { kind: ActionKind::ChooseFile(_), .. }))
            ) || text_of(arguments, key::OUTLINE)
                .is_some_and(|outline| outline.contains("dialog")),
            condition,
            kept_name: step.kept_name().map(str::to_owned),
            submits,
            rejected,
        })
    }

    /// For a step whose arguments are wrong.
    pub(crate) fn unparsed(name: &str, line: Option<usize>) -> Self {
        Self {
            kind: StepKind::Other,
            tool: None,
            mutates: false,
            place: line.map(|line| format!("line {line}")),
            label: one_line(truncate(name, 200)),
            expectation: None,
            window: None,
            target: None,
            ending: Ending::IfClean,
            handles_dialog: false,
            condition: None,
            kept_name: None,
            submits: false,
            rejected: None,
        }
    }

    pub(crate) fn is_in_file(&self) -> bool {
        self.place.is_some()
    }

    pub(crate) fn window_spec(&self) -> TargetSpec {
        TargetSpec::of_window(self.window.clone())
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
