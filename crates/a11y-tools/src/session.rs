//! A caller with its history, and what one of its calls has at hand.

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use a11y_core::{Code, Error, Result};
use a11y_engine::{Call, Caller, Verdict};
use parking_lot::Mutex;

use crate::flow::History;
use crate::{Arguments, Job, Reply, Tool};

/// Its clones share their history.
#[derive(Clone, Default)]
pub struct Session {
    pub caller: Caller,
    history: Arc<Mutex<History>>,
    /// Once the person has said no, the caller's own word no longer confirms anything.
    was_declined: Arc<AtomicBool>,
}

/// What a person says to a question.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Answer {
    Yes,
    No,
    /// They closed the question, or let it lapse.
    Dismissed,
    /// There is no way to ask them.
    Unasked,
}

/// More than an action can raise.
const MOST_QUESTIONS: usize = 5;

impl Session {
    pub fn new(caller: Caller) -> Self {
        Self { caller, ..Self::default() }
    }

    /// `progress` is told of each step of a flow as it begins.
    pub fn context<'a>(&'a self, call: Call<'a>, progress: &'a dyn Fn(String)) -> Context<'a> {
        Context {
            call,
            history: &self.history,
            was_declined: &self.was_declined,
            progress,
            ask: &|_| Answer::Unasked,
        }
    }

    pub fn has_history(&self) -> bool {
        !self.history.lock().is_empty()
    }
}

pub struct Context<'a> {
    call: Call<'a>,
    pub(crate) history: &'a Mutex<History>,
    was_declined: &'a AtomicBool,
    pub(crate) progress: &'a dyn Fn(String),
    ask: &'a dyn Fn(&str) -> Answer,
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

    pub fn asking(self, ask: &'a dyn Fn(&str) -> Answer) -> Self {
        Self { ask, ..self }
    }

    /// Does `job`. If that needs confirmation the person is asked, with no lease held and nothing
    /// sent, and it is then made afresh.
    pub(crate) fn carry_out(
        &self,
        tool: &Tool,
        arguments: Arguments,
        mut job: Job,
        is_confirmed: bool,
    ) -> Result<Reply> {
        let was_declined = self.was_declined.load(Ordering::Relaxed);
        let (is_given, mut approved) =
            ((is_confirmed || self.is_confirmed()) && !was_declined, Vec::new());
        loop {
            let context = self.with(self.confirming(is_given, &approved));
            if !tool.is_step {
                return job(&context);
            }
            let error = match context.noting(tool, arguments.clone(), job) {
                Err(error) if error.code() == Code::ConfirmationRequired => error,
                done => return done,
            };
            // What has been begun cannot be made afresh.
            let can_ask = !error.was_sent() && approved.len() < MOST_QUESTIONS;
            let answer = if can_ask {
                (self.ask)(&format!("{}: {}", tool.name, error.message()))
            } else {
                Answer::Unasked
            };
            self.was_declined.fetch_or(answer == Answer::No, Ordering::Relaxed);
            let denied = |how: &str| {
                Err(Error::new(Code::Denied, format!("the person {how}: {}", error.message())))
            };
            match answer {
                Answer::Yes => approved.push(error.message().to_owned()),
                Answer::No => return denied("said no"),
                Answer::Dismissed => return denied("did not answer"),
                Answer::Unasked if error.was_sent() => {
                    return Err(error.next("send the rest in a call of its own"));
                }
                Answer::Unasked => return Err(error),
            }
            job = (tool.prepare)(arguments.clone())?;
        }
    }

    /// Does `job`, and notes it in the history.
    pub(crate) fn noting(&self, tool: &Tool, mut arguments: Arguments, job: Job) -> Result<Reply> {
        let (reply, trace) = self.traced(|call| job(&self.with(call)));
        match &reply {
            Ok(reply) if reply.is_dry_run() => {}
            Ok(reply) => {
                // In a flow, an `expect` that comes with no change is drift.
                if reply.verdict.is_some_and(|(verdict, _)| verdict == Verdict::Unchanged) {
                    arguments.shift_remove("expect");
                }
                self.history.lock().note(tool, arguments, trace, &self.folders());
            }
            Err(error) => {
                let mut history = self.history.lock();
                history.note_attempt(tool, &arguments, &trace);
                if tool.mutates && error.was_sent() {
                    history.note_failure(tool, error.code());
                }
            }
        }
        reply
    }
}
