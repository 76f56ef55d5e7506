//! Running and saving flows.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use a11y_engine::OutputFile;
use a11y_flow::{CallOptions, Request, RunRequest, SaveRequest, StepSource};

use crate::client::{Client, path_to_string};
use crate::{Result, Verdict};

/// A flow file, and how to [run](crate::Desktop::run) it. A path converts into one.
#[derive(Clone)]
#[must_use]
pub struct Flow {
    path: PathBuf,
    params: BTreeMap<String, String>,
    window: Option<String>,
    keep_going: bool,
    junit: Option<PathBuf>,
    overwrite: bool,
}

impl Flow {
    /// The flow in this file.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        let (params, window, keep_going, junit, overwrite) = Default::default();
        Self { path: path.into(), params, window, keep_going, junit, overwrite }
    }

    /// Gives the text for `${name}`.
    pub fn param(mut self, name: impl Into<String>, value: impl fmt::Display) -> Self {
        self.params.insert(name.into(), value.to_string());
        self
    }

    /// The window for the steps that name none.
    pub fn window(self, name: impl Into<String>) -> Self {
        Self { window: Some(name.into()), ..self }
    }

    /// Goes on after a step fails. The run still fails in the end.
    pub fn keep_going(self) -> Self {
        Self { keep_going: true, ..self }
    }

    /// Writes a JUnit report to this file.
    pub fn junit(self, path: impl Into<PathBuf>) -> Self {
        Self { junit: Some(path.into()), ..self }
    }

    /// Lets it replace the report.
    pub fn overwrite(self) -> Self {
        Self { overwrite: true, ..self }
    }
}

impl<P: AsRef<Path>> From<P> for Flow {
    fn from(path: P) -> Self {
        Self::new(path.as_ref())
    }
}

/// A parameter's value may be a password, so it is left out.
impl fmt::Debug for Flow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Flow").field("path", &self.path).finish_non_exhaustive()
    }
}

/// A run in which every step passed. It prints as `a11y run` does.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FlowReport {
    /// One for each step, in order.
    pub steps: Vec<StepReport>,
    printed: String,
}

/// What came of one step of a flow.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StepReport {
    /// None for a step that only reads or waits.
    pub verdict: Option<Verdict>,
    /// The text that the step has read, if it has read one.
    pub text: Option<String>,
}

impl fmt::Display for FlowReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.printed)
    }
}

pub(crate) fn run(client: &Client, flow: Flow) -> Result<FlowReport> {
    let Flow { path, params, window, keep_going, junit, overwrite } = flow;
    let junit = junit.map(path_to_string).transpose()?.map(|path| OutputFile { path, overwrite });
    let source = StepSource::File(path_to_string(path)?);
    let request =
        RunRequest { source, params, window, keep_going, junit, options: CallOptions::default() };
    let reply = client.call(Request::Run(request))?;
    let printed = reply.text.clone();
    let json = reply.into_json();
    let steps = json["steps"].as_array().into_iter().flatten().map(|step| StepReport {
        verdict: Verdict::ALL.into_iter().find(|verdict| step["verdict"] == verdict.to_string()),
        text: step["text"].as_str().map(str::to_owned),
    });
    Ok(FlowReport { steps: steps.collect(), printed })
}

/// How to [save a flow](crate::Desktop::save_flow).
#[derive(Clone, Copy, Debug, Default)]
pub struct SaveOptions {
    /// Save only this many of the latest steps.
    pub last: Option<usize>,
    /// Replace the file.
    pub overwrite: bool,
}

/// A flow that was saved. It prints as `a11y save_flow` does.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SavedFlow {
    /// The parameters that stand for passwords, which a run must give.
    pub params: Vec<String>,
    /// What could not be saved, a line each.
    pub notes: Vec<String>,
    printed: String,
}

impl fmt::Display for SavedFlow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.printed)
    }
}

pub(crate) fn save(
    client: &Client,
    path: &Path,
    SaveOptions { last, overwrite }: SaveOptions,
) -> Result<SavedFlow> {
    let output = OutputFile { path: path_to_string(path)?, overwrite };
    let reply = client.call(Request::SaveFlow(SaveRequest { output, last }))?;
    let printed = reply.text.clone();
    let json = reply.into_json();
    let texts = |name: &str| {
        let items = json[name].as_array().into_iter().flatten();
        items.filter_map(|item| item.as_str().map(str::to_owned)).collect()
    };
    Ok(SavedFlow { params: texts("params"), notes: texts("notes"), printed })
}
