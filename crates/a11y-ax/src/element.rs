//! An accessibility element, in a running app or in a dump.
//!
//! The reading code reaches both through [`Source`]. So a program that only replays dumps has no
//! path to the C functions of macOS, and links without them.

use std::any::Any;
use std::hash::{Hash, Hasher};
use std::ops::{Deref, Range};
use std::sync::Arc;

use a11y_core::{Code, Deadline, Error};

use crate::value::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AxError {
    /// The deadline had passed, so nothing was sent.
    DeadlineExpired,
    InvalidElement,
    /// The app is busy, is frozen or has exited. It may still receive the message.
    NoResponse,
    PermissionDenied,
    /// The element has no such attribute, or does not accept such a value.
    Unsupported,
    ActionUnsupported,
    Failed,
    /// The dump that is being replayed does not hold it.
    NotRecorded,
}

pub(crate) type AxResult<T> = Result<T, AxError>;

impl AxError {
    /// Returns `default` if the element has gone or is not in the dump, and otherwise the error.
    pub(crate) fn unless_gone<T>(self, default: T) -> AxResult<T> {
        if matches!(self, Self::InvalidElement | Self::NotRecorded) {
            Ok(default)
        } else {
            Err(self)
        }
    }
}

impl From<AxError> for Error {
    fn from(error: AxError) -> Self {
        match error {
            AxError::DeadlineExpired => Self::interrupted(a11y_core::Interruption::Cancelled)
                .with_suffix(", or ran out of time"),
            AxError::InvalidElement => Self::new(Code::Stale, "the element has gone"),
            AxError::NoResponse => Self::new(Code::NotResponding, "the app does not answer"),
            AxError::NotRecorded => Self::new(Code::Unsupported, "the dump does not hold that"),
            AxError::PermissionDenied => {
                Self::new(Code::PermissionDenied, "the Accessibility permission is missing")
            }
            AxError::Unsupported | AxError::ActionUnsupported | AxError::Failed => {
                Self::new(Code::Unsupported, "the app refused")
            }
        }
    }
}

/// Reads one element. In a running app, each method that takes a deadline makes one round trip.
pub(crate) trait Source: Any + Send + Sync {
    /// Returns one value for each name.
    fn attributes(&self, names: &[&str], deadline: &Deadline) -> AxResult<Vec<Value>>;

    /// The length of a list attribute.
    fn count(&self, name: &str, deadline: &Deadline) -> AxResult<usize>;

    /// Reads part of a list attribute.
    fn slice(&self, name: &str, part: Range<usize>, deadline: &Deadline) -> AxResult<Value>;

    fn parameterized(&self, name: &str, parameter: Value, deadline: &Deadline) -> AxResult<Value>;

    fn is_settable(&self, name: &str, deadline: &Deadline) -> AxResult<bool>;

    fn actions(&self, deadline: &Deadline) -> AxResult<Vec<String>>;

    /// The window server's id for a window, if the system tells it.
    fn window_id(&self, deadline: &Deadline) -> AxResult<Option<u32>>;

    fn is_same(&self, other: &dyn Any) -> bool;

    fn hash_into(&self, state: &mut dyn Hasher);
}

#[derive(Clone)]
pub(crate) struct AxElement(Arc<dyn Source>);

impl AxElement {
    pub(crate) fn new(source: impl Source) -> Self {
        Self(Arc::new(source))
    }
}

impl Deref for AxElement {
    type Target = dyn Source;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

impl PartialEq for AxElement {
    fn eq(&self, other: &Self) -> bool {
        self.0.is_same(&*other.0)
    }
}

impl Eq for AxElement {}

impl Hash for AxElement {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash_into(state);
    }
}
