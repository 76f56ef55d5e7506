//! The `run` tool: many steps in one call, given inline or as a flow file.

use std::collections::BTreeMap;
use std::path::Path;

use a11y_core::{Error, Result};
use a11y_engine::{Executor, Reply, ToolId, quote_path};
use parking_lot::Mutex;

use crate::format::file::{Flow, SourceStep};
use crate::format::parameters::Parameters;
use crate::record::history::History;
use crate::record::secrets::PASSWORD;
use crate::replay::arguments::{StepDefaults, StepError};
use crate::replay::log::JunitFile;
use crate::replay::play::Player;
use crate::replay::step::Step;
use crate::request::{RunOrigin, RunRequest, StepSource};
use crate::toolbox::Toolbox;

const MAX_IMAGES: usize = 10;

/// Checks every step, and then runs them. `progress` is told of each step of a flow file as it begins.
pub fn run_steps(
    executor: &Executor,
    history: &Mutex<History>,
    toolbox: &dyn Toolbox,
    progress: &dyn Fn(String),
    request: RunRequest,
) -> Result<Reply> {
    request.options.apply(executor).execute_composite(ToolId::Run, |executor| {
        let (path, flow) = match request.source {
            StepSource::File(path) => {
                let path = executor.caller().folders().resolve(path.trim())?;
                let flow = Flow::load(&path)?;
                (Some(path), flow)
            }
            StepSource::Inline(steps) => (None, Flow::inline(steps)),
        };
        let origin = if path.is_some() { RunOrigin::File } else { RunOrigin::Inline };
        // In an inline run with no parameters, `${` is only text.
        let has_parameters = path.is_some() || !request.params.is_empty();
        let parameters = has_parameters.then(|| Parameters::new(flow.params, request.params));
        for (name, value) in parameters.iter().flat_map(Parameters::secrets) {
            history.lock().secrets.add(&value, PASSWORD);
            executor.engine().declare_secret(&value, &format!("${{{name}}}"));
        }
        let defaults = StepDefaults {
            window: request.window.map(Into::into).or(flow.window),
            timeout_ms: path.is_some().then_some(flow.timeout_ms),
            parameters: parameters.as_ref(),
        };
        let steps = check_steps(executor, toolbox, &flow.steps, &defaults, path.as_deref())?;
        let stem =
            path.as_ref().and_then(|path| path.file_stem()).map(|stem| stem.display().to_string());
        let suite = flow.name.or(stem).unwrap_or_else(|| ToolId::Run.name().to_owned());
        let junit = match &request.junit {
            Some(output) => Some(JunitFile { suite, file: executor.create_file(output)? }),
            None => None,
        };
        let player = Player {
            executor,
            history,
            progress,
            origin,
            keep_going: request.keep_going,
            junit: request.junit.as_ref(),
        };
        player.play(steps).into_reply(executor, origin, junit)
    })
}

fn check_steps(
    executor: &Executor,
    toolbox: &dyn Toolbox,
    sources: &[SourceStep],
    defaults: &StepDefaults,
    path: Option<&Path>,
) -> Result<Vec<Step>> {
    let check = |source: &SourceStep| {
        let step = Step::parse(toolbox, source, defaults)?;
        step.required_tools()
            .into_iter()
            .try_for_each(|tool| executor.require_offered(tool))
            .map_err(StepError::at(source.line))?;
        Ok(step)
    };
    let locate = |number: usize, StepError { line, error }| {
        let file =
            path.zip(line).map(|(path, line)| format!("{}, line {line}, ", quote_path(path)));
        let message = format!(
            "{}step {number}: {}; no step was run",
            file.unwrap_or_default(),
            error.message()
        );
        error.with_message(message)
    };
    let steps: Vec<_> = (1..)
        .zip(sources)
        .map(|(number, source)| check(source).map_err(|error| locate(number, error)))
        .collect::<Result<_>>()?;
    if let Some(parameters) = defaults.parameters {
        parameters.check_all_used()?;
    }
    if steps.iter().filter(|step| step.shows_picture()).count() > MAX_IMAGES {
        return Err(Error::invalid(format!(
            "a run shows at most {MAX_IMAGES} pictures: give the others a path"
        )));
    }
    Ok(steps)
}

/// Parses a flow file and checks its steps, with no desktop.
pub fn check_flow(toolbox: &dyn Toolbox, bytes: &[u8]) -> Result<()> {
    let Flow { params, window, timeout_ms, steps, .. } = Flow::parse(bytes)?;
    let parameters = Parameters::new(params, BTreeMap::new());
    let defaults =
        StepDefaults { window, timeout_ms: Some(timeout_ms), parameters: Some(&parameters) };
    steps.iter().try_for_each(|step| {
        Step::parse(toolbox, step, &defaults).map(drop).map_err(|failure| failure.error)
    })
}
