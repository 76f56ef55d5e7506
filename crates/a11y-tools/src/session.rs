//! A caller with its history, and what one of its calls has at hand.

use std::ops::Deref;
use std::sync::Arc;

use a11y_core::Result;
use a11y_engine::{Call, Caller, Verdict};
use parking_lot::Mutex;

use crate::flow::History;
use crate::{Arguments, Job, Reply, Tool};

/// Its clones share their history.
#[derive(Clone, Default)]
pub struct Session {
    pub caller: Caller,
    history: Arc<Mutex<History>>,
}

impl Session {
    pub fn new(caller: Caller) -> Self {
        Self { caller, history: Arc::default() }
    }

    /// `progress` is told of each step of a flow as it begins.
    pub fn context<'a>(&'a self, call: Call<'a>, progress: &'a dyn Fn(String)) -> Context<'a> {
        Context { call, history: &self.history, progress }
    }

    pub fn has_history(&self) -> bool {
        !self.history.lock().is_empty()
    }
}

pub struct Context<'a> {
    call: Call<'a>,
    pub(crate) history: &'a Mutex<History>,
    pub(crate) progress: &'a dyn Fn(String),
}

impl<'a> Deref for Context<'a> {
    type Target = Call<'a>;

    fn deref(&self) -> &Call<'a> {
        &self.call
    }
}

impl<'a> Context<'a> {
    pub(crate) fn with(&self, call: Call<'a>) -> Self {
        Self { call, ..*self }
    }

    /// Does `job`, and notes it in the history.
    pub(crate) fn noting(&self, tool: &Tool, mut arguments: Arguments, job: Job) -> Result<Reply> {
        let (reply, trace) = self.traced(|call| job(&self.with(call)));
        match &reply {
            Ok(reply) => {
                // In a flow, an `expect` that comes with no change is drift.
                if reply.verdict.is_some_and(|(verdict, _)| verdict == Verdict::Unchanged) {
                    arguments.shift_remove("expect");
                }
                self.history.lock().note(tool, arguments, trace, &self.folders());
            }
            Err(error) if tool.mutates && error.was_sent() => {
                self.history.lock().note_failure(tool, error.code());
            }
            Err(_) => {}
        }
        reply
    }
}
