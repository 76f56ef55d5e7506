//! A caller of tools.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use a11y_core::{Code, Error, Result};
use a11y_engine::{Caller, Command, Executor, OutputFile, Reply, Report, TargetSpec, ToolId};
use a11y_flow::{
    Arguments, CallOptions, CommandCall, Heading, History, Request, RunContext, Trace,
    TracedResult, execute_and_record, execute_call, run_steps, save_flow, traced,
};
use parking_lot::Mutex;

use crate::table::{AllTools, Tool, program_calls};
use crate::unparse::arguments_of;

/// A caller with its history. Its clones share both.
#[derive(Clone, Default)]
pub struct Session {
    pub caller: Caller,
    history: Arc<Mutex<History>>,
    /// It gets every call.
    trace: Arc<Mutex<Option<Arc<Trace>>>>,
    /// What a trace that several callers share lists this one's calls under.
    trace_section: String,
}

impl Session {
    pub fn new(caller: Caller) -> Self {
        Self { caller, ..Self::default() }
    }

    #[must_use]
    pub fn traced_in(self, trace: Option<Arc<Trace>>, section: &str) -> Self {
        Self { trace: Arc::new(Mutex::new(trace)), trace_section: section.to_owned(), ..self }
    }

    pub fn has_history(&self) -> bool {
        !self.history.lock().is_empty()
    }

    /// Runs one tool, and masks the secrets in its reply. A panic fails this call alone.
    ///
    /// `executor` must be for this session's caller. `progress` is told of each step of a flow as it begins.
    pub fn call_tool(
        &self,
        executor: &Executor,
        progress: &dyn Fn(String),
        name: &str,
        arguments: Arguments,
    ) -> Result<Reply> {
        self.call(executor, progress, || Tool::named(name)?.parse(arguments))
    }

    /// Like [`Self::call_tool`], for any of the [calls that a program has](program_calls).
    pub fn call_from_program(
        &self,
        executor: &Executor,
        name: &str,
        arguments: Arguments,
    ) -> Result<Reply> {
        // Only a model sends an empty text and means to read.
        let clears_clipboard = name == ToolId::Clipboard.name()
            && arguments.get("text").is_some_and(|text| text == "");
        let parse = || match clears_clipboard {
            true => Ok(Command::WriteClipboard(String::new()).into()),
            false => Tool::named_among(name, program_calls())?.parse_as_meant(arguments),
        };
        self.call(executor, &drop, parse).map_err(Error::for_programs)
    }

    /// Runs a program's command, and adds it to the history.
    pub fn execute(&self, executor: &Executor, command: Command) -> Report {
        let call = CommandCall {
            arguments: arguments_of(&command),
            command,
            options: CallOptions::default(),
        };
        let (trace, heading) = (self.trace.lock().clone(), self.heading(&call.command));
        let describe = |report: &Report| {
            let reply = report.result.clone().map(Reply::from).map_err(Error::for_programs);
            TracedResult::of_reply(reply.as_ref())
        };
        traced(
            executor,
            trace.as_deref().as_slice(),
            heading,
            |executor| execute_and_record(executor, &self.history, call),
            describe,
        )
    }

    fn heading(&self, command: &Command) -> Heading<'_> {
        let (tool, target) = (command.tool().map_or("", ToolId::name), command.target());
        let label = match target.map(|target| (&target.element, &target.window)) {
            Some((Some(element), _)) => format!("{tool} {element}"),
            Some((None, Some(window))) => format!("{tool} in {window}"),
            _ => tool.to_owned(),
        };
        // What `open` has opened is the app that was used last.
        let target = target
            .cloned()
            .or_else(|| matches!(command, Command::Open(_)).then(TargetSpec::default));
        Heading { section: &self.trace_section, label, place: None, target }
    }

    /// Finishes the trace that is being written, and starts one in `output`.
    fn replace_trace(&self, executor: &Executor, output: Option<OutputFile>) -> Result<Reply> {
        let path = output.map(|output| Trace::check_path(executor, &output)).transpose()?;
        let mut trace = self.trace.lock();
        trace.take().map_or(Ok(()), |earlier| earlier.finish().map(drop))?;
        if let Some(path) = path {
            let title = path.file_stem().unwrap_or_default().display().to_string();
            *trace = Some(Trace::start(path, &title)?.into());
        }
        Ok(Reply::new(serde_json::json!({"is_tracing": trace.is_some()})))
    }

    /// Like [`Self::call_tool`], for the request that `parse` gives.
    pub fn call(
        &self,
        executor: &Executor,
        progress: &dyn Fn(String),
        parse: impl FnOnce() -> Result<Request>,
    ) -> Result<Reply> {
        let trace = self.trace.lock().clone();
        let traces = Vec::from_iter(trace.as_deref());
        let call = || match parse()? {
            Request::Command(call) => {
                let heading = self.heading(&call.command);
                let work = |executor: &Executor| execute_call(executor, &self.history, *call);
                traced(executor, &traces, heading, work, |reply| {
                    TracedResult::of_reply(reply.as_ref())
                })
            }
            Request::Trace(output) => self.replace_trace(executor, output),
            Request::SaveFlow(request) => save_flow(executor, &self.history, &request),
            Request::Run(request) => {
                let (history, toolbox, traces) = (&*self.history, &AllTools, &traces);
                run_steps(RunContext { executor, history, toolbox, progress, traces }, *request)
            }
        };
        let reply = catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|_| {
            let message = "a11y failed inside; if this was an action, it may have been sent";
            Err(Error::new(Code::Internal, message).after_sending())
        });
        let mask = executor.engine().mask();
        let mut reply = reply
            .map(|reply| reply.masked(mask.clone()))
            .map_err(|error| mask.error(error).with_call_id(executor.call_id()))?;
        reply.call_id = executor.call_id();
        Ok(reply)
    }
}

/// What a shell command prints on stderr. On stdout, a script would take it for a part of what was read.
pub fn call_id_note(executor: &Executor, as_json: bool) -> Option<String> {
    executor.call_id().filter(|_| !as_json).map(|id| format!("call_id: {id}"))
}
