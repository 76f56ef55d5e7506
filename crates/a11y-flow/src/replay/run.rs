//! `run`: many steps in one call, given inline or as a flow file.

mod aftermath;
mod evidence;
mod junit;
mod limit;
mod play;
mod step;

use std::collections::BTreeMap;

use a11y_core::{Error, Result};
use a11y_engine::{OutputFile, shown};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::actions::given;
use crate::flow::{Flow, MAX_STEPS, Parameters, Written};
use crate::{Arguments, Context, Job, Reply, Spec};
use play::Plan;
use step::{Defaults, Step};

const MAX_IMAGES: usize = 10;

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
    const NAME: &str = "run";
    const ABOUT: &str = "Do many steps in one call, such as filling in a form. It stops at the first \
        failure. The reply has a line for each step, then the changes.";
    const POSITIONAL: &[&str] = &["path"];
    const MUTATES: bool = true;
    const IS_STEP: bool = false;

    fn prepare(mut self) -> Result<Job> {
        self.path = given(self.path);
        match (&self.path, self.steps.len()) {
            (Some(_), 0) | (None, 1..=MAX_STEPS) => Ok(Box::new(|context| self.run(context))),
            (Some(_), _) => Err(Error::invalid("give either path or steps")),
            (None, _) => Err(Error::invalid(format!("give path, or from 1 to {MAX_STEPS} steps"))),
        }
    }
}

impl Run {
    /// Every step is checked before the first is run.
    fn run(self, context: &Context) -> Result<Reply> {
        let folders = context.folders();
        let path = self.path.map(|path| folders.checked(path.trim())).transpose()?;
        let inline = |arguments| Written { arguments, ..Written::default() };
        let flow = match &path {
            Some(path) => Flow::load(path)?,
            None => Flow { steps: self.steps.into_iter().map(inline).collect(), ..Flow::default() },
        };
        // Without them, an inline `${` is only text.
        let has_parameters = path.is_some() || !self.params.is_empty();
        let parameters = has_parameters.then(|| Parameters::new(flow.params, self.params));
        let secrets = parameters.as_ref().map(Parameters::secrets).unwrap_or_default();
        for (name, value) in &secrets {
            context.history.lock().secrets.note(value, "password");
            context.declare_secret(value, &format!("${{{name}}}"));
        }
        let defaults = Defaults {
            window: given(self.window).map(Into::into).or(flow.window),
            timeout_ms: path.is_some().then_some(flow.timeout_ms),
            parameters: parameters.as_ref(),
        };
        let prepare = |(number, step)| {
            let offered = |step: Step| {
                let hidden = step
                    .needs
                    .iter()
                    .try_for_each(|name| crate::require_offered(name, context.settings()));
                hidden.map_err(|error| (step.about.line, error)).map(|()| step)
            };
            Step::new(step, &defaults).and_then(offered).map_err(|(line, error)| {
                let file = path
                    .as_ref()
                    .zip(line)
                    .map(|(path, line)| format!("{}, line {line}, ", shown(path)));
                let message = format!(
                    "{}step {number}: {}; no step was run",
                    file.unwrap_or_default(),
                    error.message()
                );
                error.with_message(message)
            })
        };
        let steps = (1..).zip(flow.steps).map(prepare).collect::<Result<Vec<_>>>()?;
        parameters.as_ref().map(Parameters::check_all_used).transpose()?;
        if steps.iter().filter(|step| step.shows_picture).count() > MAX_IMAGES {
            return Err(Error::invalid(format!(
                "a run shows at most {MAX_IMAGES} pictures: give the others a path"
            )));
        }
        let junit = given(self.junit).map(|path| OutputFile { path, overwrite: self.overwrite });
        let report = junit.as_ref().map(|output| output.begin(context)).transpose()?;
        let stem =
            path.as_ref().and_then(|path| path.file_stem()).map(|stem| stem.display().to_string());
        let name = flow.name.or(stem).unwrap_or_else(|| Self::NAME.to_owned());
        Plan {
            name,
            is_flow: path.is_some(),
            keep_going: self.keep_going,
            junit: junit.zip(report),
        }
        .play(context, steps)
    }
}

/// All that is done to a flow file before its first step, for the fuzzer.
pub fn check_flow(bytes: &[u8]) -> Result<()> {
    let Flow { params, window, timeout_ms, steps, .. } = Flow::parse(bytes)?;
    let parameters = Parameters::new(params, BTreeMap::new());
    let defaults = Defaults { window, timeout_ms: Some(timeout_ms), parameters: Some(&parameters) };
    steps
        .into_iter()
        .try_for_each(|step| Step::new(step, &defaults).map(drop).map_err(|(_, error)| error))
}
