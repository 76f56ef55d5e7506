//! Calls that have returned with a question, and wait to be made again with its answer. To start
//! one afresh would repeat the steps of a run that came before the question.

use std::collections::HashMap;
use std::sync::mpsc::Sender;
use std::sync::{Mutex, MutexGuard, PoisonError};

use a11y_core::{Code, Error, Result};
use a11y_engine::Answer;

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use rmcp::model::{CallToolRequestParams, ElicitRequest, InputRequiredResult};

use crate::asking;
use crate::calls::Running;

pub(crate) struct Question {
    pub(crate) running: Running,
    pub(crate) asker: Sender<Answer>,
    pub(crate) form: ElicitRequest,
    /// The answer counts only for the same tool and arguments.
    pub(crate) call: CallToolRequestParams,
}

pub(crate) enum Resumed {
    Running(Running),
    /// The answer was missing, so the question is put again.
    Asking(InputRequiredResult),
}

/// By a token that cannot be guessed.
#[derive(Default)]
pub(crate) struct Parked(Mutex<HashMap<String, Question>>);

impl Parked {
    fn all(&self) -> MutexGuard<'_, HashMap<String, Question>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn cancel_all(&self) {
        self.all().clear();
    }

    pub(crate) fn park(&self, question: Question) -> Result<InputRequiredResult> {
        let mut random = [0; 24];
        getrandom::fill(&mut random)
            .map_err(|error| Error::new(Code::Internal, format!("no random numbers: {error}")))?;
        let (token, form) = (URL_SAFE_NO_PAD.encode(random), question.form.clone());
        let mut all = self.all();
        all.retain(|_, earlier| !earlier.running.has_ended());
        all.insert(token.clone(), question);
        Ok(asking::returned(form, token))
    }

    pub(crate) fn resume(&self, token: &str, call: &CallToolRequestParams) -> Result<Resumed> {
        let mut all = self.all();
        let lapsed = || {
            Error::new(Code::Denied, "that question is no longer open")
                .with_hint("make the call again")
        };
        let question = all.get(token).ok_or_else(lapsed)?;
        let arguments = |call: &CallToolRequestParams| call.arguments.clone().unwrap_or_default();
        if question.call.name != call.name || arguments(&question.call) != arguments(call) {
            return Err(Error::invalid(
                "requestState is that of a call with another tool or other arguments",
            ));
        }
        let Some(answer) = asking::answer_in(call.input_responses.as_ref()) else {
            return Ok(Resumed::Asking(asking::returned(question.form.clone(), token.to_owned())));
        };
        let question = all.remove(token).ok_or_else(lapsed)?;
        _ = question.asker.send(answer);
        Ok(Resumed::Running(question.running))
    }
}
