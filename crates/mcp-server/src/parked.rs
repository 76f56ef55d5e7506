//! Holds calls that have returned a question, until the client repeats them with the answer.
//! Restarting such a call would repeat the steps of a `run` that came before the question.

use std::collections::HashMap;
use std::sync::mpsc::Sender;
use std::sync::{Mutex, MutexGuard, PoisonError};

use a11y_core::{Code, Error, Result};
use a11y_engine::Answer;

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use rmcp::model::{CallToolRequestParams, ElicitRequest, InputRequiredResult};

use crate::calls::Running;
use crate::elicitation;

pub(crate) struct ParkedCall {
    pub(crate) running: Running,
    pub(crate) answer_sender: Sender<Answer>,
    pub(crate) form: ElicitRequest,
    /// The original call. An answer is valid only for the same tool and arguments.
    pub(crate) call: CallToolRequestParams,
}

pub(crate) enum Resumed {
    Running(Running),
    /// The answer was missing, so the question is asked again.
    Asking(InputRequiredResult),
}

/// The parked calls, keyed by a token that cannot be guessed.
#[derive(Default)]
pub(crate) struct Parked(Mutex<HashMap<String, ParkedCall>>);

impl Parked {
    fn lock(&self) -> MutexGuard<'_, HashMap<String, ParkedCall>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn cancel_all(&self) {
        self.lock().clear();
    }

    pub(crate) fn park(&self, question: ParkedCall) -> Result<InputRequiredResult> {
        let mut random = [0; 24];
        getrandom::fill(&mut random)
            .map_err(|error| Error::new(Code::Internal, format!("no random numbers: {error}")))?;
        let (token, form) = (URL_SAFE_NO_PAD.encode(random), question.form.clone());
        let mut calls = self.lock();
        calls.retain(|_, earlier| !earlier.running.is_finished());
        calls.insert(token.clone(), question);
        Ok(elicitation::input_required(form, token))
    }

    pub(crate) fn resume(&self, token: &str, call: &CallToolRequestParams) -> Result<Resumed> {
        let mut calls = self.lock();
        let expired_error = || {
            Error::new(Code::Denied, "that question is no longer open")
                .with_hint("make the call again")
        };
        let question = calls.get(token).ok_or_else(expired_error)?;
        let arguments = |call: &CallToolRequestParams| call.arguments.clone().unwrap_or_default();
        if question.call.name != call.name || arguments(&question.call) != arguments(call) {
            return Err(Error::invalid(
                "requestState is that of a call with another tool or other arguments",
            ));
        }
        let Some(answer) = elicitation::find_answer(call.input_responses.as_ref()) else {
            return Ok(Resumed::Asking(elicitation::input_required(
                question.form.clone(),
                token.to_owned(),
            )));
        };
        let question = calls.remove(token).ok_or_else(expired_error)?;
        _ = question.answer_sender.send(answer);
        Ok(Resumed::Running(question.running))
    }
}
