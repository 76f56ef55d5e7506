//! Calls the ordinary tools, and waits for what a check expects of them.

use std::time::Duration;

use a11y_core::{Cancel, Code, Deadline, Error, Result};
use a11y_engine::{Caller, Engine, Executor};
use a11y_tools::Session;
use serde_json::Value;

/// How long an app may take to show an effect.
pub(super) const TIMEOUT: Duration = Duration::from_secs(8);
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// What a check that did not fail has to say.
pub(super) enum Finding {
    Proved(String),
    /// The system has no app or component to try it on.
    Absent(String),
    /// The check has no witness here.
    Unproved(&'static str),
}

pub(super) fn proved(seen: &str) -> Result<Finding> {
    Ok(Finding::Proved(seen.to_owned()))
}

pub(super) fn mismatch(message: impl Into<String>) -> Error {
    Error::new(Code::Mismatch, message)
}

pub(super) fn require(condition: bool, message: &str) -> Result<()> {
    if condition { Ok(()) } else { Err(mismatch(message)) }
}

pub(super) fn scratch_error(error: std::io::Error) -> Error {
    Error::new(Code::Internal, format!("cannot use a scratch file: {error}"))
}

pub(super) fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn items_of(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Six digits that nothing on the desktop shows yet. No editor corrects their spelling.
pub(super) fn new_code() -> String {
    fastrand::u32(100_000..1_000_000).to_string()
}

#[derive(Clone)]
pub(super) struct Tools<'a> {
    pub(super) engine: &'a Engine,
    pub(super) caller: &'a Caller,
    pub(super) stop: Cancel,
}

impl Tools<'_> {
    pub(super) fn call(&self, name: &str, arguments: Value) -> Result<Value> {
        let arguments = arguments.as_object().cloned().unwrap_or_default();
        let executor = Executor::new(self.engine, self.caller, self.stop.clone());
        Ok(Session::new(self.caller.clone())
            .call_tool(&executor, &drop, name, arguments)?
            .into_json())
    }

    pub(super) fn call_on(&self, window: &str, name: &str, mut arguments: Value) -> Result<Value> {
        arguments["window"] = window.into();
        self.call(name, arguments)
    }

    /// The same tools for clean-up, which must happen even after an interrupt.
    pub(super) fn unstoppable(&self) -> Self {
        Self { stop: Cancel::default(), ..self.clone() }
    }

    pub(super) fn deadline(&self, limit: Duration) -> Deadline {
        Deadline::new(limit, self.stop.clone())
    }

    /// Repeats `attempt` while it gives a mismatch, for at most [`TIMEOUT`].
    pub(super) fn eventually<T>(&self, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
        let until = self.deadline(TIMEOUT);
        loop {
            match attempt() {
                Err(error) if error.code() == Code::Mismatch && !until.is_expired() => {
                    until.sleep(POLL_INTERVAL);
                }
                result => return result,
            }
        }
    }

    pub(super) fn is_gone(&self, window: &str, wait: Duration) -> bool {
        let arguments = serde_json::json!({"until": "gone", "timeout_ms": wait.as_millis()});
        self.call_on(window, "wait", arguments).is_ok()
    }
}
