//! A caller of tools.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use a11y_core::{Code, Error, Result};
use a11y_engine::{Caller, Command, Executor, Reply, Report, ToolId};
use a11y_flow::{
    Arguments, CallOptions, CommandCall, History, Request, execute_and_record, execute_call,
    run_steps, save_flow,
};
use parking_lot::Mutex;

use crate::table::{AllTools, Tool, program_calls};
use crate::unparse::arguments_of;

/// A caller with its history. Its clones share both.
#[derive(Clone, Default)]
pub struct Session {
    pub caller: Caller,
    history: Arc<Mutex<History>>,
}

impl Session {
    pub fn new(caller: Caller) -> Self {
        Self { caller, ..Self::default() }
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
        execute_and_record(executor, &self.history, call)
    }

    /// Like [`Self::call_tool`], for the request that `parse` gives.
    pub fn call(
        &self,
        executor: &Executor,
        progress: &dyn Fn(String),
        parse: impl FnOnce() -> Result<Request>,
    ) -> Result<Reply> {
        let call = || match parse()? {
            Request::Command(call) => execute_call(executor, &self.history, *call),
            Request::SaveFlow(request) => save_flow(executor, &self.history, &request),
            Request::Run(request) => {
                run_steps(executor, &self.history, &AllTools, progress, request)
            }
        };
        let reply = catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|_| {
            let message = "a11y failed inside; if this was an action, it may have been sent";
            Err(Error::new(Code::Internal, message).after_sending())
        });
        let mask = executor.engine().mask();
        reply.map(|reply| reply.masked(mask.clone())).map_err(|error| mask.error(error))
    }
}
