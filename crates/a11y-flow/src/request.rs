//! A call of a tool, once its arguments have been checked.

use std::collections::BTreeMap;

use a11y_engine::{Command, Executor, OutputFile};
use serde_json::Value;

use crate::shard::Shard;

/// A tool's arguments by name.
pub type Arguments = serde_json::Map<String, Value>;

pub(crate) fn text_of<'a>(arguments: &'a Arguments, name: &str) -> Option<&'a str> {
    arguments.get(name)?.as_str()
}

pub enum Request {
    Command(Box<CommandCall>),
    SaveFlow(SaveRequest),
    Run(Box<RunRequest>),
    /// Ends the caller's trace, and starts one in this file if there is one.
    Trace(Option<OutputFile>),
}

pub struct CommandCall {
    pub command: Command,
    /// What the command was made from, which is what a flow file saves.
    pub arguments: Arguments,
    pub options: CallOptions,
}

impl From<Command> for Request {
    fn from(command: Command) -> Self {
        Self::Command(Box::new(CommandCall {
            command,
            arguments: Arguments::new(),
            options: CallOptions::default(),
        }))
    }
}

/// The two arguments that every acting tool takes, and that are no part of its command.
#[derive(Clone, Copy, Default)]
pub struct CallOptions {
    pub screenshot: bool,
    pub confirm: bool,
}

impl CallOptions {
    pub const SCREENSHOT: &str = "screenshot";
    pub const CONFIRM: &str = "confirm";

    pub(crate) fn apply<'a>(self, executor: &Executor<'a>) -> Executor<'a> {
        let executor =
            if self.screenshot { executor.clone().with_screenshot() } else { executor.clone() };
        if self.confirm { executor.confirmed() } else { executor }
    }
}

pub struct SaveRequest {
    pub output: OutputFile,
    /// Save only this many of the latest steps.
    pub last: Option<usize>,
}

pub struct RunRequest {
    pub source: StepSource,
    pub params: BTreeMap<String, String>,
    /// For the steps that name no window.
    pub window: Option<String>,
    pub keep_going: bool,
    pub junit: Option<OutputFile>,
    pub trace: Option<OutputFile>,
    pub rows: Option<RowsRequest>,
    /// Run only this part of the rows, or of the flows in a folder.
    pub shard: Option<Shard>,
    /// Only check the files, and run nothing.
    pub only_checks: bool,
    pub options: CallOptions,
}

/// Runs a flow once for each row of a CSV file.
pub struct RowsRequest {
    pub input: String,
    /// Only a check needs none.
    pub results: Option<OutputFile>,
    pub resumes: bool,
    /// Each is `ROW=done` or `ROW=retry`.
    pub decisions: Vec<String>,
}

pub enum StepSource {
    /// A flow file, or a folder of them.
    File(String),
    Inline(Vec<Arguments>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RunOrigin {
    File,
    Inline,
}
