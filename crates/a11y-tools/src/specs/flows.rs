//! The tools that run and save flows.

use std::collections::BTreeMap;

use a11y_core::{Error, Result};
use a11y_engine::OutputFile;
use a11y_flow::{
    Arguments, CallOptions, MAX_STEPS, Request, RowsRequest, RunRequest, SaveRequest, StepSource,
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::spec::{Impact, Spec};
use crate::specs::shared::nonblank;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Run {
    /// A flow file or a folder of them, in place of steps
    path: Option<String>,
    /// Each is a tool's arguments plus tool: {"tool":"set","target":"e3","value":"Ada"}
    #[serde(default)]
    steps: Vec<Arguments>,
    /// The text for each ${name}
    #[serde(default)]
    params: BTreeMap<String, String>,
    /// For the steps that name no window
    window: Option<String>,
    /// Go on after a step or a row fails
    #[serde(default)]
    keep_going: bool,
    /// Write a JUnit report to this file
    junit: Option<String>,
    /// Write an HTML page of each step to this file
    trace: Option<String>,
    /// Replace the reports
    #[serde(default)]
    overwrite: bool,
    /// Run it once for each row of this CSV file, whose columns are its params
    each: Option<String>,
    /// The CSV file for each row's result
    out: Option<String>,
    /// Go on from out, without the rows that are done or in doubt
    #[serde(default)]
    resume: bool,
    /// A person's word on rows in doubt: 17=done, 18=retry
    #[serde(default)]
    decide: Vec<String>,
    /// K/N: only that part of the rows or flows
    shard: Option<String>,
    /// Only check the files
    #[serde(default)]
    check: bool,
}

impl Spec for Run {
    const ABOUT: &str = "Do many steps in one call, such as filling in a form. It stops at the first \
        failure. The reply has a line for each step, then the changes.";
    const POSITIONAL: &[&str] = &["path"];

    fn into_request(self) -> Result<Request> {
        let source = match (nonblank(self.path), self.steps.len()) {
            (Some(path), 0) => StepSource::File(path),
            (None, 1..=MAX_STEPS) => StepSource::Inline(self.steps),
            (Some(_), _) => return Err(Error::invalid("give either path or steps")),
            (None, _) => {
                return Err(Error::invalid(format!("give path, or from 1 to {MAX_STEPS} steps")));
            }
        };
        let files =
            [&self.each, &self.out, &self.junit, &self.trace].map(|it| nonblank(it.clone()));
        if (1..files.len()).any(|at| files[at].is_some() && files[..at].contains(&files[at])) {
            return Err(Error::invalid("each, out, junit and trace must be different files"));
        }
        let output =
            |path| nonblank(path).map(|path| OutputFile { path, overwrite: self.overwrite });
        let rows = match (nonblank(self.each), output(self.out)) {
            (Some(_), _) if matches!(source, StepSource::Inline(_)) => {
                return Err(Error::invalid(
                    "each needs a flow file, so that a later run can resume",
                ));
            }
            _ if !self.decide.is_empty() && !self.resume => {
                return Err(Error::invalid("decide needs resume"));
            }
            (Some(input), results) => {
                Some(RowsRequest { input, results, resumes: self.resume, decisions: self.decide })
            }
            (None, None) if !self.resume => None,
            (None, _) => return Err(Error::invalid("out and resume need each")),
        };
        Ok(Request::Run(Box::new(RunRequest {
            source,
            params: self.params,
            window: nonblank(self.window),
            keep_going: self.keep_going,
            junit: output(self.junit),
            trace: output(self.trace),
            rows,
            shard: nonblank(self.shard).map(|shard| shard.parse()).transpose()?,
            only_checks: self.check,
            options: CallOptions::default(),
        })))
    }
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct SaveFlow {
    /// A .yaml file
    path: String,
    /// Only this many of the latest steps
    last: Option<usize>,
    /// Replace the file
    #[serde(default)]
    overwrite: bool,
}

impl Spec for SaveFlow {
    const IMPACT: Option<Impact> = Some(Impact::Replaces);
    const ABOUT: &str = "Save your actions so far as a flow, which run replays after a restart.";
    const POSITIONAL: &[&str] = &["path"];
    const TAKES_CALL_OPTIONS: bool = false;

    fn into_request(self) -> Result<Request> {
        if self.last == Some(0) {
            return Err(Error::invalid("last must be 1 or more"));
        }
        let output = OutputFile { path: self.path, overwrite: self.overwrite };
        Ok(Request::SaveFlow(SaveRequest { output, last: self.last }))
    }
}
