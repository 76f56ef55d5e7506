//! Portal requests that may have to wait for the user's permission.

use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use a11y_core::{Code, Deadline, Error, Result};
use parking_lot::Mutex;

use crate::bus;

/// The longest that one call waits for the user. The dialog stays open afterwards.
const TO_ANSWER: Duration = Duration::from_secs(20);
/// How long a refusal is remembered, so that a retry loop cannot pester the user.
const REFUSAL_LASTS: Duration = Duration::from_secs(60);

/// A request for which the desktop may show the user a dialog. Only one is pending at a time.
pub(crate) struct Question<T>(Mutex<State<T>>);

pub(crate) struct Response<T> {
    pub(crate) value: T,
    /// Whether this responds to a request that an earlier call sent.
    pub(crate) is_earlier: bool,
}

enum State<T> {
    Unasked,
    Open(Receiver<Result<T>>),
    Refused(Instant, Error),
}

impl<T> Default for Question<T> {
    fn default() -> Self {
        Self(Mutex::new(State::Unasked))
    }
}

impl<T: Send + 'static> Question<T> {
    /// Sends `request`, or keeps waiting for the one that an earlier call left pending. `action`
    /// completes the message "whether a11y may ...".
    pub(crate) fn ask(
        &self,
        wish: &str,
        deadline: &Deadline,
        request: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Result<Response<T>> {
        let until = deadline.within(TO_ANSWER.min(deadline.remaining() / 2));
        let unanswered = || {
            let error = Error::new(
                Code::PermissionDenied,
                format!("the desktop is asking the person whether a11y may {wish}"),
            );
            deadline
                .check()
                .and(Err(error.with_hint("have the person answer its dialog, then try again")))
        };
        let Some(mut state) = self.0.try_lock_for(until.remaining()) else { return unanswered() };
        let (told, is_earlier) = match std::mem::replace(&mut *state, State::Unasked) {
            State::Refused(when, error) if when.elapsed() < REFUSAL_LASTS => {
                *state = State::Refused(when, error.clone());
                return Err(error);
            }
            State::Open(told) => (told, true),
            _ => (bus::start(request)?, false),
        };
        let Some(answer) = bus::wait(&told, &until) else {
            *state = State::Open(told);
            return unanswered();
        };
        if let Err(error) = &answer
            && error.code() == Code::PermissionDenied
        {
            *state = State::Refused(Instant::now(), error.clone());
        }
        answer.map(|value| Response { value, is_earlier })
    }
}
