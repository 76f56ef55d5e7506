//! One step of a run: a request, and the checks that only steps have.

use std::time::Duration;

use a11y_core::outline::Pattern;
use a11y_core::selector::Selector;
use a11y_core::text::one_line;
use a11y_core::{Error, Result};
use a11y_engine::{
    ActionCommand, AssertCommand, Command, Executor, Reply, Requirement, StepChecks, TargetSpec,
    ToolId, Verdict,
};
use parking_lot::Mutex;
use serde_json::Value;

use crate::format::file::SourceStep;
use crate::key;
use crate::record::execute::execute_call;
use crate::record::history::History;
use crate::record::save::save_flow;
use crate::replay::arguments::{ASSERT, ArgumentChecker, OUTLINE, StepDefaults, StepError};
use crate::replay::info::StepInfo;
use crate::request::{Arguments, Request, text_of};
use crate::toolbox::Toolbox;

pub(crate) struct Step {
    pub(crate) info: StepInfo,
    request: Request,
    extras: StepExtras,
}

/// What a step does before and after its command.
#[derive(Default)]
struct StepExtras {
    /// It must match before the command, and not after it.
    expect_gone: Option<Selector>,
    /// The command's target is the line of pixels that reads this.
    ocr_text: Option<String>,
    /// The window in which to look for those.
    target: TargetSpec,
    timeout: Option<Duration>,
}

fn command_of(request: &Request) -> Option<&Command> {
    match request {
        Request::Command(call) => Some(&call.command),
        Request::SaveFlow(_) | Request::Run(_) => None,
    }
}

fn nested_run() -> Error {
    Error::invalid("a step cannot be a run")
}

impl Step {
    pub(crate) fn parse(
        toolbox: &dyn Toolbox,
        source: &SourceStep,
        defaults: &StepDefaults,
    ) -> Result<Self, StepError> {
        if let Some(reason) = text_of(&source.arguments, key::UNSAVED) {
            let error = Error::invalid(format!("it could not be saved, as {}", one_line(reason)))
                .with_hint("give it a target and remove `unsaved`, or remove the step");
            return Err(StepError { line: source.line_of(key::UNSAVED), error });
        }
        let tool = match text_of(&source.arguments, key::TOOL) {
            None => Err(Error::invalid("it needs a tool")),
            Some(ASSERT) => Ok(None),
            Some(name) => toolbox.tool_named(name).and_then(|tool| {
                if tool == ToolId::Run { Err(nested_run()) } else { Ok(Some(tool)) }
            }),
        };
        let tool = tool.map_err(StepError::at(source.line_of(key::TOOL)))?;
        let checker = ArgumentChecker { toolbox, defaults, source, tool };
        let arguments = checker.arguments()?;
        let (request, extras) = match tool {
            Some(tool) => parse_tool_step(&checker, tool, arguments.clone())
                .map_err(StepError::at(source.line))?,
            None => (
                Command::Assert(parse_assertion(&checker, &arguments)?).into(),
                StepExtras::default(),
            ),
        };
        let command = command_of(&request);
        // A write with no text would read instead, and a later step would paste whatever was there.
        if matches!(command, Some(Command::ReadClipboard(_)))
            && source.is_in_file()
            && source.arguments.get("text").is_some_and(Value::is_null)
        {
            return Err(StepError {
                line: source.line_of("text"),
                error: Error::invalid("text is empty"),
            });
        }
        Ok(Self { info: StepInfo::new(source, tool, command, &arguments), request, extras })
    }

    /// The tools whose work it does.
    pub(crate) fn required_tools(&self) -> Vec<ToolId> {
        let mut tools = match &self.request {
            Request::Command(call) => [
                call.command.required_tools(),
                Vec::from_iter(call.options.screenshot.then_some(ToolId::Screenshot)),
            ]
            .concat(),
            Request::SaveFlow(_) => vec![ToolId::SaveFlow],
            Request::Run(_) => vec![ToolId::Run],
        };
        tools.extend(self.extras.ocr_text.as_ref().map(|_| ToolId::Ocr));
        tools
    }

    /// Whether its reply has a picture in it.
    pub(crate) fn shows_picture(&self) -> bool {
        let Request::Command(call) = &self.request else { return false };
        call.options.screenshot
            || matches!(&call.command, Command::Screenshot(screenshot) if screenshot.output.is_none())
    }

    pub(crate) fn run(self, executor: &Executor, history: &Mutex<History>) -> Result<Reply> {
        let mut call = match self.request {
            Request::Command(call) => *call,
            Request::SaveFlow(request) => return save_flow(executor, history, &request),
            Request::Run(_) => return Err(nested_run()),
        };
        let StepExtras { expect_gone, ocr_text, target, timeout } = self.extras;
        let seen = match &expect_gone {
            Some(selector) => Some((
                selector,
                StepChecks::new(executor).wait_until_present(&target, selector, timeout)?,
            )),
            None => None,
        };
        if let (Some(text), Command::Action(action)) = (ocr_text, &mut call.command) {
            action.target.element = Some(StepChecks::new(executor).wait_for_pixel_text(
                target.window,
                &text,
                timeout,
            )?);
        }
        let reply = execute_call(executor, history, call)?;
        if let Some((selector, seen)) =
            seen.filter(|_| !matches!(reply.verdict, Some((Verdict::DryRun, _))))
        {
            StepChecks::new(executor)
                .wait_until_gone(selector, &seen, timeout)
                .map_err(Error::after_sending)?;
        }
        Ok(reply)
    }
}

fn timeout_of(arguments: &Arguments) -> Option<Duration> {
    arguments.get("timeout_ms")?.as_u64().map(Duration::from_millis)
}

fn target_of(arguments: &Arguments) -> Result<TargetSpec> {
    TargetSpec::parse(text_of(arguments, "target"), text_of(arguments, "window"))
}

fn parse_tool_step(
    checker: &ArgumentChecker,
    tool: ToolId,
    mut arguments: Arguments,
) -> Result<(Request, StepExtras)> {
    let mut take =
        |name| arguments.shift_remove(name).filter(|value| value != "" && value != false);
    let [expect_gone, ocr_text, expect_change, _] =
        [key::EXPECT_GONE, key::OCR_TEXT, key::EXPECT_CHANGE, key::MAY_EXIT].map(&mut take);
    let extras = StepExtras {
        expect_gone: expect_gone.as_ref().and_then(Value::as_str).map(str::parse).transpose()?,
        ocr_text: ocr_text.as_ref().and_then(Value::as_str).map(str::to_owned),
        target: target_of(&arguments)?,
        timeout: timeout_of(&arguments),
    };
    // The run lists the changes once, at its end.
    if checker.takes("quiet") {
        arguments.insert("quiet".into(), true.into());
    }
    // Any ref will do to check the other arguments. The real one is found when the step runs.
    if extras.ocr_text.is_some() && arguments.insert("target".into(), "e1".into()).is_some() {
        return Err(Error::invalid(format!("give either target or {}", key::OCR_TEXT)));
    }
    let mut request = checker.toolbox.parse(tool, arguments)?;
    if let Request::Command(call) = &mut request
        && let Command::Action(ActionCommand { kind, options, .. }) = &mut call.command
    {
        if kind.is_quit() && extras.expect_gone.is_some() {
            let message =
                format!("quit waits for the app's end, so it takes no {}", key::EXPECT_GONE);
            return Err(Error::invalid(message));
        }
        // An `expect` that matched already would let a dead button pass, or an error dialog.
        options.requirement = if options.expect.is_some()
            && (checker.source.is_in_file() || expect_change.is_some())
        {
            Requirement::FreshMatch
        } else if expect_change.is_some() && extras.expect_gone.is_none() {
            Requirement::Change
        } else {
            Requirement::Nothing
        };
    }
    Ok((request, extras))
}

fn parse_assertion(
    checker: &ArgumentChecker,
    arguments: &Arguments,
) -> Result<AssertCommand, StepError> {
    let at_step = StepError::at(checker.source.line);
    let outline = text_of(arguments, OUTLINE).ok_or_else(|| {
        at_step(Error::invalid("assert needs outline: lines as tree prints them"))
    })?;
    let fill = |text: &str| {
        checker
            .defaults
            .parameters
            .map_or_else(|| Ok(text.to_owned()), |parameters| parameters.in_text(text))
    };
    let pattern = Pattern::parse(outline, &fill).map_err(|(number, error)| {
        // A block starts on the line after its key.
        let offset = if outline.contains('\n') { number } else { 0 };
        let message = format!("line {number} of the outline: {}", error.message());
        StepError {
            line: checker.source.line_of(OUTLINE).map(|line| line + offset),
            error: error.with_message(message),
        }
    })?;
    Ok(AssertCommand {
        target: target_of(arguments).map_err(at_step)?,
        pattern,
        timeout: timeout_of(arguments),
    })
}
