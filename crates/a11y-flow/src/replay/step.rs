//! One step of a run: a request, and the checks that only steps have.

use std::cell::Cell;
use std::time::Duration;

use a11y_core::outline::Pattern;
use a11y_core::selector::Selector;
use a11y_core::text::{one_line, quote_short};
use a11y_core::{Code, Error, Result};
use a11y_engine::{
    ActionCommand, ActionKind, ActionOptions, AssertCommand, ClipboardReport, Command,
    ContentCommand, Executor, Output, Reply, Requirement, StepChecks, TargetSpec, ToolId, Verdict,
};
use parking_lot::Mutex;
use serde_json::Value;

use crate::format::bindings::Bindings;
use crate::format::parameters::is_name;
use crate::format::script::ScriptStep;
use crate::key;
use crate::record::execute::execute_and_record;
use crate::record::history::History;
use crate::record::save::save_flow;
use crate::replay::arguments::{ArgumentChecker, StepError};
use crate::replay::forms::StepForm;
use crate::replay::info::StepInfo;
use crate::request::{Arguments, CommandCall, Request, SaveRequest, text_of};
use crate::toolbox::{Syntax, Toolbox};

pub(crate) struct Step {
    pub(crate) info: StepInfo,
    work: Work,
    extras: StepExtras,
}

enum Work {
    Command(Box<CommandCall>),
    SaveFlow(SaveRequest),
    Pause(Duration),
    /// The steps of the flow that it runs follow it.
    Run,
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

/// A step that has worked.
pub(crate) struct StepOutcome {
    pub(crate) reply: Reply,
    /// What it has read, if it has `into`.
    pub(crate) text: Option<String>,
    /// It has set a form's field, which still holds the value, so repeating it changes nothing.
    pub(crate) has_filled_field: bool,
}

impl From<Reply> for StepOutcome {
    fn from(reply: Reply) -> Self {
        Self { reply, text: None, has_filled_field: false }
    }
}

impl Step {
    /// `bytes` counts the text that parameters put in.
    pub(crate) fn parse(
        toolbox: &dyn Toolbox,
        bindings: &Bindings,
        step: &ScriptStep,
        bytes: &Cell<usize>,
    ) -> Result<Self, StepError> {
        let source = &step.source;
        if let Some(reason) = text_of(&source.arguments, key::UNSAVED) {
            let error = Error::invalid(format!("it could not be saved, as {}", one_line(reason)))
                .with_hint("give it a target and remove `unsaved`, or remove the step");
            return Err(StepError { line: source.line_of(key::UNSAVED), error });
        }
        let form = text_of(&source.arguments, key::TOOL)
            .ok_or_else(|| Error::invalid("it needs a tool"))
            .and_then(|name| StepForm::named(toolbox, name))
            .map_err(StepError::at(source.line_of(key::TOOL)))?;
        let checker =
            ArgumentChecker { toolbox, bindings, step, form, keys: form.keys(toolbox), bytes };
        let (arguments, at_step) = (checker.arguments()?, StepError::at(source.line));
        let (mut work, extras) = match form {
            StepForm::Tool(tool) => {
                parse_tool_step(&checker, tool, arguments.clone()).map_err(&at_step)?
            }
            StepForm::Assert => {
                let assertion = Command::Assert(parse_assertion(&checker, &arguments)?);
                (work_of(assertion.into()).map_err(&at_step)?, StepExtras::default())
            }
            StepForm::Pause => {
                let time = duration_of(&arguments, key::MS)
                    .ok_or_else(|| at_step(Error::invalid("ms is empty")))?;
                (Work::Pause(time), StepExtras::default())
            }
            StepForm::Run => (Work::Run, StepExtras::default()),
        };
        if let (Some(name), Work::Command(call)) = (step.kept_name(), &mut work) {
            keep_text(name, &mut call.command).map_err(StepError::at(source.line_of(key::INTO)))?;
        }
        let command = match &work {
            Work::Command(call) => Some(&call.command),
            _ => None,
        };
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
        let info = StepInfo::new(&checker, command, &arguments).map_err(at_step)?;
        Ok(Self { info, work, extras })
    }

    /// The tools whose work it does.
    pub(crate) fn required_tools(&self) -> Vec<ToolId> {
        let mut tools = match &self.work {
            Work::Command(call) => [
                call.command.required_tools(),
                Vec::from_iter(call.options.screenshot.then_some(ToolId::Screenshot)),
            ]
            .concat(),
            Work::SaveFlow(_) => vec![ToolId::SaveFlow],
            Work::Pause(_) | Work::Run => Vec::new(),
        };
        tools.extend(self.extras.ocr_text.as_ref().map(|_| ToolId::Ocr));
        tools.extend(self.info.condition.as_ref().map(|_| ToolId::Find));
        tools
    }

    /// Whether its reply has a picture in it.
    pub(crate) fn shows_picture(&self) -> bool {
        let Work::Command(call) = &self.work else { return false };
        call.options.screenshot
            || matches!(&call.command, Command::Screenshot(screenshot) if screenshot.output.is_none())
    }

    /// None unless it is an action on a window or an element.
    pub(crate) fn action_options(&mut self) -> Option<&mut ActionOptions> {
        match &mut self.work {
            Work::Command(call) => match &mut call.command {
                Command::Action(action) => Some(&mut action.options),
                _ => None,
            },
            _ => None,
        }
    }

    pub(crate) fn run(self, executor: &Executor, history: &Mutex<History>) -> Result<StepOutcome> {
        let checks = || StepChecks::new(executor);
        let mut call = match self.work {
            Work::Command(call) => *call,
            Work::SaveFlow(request) => {
                return save_flow(executor, history, &request).map(Into::into);
            }
            Work::Pause(time) => {
                checks().pause(time)?;
                return Ok(
                    Reply::new(Remark::new(format!("paused for {} ms", time.as_millis()))).into()
                );
            }
            Work::Run => return Ok(Reply::new(Remark::new(self.info.label)).into()),
        };
        let StepExtras { expect_gone, ocr_text, target, timeout } = self.extras;
        let seen = match &expect_gone {
            Some(selector) => {
                Some((selector, checks().wait_until_present(&target, selector, timeout)?))
            }
            None => None,
        };
        if let (Some(text), Command::Action(action)) = (ocr_text, &mut call.command) {
            action.target.element =
                Some(checks().wait_for_pixel_text(target.window, &text, timeout)?);
        }
        let is_set = matches!(
            &call.command,
            Command::Action(ActionCommand { kind: ActionKind::Set { .. }, .. })
        );
        let report = execute_and_record(executor, history, call);
        let (text, has_filled_field) = match &report.result {
            Ok(output) if self.info.kept_name.is_some() => (Some(text_in(output)?), false),
            Ok(output) => (None, is_set && is_verified_field(output)),
            Err(_) => (None, false),
        };
        let mut reply = Reply::of_report(report)?;
        if let Some((name, text)) = self.info.kept_name.zip(text.as_ref()) {
            reply.text = format!("{name} = {}", a11y_core::text::quote(text));
        }
        if let Some((selector, seen)) =
            seen.filter(|_| !matches!(reply.verdict, Some((Verdict::DryRun, _))))
        {
            checks().wait_until_gone(selector, &seen, timeout).map_err(Error::after_sending)?;
        }
        Ok(StepOutcome { reply, text, has_filled_field })
    }
}

/// The reply of a step that is no command.
#[derive(serde::Serialize)]
pub(crate) struct Remark {
    summary: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    skipped: bool,
}

impl Remark {
    fn new(summary: String) -> Self {
        Self { summary, skipped: false }
    }

    pub(crate) fn skipped(why: &str) -> Self {
        Self { summary: format!("skipped: {why}"), skipped: true }
    }
}

impl std::fmt::Display for Remark {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.summary)
    }
}

/// Writing a cell may add a row to its table, so a cell is no field.
fn is_verified_field(output: &Output) -> bool {
    let Output::Action(action) = output else { return false };
    action.verdict == Verdict::Verified
        && action.element.as_ref().is_some_and(|element| element.role().is_control())
}

fn text_in(output: &Output) -> Result<String> {
    match output {
        Output::Text(text) => Ok(text.clone()),
        Output::Clipboard(ClipboardReport::Text { text, length, was_masked: false, .. })
            if text.chars().count() == *length =>
        {
            Ok(text.clone())
        }
        _ => Err(Error::new(Code::NotFound, "the clipboard has no text that can be read whole")),
    }
}

/// Turns a read into one of the whole text.
fn keep_text(name: &str, command: &mut Command) -> Result<()> {
    if !is_name(name) {
        return Err(Error::invalid(format!(
            "into is {}, which is no name for a parameter",
            quote_short(name)
        ))
        .with_hint("use letters, digits and _, as in `into: receipt`"));
    }
    match command {
        Command::ReadClipboard(_) => {}
        Command::Read(read) if read.search.is_none() && !read.format => {
            let range = read.range.as_deref().filter(|range| !range.trim().is_empty());
            let range = range.map(str::parse).transpose()?;
            *command = Command::Text(ContentCommand {
                target: read.target.clone(),
                range,
                timeout: read.timeout,
            });
        }
        _ => {
            return Err(Error::invalid(
                "into keeps a whole text, so it cannot be used with search, format, path or text",
            ));
        }
    }
    Ok(())
}

fn work_of(request: Request) -> Result<Work> {
    match request {
        Request::Command(call) => Ok(Work::Command(call)),
        Request::SaveFlow(request) => Ok(Work::SaveFlow(request)),
        Request::Run(_) | Request::Trace(_) => Err(Error::invalid("this cannot be a step")),
    }
}

fn duration_of(arguments: &Arguments, name: &str) -> Option<Duration> {
    arguments.get(name)?.as_u64().map(Duration::from_millis)
}

fn target_of(arguments: &Arguments) -> Result<TargetSpec> {
    TargetSpec::parse(text_of(arguments, "target"), text_of(arguments, "window"))
}

fn parse_tool_step(
    checker: &ArgumentChecker,
    tool: ToolId,
    mut arguments: Arguments,
) -> Result<(Work, StepExtras)> {
    let given = |name| arguments.get(name).filter(|value| *value != "" && *value != false).cloned();
    let [expect_gone, ocr_text, expect_change] =
        [key::EXPECT_GONE, key::OCR_TEXT, key::EXPECT_CHANGE].map(given);
    arguments.retain(|name, _| checker.keys.iter().all(|key| key.name != name));
    let extras = StepExtras {
        expect_gone: expect_gone.as_ref().and_then(Value::as_str).map(str::parse).transpose()?,
        ocr_text: ocr_text.as_ref().and_then(Value::as_str).map(str::to_owned),
        target: target_of(&arguments)?,
        timeout: duration_of(&arguments, "timeout_ms"),
    };
    // The run lists the changes once, at its end.
    if checker.takes("quiet") {
        arguments.insert("quiet".into(), true.into());
    }
    // Any ref will do to check the other arguments. The real one is found when the step runs.
    if extras.ocr_text.is_some() && arguments.insert("target".into(), "e1".into()).is_some() {
        return Err(Error::invalid(format!("give either target or {}", key::OCR_TEXT)));
    }
    let mut work = work_of(checker.toolbox.parse(tool, arguments)?)?;
    let flow_timeout =
        checker.bindings.script.units[checker.step.unit].timeout_ms.map(Duration::from_millis);
    let Work::Command(call) = &mut work else { return Ok((work, extras)) };
    match &mut call.command {
        Command::Read(read) => read.timeout = flow_timeout,
        Command::Export(content, _) => content.timeout = flow_timeout,
        Command::Action(ActionCommand { kind, options, .. }) => {
            if kind.is_quit() && extras.expect_gone.is_some() {
                let message =
                    format!("quit waits for the app's end, so it takes no {}", key::EXPECT_GONE);
                return Err(Error::invalid(message));
            }
            // An `expect` that matched already would let a dead button pass, or an error dialog.
            options.requirement = if options.expect.is_some()
                && (checker.step.source.is_in_file() || expect_change.is_some())
            {
                Requirement::FreshMatch
            } else if expect_change.is_some() && extras.expect_gone.is_none() {
                Requirement::Change
            } else {
                Requirement::Nothing
            };
        }
        _ => {}
    }
    Ok((work, extras))
}

fn parse_assertion(
    checker: &ArgumentChecker,
    arguments: &Arguments,
) -> Result<AssertCommand, StepError> {
    let source = &checker.step.source;
    let outline = text_of(arguments, key::OUTLINE).unwrap_or_default();
    let fill = |text: &str| {
        let filled = checker.fill(checker.step.unit, Syntax::Text, text.into())?;
        Ok(filled.as_str().unwrap_or_default().to_owned())
    };
    let pattern = Pattern::parse(outline, &fill).map_err(|(number, error)| {
        // A block starts on the line after its key.
        let offset = if outline.contains('\n') { number } else { 0 };
        let message = format!("line {number} of the outline: {}", error.message());
        StepError {
            line: source.line_of(key::OUTLINE).map(|line| line + offset),
            error: error.with_message(message),
        }
    })?;
    Ok(AssertCommand {
        target: target_of(arguments).map_err(StepError::at(source.line))?,
        pattern,
        timeout: duration_of(arguments, "timeout_ms"),
    })
}
