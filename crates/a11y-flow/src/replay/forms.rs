//! The kinds of step, and the keys that each has besides its tool's arguments.

use a11y_core::Result;
use a11y_engine::ToolId;

use crate::key;
use crate::toolbox::{Scalar, Toolbox};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StepForm {
    Tool(ToolId),
    Assert,
    Pause,
    /// It runs another flow.
    Run,
}

pub struct StepKey {
    pub name: &'static str,
    pub scalar: Scalar,
    pub about: &'static str,
    pub is_required: bool,
}

const fn optional(name: &'static str, scalar: Scalar, about: &'static str) -> StepKey {
    StepKey { name, scalar, about, is_required: false }
}

const fn required(name: &'static str, scalar: Scalar, about: &'static str) -> StepKey {
    StepKey { name, scalar, about, is_required: true }
}

const WINDOW: StepKey = optional("window", Scalar::Text, "The app or the window");
const OF_ANY_STEP: &[StepKey] =
    &[optional(key::IF, Scalar::Text, "Skip the step unless this selector matches now")];
const OF_ACTION: &[StepKey] = &[
    optional(
        key::EXPECT_GONE,
        Scalar::Text,
        "A selector that must match before, and come to match nothing",
    ),
    optional(key::EXPECT_CHANGE, Scalar::Flag, "The app must change"),
    optional(key::MAY_EXIT, Scalar::Flag, "The app may end"),
    optional(
        key::SUBMITS,
        Scalar::Flag,
        "This step enters a row, and the steps before it are safe to repeat",
    ),
    optional(
        key::REJECTED,
        Scalar::Text,
        "With submits: a selector for what the app shows when it has not taken the row",
    ),
];
const OF_POINTING: &[StepKey] = &[optional(
    key::OCR_TEXT,
    Scalar::Text,
    "In place of target: the one line of pixels that reads so",
)];
const OF_READING: &[StepKey] = &[optional(
    key::INTO,
    Scalar::Text,
    "Keep the text as this parameter, and as a column of the results",
)];
const OF_ASSERT: &[StepKey] = &[
    WINDOW,
    optional("target", Scalar::Text, "A selector. Default: the window"),
    required(key::OUTLINE, Scalar::Text, "Lines as tree prints them"),
    optional("timeout_ms", Scalar::Count, "How long to wait for them"),
];
const OF_PAUSE: &[StepKey] = &[required(key::MS, Scalar::Count, "How long to do nothing")];
const OF_RUN: &[StepKey] = &[
    required(key::PATH, Scalar::Text, "A flow file, relative to this one"),
    optional(key::PARAMS, Scalar::Pairs, "Its parameters, besides those of this flow"),
    WINDOW,
];

/// Every kind of step.
pub fn step_forms() -> impl Iterator<Item = StepForm> {
    let tools = ToolId::ALL.iter().filter(|&&tool| tool != ToolId::Run);
    tools.map(|&tool| StepForm::Tool(tool)).chain([
        StepForm::Assert,
        StepForm::Pause,
        StepForm::Run,
    ])
}

impl StepForm {
    pub(crate) fn named(toolbox: &dyn Toolbox, name: &str) -> Result<Self> {
        match step_forms().find(|form| form.name() == name) {
            Some(form) => Ok(form),
            None => toolbox.tool_named(name).map(Self::Tool),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Tool(tool) => tool.name(),
            Self::Assert => key::ASSERT,
            Self::Pause => key::PAUSE,
            Self::Run => key::RUN,
        }
    }

    pub fn tool(self) -> Option<ToolId> {
        match self {
            Self::Tool(tool) => Some(tool),
            Self::Assert | Self::Pause | Self::Run => None,
        }
    }

    pub fn keys(self, toolbox: &dyn Toolbox) -> Vec<&'static StepKey> {
        let takes = |name| self.tool().is_some_and(|tool| toolbox.takes(tool, name));
        let groups = [
            (true, OF_ANY_STEP),
            (takes("expect"), OF_ACTION),
            (takes("frame") && takes("target"), OF_POINTING),
            (matches!(self, Self::Tool(ToolId::Read | ToolId::Clipboard)), OF_READING),
            (self == Self::Assert, OF_ASSERT),
            (self == Self::Pause, OF_PAUSE),
            (self == Self::Run, OF_RUN),
        ];
        groups.into_iter().filter(|(applies, _)| *applies).flat_map(|(_, keys)| keys).collect()
    }
}
