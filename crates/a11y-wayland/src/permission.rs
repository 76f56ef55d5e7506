//! Portal requests that may have to wait for the user's permission.

use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use a11y_core::{Code, Deadline, Error, Result};
use parking_lot::Mutex;

use crate::bus;

/// The longest that one call waits for the user. The dialog stays open afterwards.
const USER_RESPONSE_TIMEOUT: Duration = Duration::from_secs(20);
/// How long a refusal is remembered, so that a retry loop cannot pester the user.
const REFUSAL_COOLDOWN: Duration = Duration::from_secs(60);

/// A request for which the desktop may show the user a dialog. Only one is pending at a time.
pub(crate) struct PermissionRequest<T>(Mutex<State<T>>);

pub(crate) struct Response<T> {
    pub(crate) value: T,
    /// Whether this responds to a request that an earlier call sent.
    pub(crate) is_from_earlier_call: bool,
}

enum State<T> {
    Idle,
    Pending(Receiver<Result<T>>),
    Refused(Instant, Error),
}

impl<T> Default for PermissionRequest<T> {
    fn default() -> Self {
        Self(Mutex::new(State::Idle))
    }
}

impl<T: Send + 'static> PermissionRequest<T> {
    /// Sends `request`, or keeps waiting for the one that an earlier call left pending. `action`
    /// completes the message "whether a11y may ...".
    pub(crate) fn ask(
        &self,
        action: &str,
        deadline: &Deadline,
        request: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Result<Response<T>> {
        let until = deadline.within(USER_RESPONSE_TIMEOUT.min(deadline.remaining() / 2));
        let unanswered = || {
            let error = Error::new(
                Code::PermissionDenied,
                format!("the desktop is asking the person whether a11y may {action}"),
            );
            deadline
                .check()
                .and(Err(error.with_hint("have the person answer its dialog, then try again")))
        };
        let Some(mut state) = self.0.try_lock_for(until.remaining()) else { return unanswered() };
        let (receiver, is_from_earlier_call) = match std::mem::replace(&mut *state, State::Idle) {
            State::Refused(when, error) if when.elapsed() < REFUSAL_COOLDOWN => {
                *state = State::Refused(when, error.clone());
                return Err(error);
            }
            State::Pending(receiver) => (receiver, true),
            _ => (bus::spawn(request)?, false),
        };
        let Some(result) = bus::wait(&receiver, &until) else {
            *state = State::Pending(receiver);
            return unanswered();
        };
        if let Err(error) = &result
            && error.code() == Code::PermissionDenied
        {
            *state = State::Refused(Instant::now(), error.clone());
        }
        result.map(|value| Response { value, is_from_earlier_call })
    }
}
