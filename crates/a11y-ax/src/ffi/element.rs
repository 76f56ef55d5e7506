//! An `AXUIElement`. Each method that takes a deadline makes one round trip to the app.

use std::any::Any;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::ptr::null;
use std::time::Duration;

use a11y_core::Deadline;
use core_foundation_sys::base::{CFIndex, CFTypeRef};
use core_foundation_sys::dictionary::*;

use super::cf::Cf;
use super::sys::*;
use super::window_id::window_id_function;
use crate::element::{AxElement, AxError, AxResult, Source};
use crate::value::Value;

/// A call cannot be interrupted, so this is also the longest that a cancellation can take.
const MAX_CALL_TIMEOUT: Duration = Duration::from_secs(3);

const ILLEGAL_ARGUMENT: i32 = -25201;
const INVALID_ELEMENT: i32 = -25202;
const CANNOT_COMPLETE: i32 = -25204;
const ATTRIBUTE_UNSUPPORTED: i32 = -25205;
const ACTION_UNSUPPORTED: i32 = -25206;
const NOT_IMPLEMENTED: i32 = -25208;
const API_DISABLED: i32 = -25211;
const NO_VALUE: i32 = -25212;
const PARAMETER_UNSUPPORTED: i32 = -25213;

impl AxError {
    fn check(code: i32) -> AxResult<()> {
        Err(match code {
            0 => return Ok(()),
            INVALID_ELEMENT => Self::InvalidElement,
            CANNOT_COMPLETE => Self::NoResponse,
            API_DISABLED => Self::PermissionDenied,
            ACTION_UNSUPPORTED => Self::ActionUnsupported,
            ILLEGAL_ARGUMENT
            | ATTRIBUTE_UNSUPPORTED
            | NOT_IMPLEMENTED
            | NO_VALUE
            | PARAMETER_UNSUPPORTED => Self::Unsupported,
            _ => Self::Failed,
        })
    }
}

/// Substitutes a default for a value that the app does not provide, so that the read does not fail.
fn ignore_missing<T: Default>(result: AxResult<T>) -> AxResult<T> {
    result.or_else(|error| {
        if matches!(error, AxError::Unsupported | AxError::Failed) {
            Ok(T::default())
        } else {
            Err(error)
        }
    })
}

fn to_cf(value: impl Into<Value>) -> AxResult<Cf> {
    value.into().to_cf().ok_or(AxError::Unsupported)
}

/// Whether this process has the Accessibility permission.
pub(crate) fn is_trusted() -> bool {
    // SAFETY: null options are allowed.
    unsafe { AXIsProcessTrustedWithOptions(null()) }
}

/// Makes the system prompt the user for the Accessibility permission, without waiting for an answer.
pub(crate) fn request_trust() {
    let Ok(yes) = to_cf(Value::Flag(true)) else { return };
    // SAFETY: the options are null, or a dictionary that has retained its one key and value.
    unsafe {
        let (key, value): (CFTypeRef, CFTypeRef) =
            (kAXTrustedCheckOptionPrompt.cast(), yes.as_ptr());
        let (keys, values) = (&kCFTypeDictionaryKeyCallBacks, &kCFTypeDictionaryValueCallBacks);
        let options = Cf::adopt(CFDictionaryCreate(null(), &key, &value, 1, keys, values));
        AXIsProcessTrustedWithOptions(options.as_ref().map_or(null(), |options| options.as_ptr()));
    }
}

impl AxElement {
    pub(crate) fn application(pid: u32) -> AxResult<Self> {
        // SAFETY: any pid is valid, and we own the result.
        unsafe { Cf::adopt(AXUIElementCreateApplication(pid.cast_signed())) }
            .map(Self::new)
            .ok_or(AxError::Failed)
    }

    /// The system-wide element. A timeout set on it becomes the default for all of this process's
    /// calls.
    pub(crate) fn system() -> AxResult<Self> {
        // SAFETY: we own the result.
        unsafe { Cf::adopt(AXUIElementCreateSystemWide()) }.map(Self::new).ok_or(AxError::Failed)
    }

    /// The object behind an element of a running app.
    pub(super) fn live(&self) -> AxResult<&Cf> {
        (&**self as &dyn Any).downcast_ref().ok_or(AxError::NotRecorded)
    }

    pub(crate) fn pid(&self) -> Option<u32> {
        let mut pid = 0;
        // SAFETY: the element is live, and `pid` outlives the call.
        (unsafe { AXUIElementGetPid(self.live().ok()?.as_ptr(), &mut pid) } == 0)
            .then_some(pid.cast_unsigned())
    }

    /// The names of the attributes that the element says it has.
    pub(crate) fn attribute_names(&self, deadline: &Deadline) -> AxResult<Vec<String>> {
        // SAFETY: a `Copy` function returns an owned reference.
        let names = unsafe {
            self.live()?
                .copy(deadline, |element, out| AXUIElementCopyAttributeNames(element, out.cast()))
        };
        Ok(names?.texts())
    }

    /// Reads one attribute. This is the only read that the system-wide element is known to support.
    pub(crate) fn attribute(&self, name: &str, deadline: &Deadline) -> AxResult<Value> {
        let name = to_cf(name)?;
        // SAFETY: `name` is a string, and a `Copy` function returns an owned reference.
        unsafe {
            self.live()?.copy(deadline, |element, out| {
                AXUIElementCopyAttributeValue(element, name.as_ptr(), out)
            })
        }
    }

    pub(crate) fn set(&self, name: &str, value: Value, deadline: &Deadline) -> AxResult<()> {
        let (name, value) = (to_cf(name)?, to_cf(value)?);
        // SAFETY: both objects are live during the call, which takes ownership of neither.
        self.live()?.round_trip(deadline, |element| unsafe {
            AXUIElementSetAttributeValue(element, name.as_ptr(), value.as_ptr())
        })
    }

    pub(crate) fn perform(&self, action: &str, deadline: &Deadline) -> AxResult<()> {
        let action = to_cf(action)?;
        // SAFETY: `action` is a string.
        self.live()?.round_trip(deadline, |element| unsafe {
            AXUIElementPerformAction(element, action.as_ptr())
        })
    }

    /// Finds the element at a point. `self` must be an application or the system-wide element.
    pub(crate) fn hit_test(&self, x: i32, y: i32, deadline: &Deadline) -> AxResult<Option<Self>> {
        // SAFETY: a `Copy` function returns an owned reference.
        let hit = unsafe {
            self.live()?.copy(deadline, |element, out| {
                AXUIElementCopyElementAtPosition(element, x as f32, y as f32, out.cast())
            })
        };
        Ok(hit?.element())
    }
}

impl Cf {
    pub(super) fn round_trip(
        &self,
        deadline: &Deadline,
        call: impl FnOnce(AXUIElementRef) -> i32,
    ) -> AxResult<()> {
        deadline.check().map_err(|_| AxError::DeadlineExpired)?;
        // A timeout of zero would select the system's default.
        let timeout = deadline.remaining().clamp(Duration::from_millis(1), MAX_CALL_TIMEOUT);
        // SAFETY: the element is live.
        unsafe { AXUIElementSetMessagingTimeout(self.as_ptr(), timeout.as_secs_f32()) };
        AxError::check(call(self.as_ptr()))
    }

    /// # Safety
    /// `call` must leave null or an owned reference in its second argument.
    unsafe fn copy(
        &self,
        deadline: &Deadline,
        call: impl FnOnce(AXUIElementRef, *mut CFTypeRef) -> i32,
    ) -> AxResult<Value> {
        let mut out = null();
        let result = self.round_trip(deadline, |element| call(element, &mut out));
        // SAFETY: the caller guarantees this. `out` is set only on success.
        ignore_missing(result.map(|()| Value::from_cf(unsafe { Cf::adopt(out) })))
    }
}

/// Only an object that is an `AXUIElement` is made into an [`AxElement`].
impl Source for Cf {
    fn attributes(&self, names: &[&str], deadline: &Deadline) -> AxResult<Vec<Value>> {
        let list = to_cf(Value::List(names.iter().map(|&name| name.into()).collect()))?;
        // SAFETY: `list` is an array of strings, and a `Copy` function returns an owned reference.
        let read = unsafe {
            self.copy(deadline, |element, out| {
                AXUIElementCopyMultipleAttributeValues(element, list.as_ptr(), 0, out.cast())
            })
        };
        let mut values = if let Value::List(values) = read? { values } else { Vec::new() };
        // A destroyed element may report that for each attribute, while the call itself succeeds.
        if let Some(&Value::Failed(code)) = values.first() {
            ignore_missing(AxError::check(code))?;
        }
        values.resize(names.len(), Value::None);
        Ok(values)
    }

    fn count(&self, name: &str, deadline: &Deadline) -> AxResult<usize> {
        let name = to_cf(name)?;
        let mut count = 0;
        // SAFETY: `name` is a string, and `count` outlives the call.
        ignore_missing(self.round_trip(deadline, |element| unsafe {
            AXUIElementGetAttributeValueCount(element, name.as_ptr(), &mut count)
        }))?;
        Ok(usize::try_from(count).unwrap_or(0))
    }

    fn slice(&self, name: &str, part: Range<usize>, deadline: &Deadline) -> AxResult<Value> {
        let name = to_cf(name)?;
        let (start, max_count) = (part.start as CFIndex, part.len() as CFIndex);
        // SAFETY: `name` is a string, and a `Copy` function returns an owned reference.
        unsafe {
            self.copy(deadline, |element, out| {
                AXUIElementCopyAttributeValues(element, name.as_ptr(), start, max_count, out.cast())
            })
        }
    }

    fn parameterized(&self, name: &str, parameter: Value, deadline: &Deadline) -> AxResult<Value> {
        let (name, parameter) = (to_cf(name)?, to_cf(parameter)?);
        // SAFETY: `name` is a string, and a `Copy` function returns an owned reference.
        unsafe {
            self.copy(deadline, |element, out| {
                AXUIElementCopyParameterizedAttributeValue(
                    element,
                    name.as_ptr(),
                    parameter.as_ptr(),
                    out,
                )
            })
        }
    }

    fn is_settable(&self, name: &str, deadline: &Deadline) -> AxResult<bool> {
        let name = to_cf(name)?;
        let mut settable = 0;
        // SAFETY: `name` is a string, and `settable` outlives the call.
        ignore_missing(self.round_trip(deadline, |element| unsafe {
            AXUIElementIsAttributeSettable(element, name.as_ptr(), &mut settable)
        }))?;
        Ok(settable != 0)
    }

    fn actions(&self, deadline: &Deadline) -> AxResult<Vec<String>> {
        // SAFETY: a `Copy` function returns an owned reference.
        let names = unsafe {
            self.copy(deadline, |element, out| AXUIElementCopyActionNames(element, out.cast()))
        };
        Ok(names?.texts())
    }

    fn window_id(&self, deadline: &Deadline) -> AxResult<Option<u32>> {
        let Some(get_window) = window_id_function() else { return Ok(None) };
        let mut id = 0;
        // SAFETY: the element is live, and `id` outlives the call.
        let call = |element| unsafe { get_window(element, &mut id) };
        ignore_missing(self.round_trip(deadline, call))?;
        Ok((id != 0).then_some(id))
    }

    fn is_same(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }

    fn hash_into(&self, mut state: &mut dyn Hasher) {
        self.hash(&mut state);
    }
}
