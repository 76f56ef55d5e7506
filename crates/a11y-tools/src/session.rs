//! A caller with its history, and what one of its calls has at hand.

use std::ops::Deref;
use std::sync::Arc;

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
    refusals: Arc<Mutex<Refusals>>,
}

/// What the caller's own word no longer confirms.
#[derive(Clone, Default)]
struct Refusals {
    /// Anything, once a question has been answered with no.
    has_heard_no: bool,
    /// The questions that a client has declined or closed, which it may do without showing them.
    declined: Vec<String>,
}

/// What comes of a question.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Answer {
    Yes,
    No,
    /// The client turned it down, whether or not a person saw it.
    Declined,
    /// It was closed, or has lapsed.
    Dismissed,
    /// There is no way to ask.
    Unasked,
}

/// More than an action can raise.
const MAX_QUESTIONS: usize = 5;
const MAX_DECLINED: usize = 1000;
const IF_UNSEEN: &str = "leave it to the person, and do not look for another way. If they were shown no question, \
    they can start a11y with --ask-client=false, and confirm then counts";

impl Session {
    pub fn new(caller: Caller) -> Self {
        Self { caller, ..Self::default() }
    }

    /// `progress` is told of each step of a flow as it begins.
    pub fn context<'a>(&'a self, call: Call<'a>, progress: &'a dyn Fn(String)) -> Context<'a> {
        Context {
            call,
            history: &self.history,
            refusals: &self.refusals,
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
    refusals: &'a Mutex<Refusals>,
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
        let Refusals { has_heard_no, declined } = self.refusals.lock().clone();
        let (is_given, mut approved) =
            ((is_confirmed || self.is_confirmed()) && !has_heard_no, Vec::new());
        loop {
            let context =
                self.with(self.confirming(is_given, &approved).remembering_declined(&declined));
            if !tool.is_step {
                return job(&context);
            }
            let error = match context.noting(tool, arguments.clone(), job) {
                Err(error) if error.code() == Code::ConfirmationRequired => error,
                done => return done,
            };
            // What has been begun cannot be made afresh.
            let can_ask = !error.was_sent() && approved.len() < MAX_QUESTIONS;
            let answer = if can_ask {
                (self.ask)(&self.mask().reply(&format!("{}: {}", tool.name, error.message())))
            } else {
                Answer::Unasked
            };
            let denied =
                |how: &str| Error::new(Code::Denied, format!("{how}: {}", error.message()));
            match answer {
                Answer::Yes => approved.push(error.message().to_owned()),
                Answer::No => {
                    self.refusals.lock().has_heard_no = true;
                    return Err(denied("the answer was no"));
                }
                Answer::Declined | Answer::Dismissed => {
                    let declined = &mut self.refusals.lock().declined;
                    declined.insert(0, error.message().to_owned());
                    declined.truncate(MAX_DECLINED);
                    let how = match answer {
                        Answer::Declined => "the client declined",
                        _ => "no answer came",
                    };
                    return Err(denied(how).with_hint(IF_UNSEEN));
                }
                Answer::Unasked if error.was_sent() => {
                    return Err(error.with_hint("send the rest in a call of its own"));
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
