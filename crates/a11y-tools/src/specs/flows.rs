//! The tools that run and save flows.

use std::collections::BTreeMap;

use a11y_core::{Error, Result};
use a11y_engine::OutputFile;
use a11y_flow::{Arguments, CallOptions, MAX_STEPS, Request, RunRequest, SaveRequest, StepSource};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::spec::{Impact, Spec};
use crate::specs::shared::nonblank;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Run {
    /// A flow file, in place of steps
    path: Option<String>,
    /// Each is a tool's arguments plus tool: {"tool":"set","target":"e3","value":"Ada"}
    #[serde(default)]
    steps: Vec<Arguments>,
    /// The text for each ${name}
    #[serde(default)]
    params: BTreeMap<String, String>,
    /// For the steps that name no window
    window: Option<String>,
    /// Go on after a step fails
    #[serde(default)]
    keep_going: bool,
    /// Write a JUnit report to this file
    junit: Option<String>,
    /// Replace the report
    #[serde(default)]
    overwrite: bool,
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
        Ok(Request::Run(RunRequest {
            source,
            params: self.params,
            window: nonblank(self.window),
            keep_going: self.keep_going,
            junit: nonblank(self.junit).map(|path| OutputFile { path, overwrite: self.overwrite }),
            options: CallOptions::default(),
        }))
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
