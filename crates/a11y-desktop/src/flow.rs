//! Running and saving flows.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use a11y_engine::OutputFile;
use a11y_flow::{CallOptions, Request, RowsRequest, RunRequest, SaveRequest, StepSource};

use crate::client::{Client, path_to_string};
use crate::{Error, Result, Verdict};

/// A flow file or a folder of them, and how to [run](crate::Desktop::run) it. A path converts into one.
#[derive(Clone)]
#[must_use]
pub struct Flow {
    path: PathBuf,
    params: BTreeMap<String, String>,
    window: Option<String>,
    keep_going: bool,
    junit: Option<PathBuf>,
    trace: Option<PathBuf>,
    overwrite: bool,
    /// The rows, and their results.
    each: Option<(PathBuf, PathBuf)>,
    resumes: bool,
    decisions: Vec<String>,
    shard: Option<String>,
    only_checks: bool,
}

impl Flow {
    /// The flow in this file.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        let (params, window, keep_going, junit, trace, overwrite) = Default::default();
        let (each, resumes, decisions, only_checks) = Default::default();
        Self {
            path: path.into(),
            params,
            window,
            keep_going,
            junit,
            trace,
            overwrite,
            each,
            resumes,
            decisions,
            shard: None,
            only_checks,
        }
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

    /// Goes on after a step or a row fails. The run still fails in the end.
    pub fn keep_going(self) -> Self {
        Self { keep_going: true, ..self }
    }

    /// Writes a JUnit report to this file.
    pub fn junit(self, path: impl Into<PathBuf>) -> Self {
        Self { junit: Some(path.into()), ..self }
    }

    /// Writes an HTML page of each step to this file.
    pub fn trace(self, path: impl Into<PathBuf>) -> Self {
        Self { trace: Some(path.into()), ..self }
    }

    /// Runs it once for each row of the CSV file `rows`, and writes each row's result to the CSV file `out`.
    pub fn each(self, rows: impl Into<PathBuf>, out: impl Into<PathBuf>) -> Self {
        Self { each: Some((rows.into(), out.into())), ..self }
    }

    /// Goes on from the results of an earlier run, without the rows that are done or in doubt.
    pub fn resume(self) -> Self {
        Self { resumes: true, ..self }
    }

    /// Resumes, and settles a row that is in doubt. Rows count from 1.
    pub fn decide(mut self, row: usize, decision: Decision) -> Self {
        self.decisions
            .push(format!("{row}={}", if decision == Decision::Done { "done" } else { "retry" }));
        self.resume()
    }

    /// Runs only one of `count` equal parts of the rows, or of the flows in a folder. Parts count from 1.
    pub fn shard(self, number: usize, count: usize) -> Self {
        Self { shard: Some(format!("{number}/{count}")), ..self }
    }

    /// Only checks the files, and runs nothing.
    pub fn check_only(self) -> Self {
        Self { only_checks: true, ..self }
    }

    /// Lets it replace the reports.
    pub fn overwrite(self) -> Self {
        Self { overwrite: true, ..self }
    }
}

/// What a person has found in the app of a row that is in doubt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    /// It is there.
    Done,
    /// It is not, so it is to be entered.
    Retry,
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
    /// One for each step of a single run of one flow, in order.
    pub steps: Vec<StepReport>,
    /// What those steps have kept with `into`.
    pub values: BTreeMap<String, String>,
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
    let Flow {
        path,
        params,
        window,
        keep_going,
        junit,
        trace,
        overwrite,
        each,
        resumes,
        decisions,
        shard,
        only_checks,
    } = flow;
    let output = |path: PathBuf| path_to_string(path).map(|path| OutputFile { path, overwrite });
    let rows = match each {
        Some((input, out)) => Some(RowsRequest {
            input: path_to_string(input)?,
            results: Some(output(out)?),
            resumes,
            decisions,
        }),
        None if resumes => return Err(Error::invalid("resume needs each")),
        None => None,
    };
    let reply = client.call(Request::Run(Box::new(RunRequest {
        source: StepSource::File(path_to_string(path)?),
        params,
        window,
        keep_going,
        junit: junit.map(output).transpose()?,
        trace: trace.map(output).transpose()?,
        rows,
        shard: shard.map(|shard| shard.parse()).transpose()?,
        only_checks,
        options: CallOptions::default(),
    })))?;
    let printed = reply.text.clone();
    let json = reply.into_json();
    let steps = json["steps"].as_array().into_iter().flatten().map(|step| StepReport {
        verdict: Verdict::ALL.into_iter().find(|verdict| step["verdict"] == verdict.to_string()),
        text: step["text"].as_str().map(str::to_owned),
    });
    let values = json["values"].as_object().into_iter().flatten();
    let values = values.filter_map(|(name, text)| Some((name.clone(), text.as_str()?.to_owned())));
    Ok(FlowReport { steps: steps.collect(), values: values.collect(), printed })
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
