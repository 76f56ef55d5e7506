//! A caller of tools.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use a11y_core::{Code, Error, Result};
use a11y_engine::{Caller, Executor, Reply};
use a11y_flow::{Arguments, History, Request, execute_call, run_steps, save_flow};
use parking_lot::Mutex;

use crate::table::{AllTools, Tool};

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
        let call = || match Tool::named(name)?.parse(arguments)? {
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
