//! An `AXUIElement`. Each call that takes a deadline is one trip to its app.

use std::ops::Range;
use std::ptr::null;
use std::time::Duration;

use a11y_core::{Code, Deadline, Error};
use core_foundation_sys::base::{CFIndex, CFTypeRef};
use core_foundation_sys::dictionary::*;

use super::cf::{Cf, Value};
use super::sys::*;

/// A trip cannot be cancelled, so this is also how long a cancel can take.
const LONGEST_TRIP: Duration = Duration::from_secs(3);

const ILLEGAL_ARGUMENT: i32 = -25201;
const INVALID_ELEMENT: i32 = -25202;
const CANNOT_COMPLETE: i32 = -25204;
const ATTRIBUTE_UNSUPPORTED: i32 = -25205;
const ACTION_UNSUPPORTED: i32 = -25206;
const NOT_IMPLEMENTED: i32 = -25208;
const API_DISABLED: i32 = -25211;
const NO_VALUE: i32 = -25212;
const PARAMETER_UNSUPPORTED: i32 = -25213;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    /// The deadline had passed, so nothing was sent.
    Late,
    Gone,
    /// The app is busy, frozen or no more. It may yet get the message.
    Silent,
    Forbidden,
    /// The element has no such attribute, or takes no such value.
    Absent,
    NoAction,
    Failed,
}

pub(crate) type Answer<T> = Result<T, Fault>;

impl Fault {
    fn check(code: i32) -> Answer<()> {
        Err(match code {
            0 => return Ok(()),
            INVALID_ELEMENT => Self::Gone,
            CANNOT_COMPLETE => Self::Silent,
            API_DISABLED => Self::Forbidden,
            ACTION_UNSUPPORTED => Self::NoAction,
            ILLEGAL_ARGUMENT
            | ATTRIBUTE_UNSUPPORTED
            | NOT_IMPLEMENTED
            | NO_VALUE
            | PARAMETER_UNSUPPORTED => Self::Absent,
            _ => Self::Failed,
        })
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Late => Self::new(Code::Timeout, "the call was cancelled, or ran out of time"),
            Fault::Gone => Self::new(Code::Stale, "the element has gone"),
            Fault::Silent => Self::new(Code::NotResponding, "the app does not answer"),
            Fault::Forbidden => {
                Self::new(Code::PermissionDenied, "the Accessibility permission is missing")
            }
            Fault::Absent | Fault::NoAction | Fault::Failed => {
                Self::new(Code::Unsupported, "the app refused")
            }
        }
    }
}

/// What an app will not tell is no error of a read.
fn or_nothing<T: Default>(answer: Answer<T>) -> Answer<T> {
    answer.or_else(|fault| {
        if matches!(fault, Fault::Absent | Fault::Failed) { Ok(T::default()) } else { Err(fault) }
    })
}

fn object(value: impl Into<Value>) -> Answer<Cf> {
    value.into().to_cf().ok_or(Fault::Absent)
}

/// With `prompt`, the system asks the person, and this does not wait for the answer.
pub(crate) fn is_trusted(prompt: bool) -> bool {
    let Ok(yes) = object(Value::Flag(true)) else { return false };
    // SAFETY: the options are null, or a dictionary that has retained its one key and value.
    unsafe {
        let (key, value): (CFTypeRef, CFTypeRef) = (kAXTrustedCheckOptionPrompt.cast(), yes.raw());
        let (keys, values) = (&kCFTypeDictionaryKeyCallBacks, &kCFTypeDictionaryValueCallBacks);
        let options = prompt
            .then(|| Cf::adopt(CFDictionaryCreate(null(), &key, &value, 1, keys, values)))
            .flatten();
        AXIsProcessTrustedWithOptions(options.as_ref().map_or(null(), |options| options.raw()))
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Ax(pub(super) Cf);

impl Ax {
    pub(crate) fn application(pid: u32) -> Answer<Self> {
        // SAFETY: any pid will do, and the result is ours.
        unsafe { Cf::adopt(AXUIElementCreateApplication(pid.cast_signed())) }
            .map(Self)
            .ok_or(Fault::Failed)
    }

    /// The timeout of a call on it becomes that of all this process's calls that have none of their own.
    pub(crate) fn system() -> Answer<Self> {
        // SAFETY: the result is ours.
        unsafe { Cf::adopt(AXUIElementCreateSystemWide()) }.map(Self).ok_or(Fault::Failed)
    }

    pub(crate) fn pid(&self) -> Option<u32> {
        let mut pid = 0;
        // SAFETY: it is live, and `pid` outlives the call.
        (unsafe { AXUIElementGetPid(self.0.raw(), &mut pid) } == 0).then_some(pid.cast_unsigned())
    }

    pub(super) fn trip(
        &self,
        deadline: &Deadline,
        call: impl FnOnce(AXUIElementRef) -> i32,
    ) -> Answer<()> {
        deadline.check().map_err(|_| Fault::Late)?;
        // Zero would mean the default.
        let limit = deadline.remaining().clamp(Duration::from_millis(1), LONGEST_TRIP);
        // SAFETY: it is live.
        unsafe { AXUIElementSetMessagingTimeout(self.0.raw(), limit.as_secs_f32()) };
        Fault::check(call(self.0.raw()))
    }

    /// # Safety
    /// `call` leaves null or a reference of ours in its second argument.
    unsafe fn copy(
        &self,
        deadline: &Deadline,
        call: impl FnOnce(AXUIElementRef, *mut CFTypeRef) -> i32,
    ) -> Answer<Value> {
        let mut out = null();
        let answer = self.trip(deadline, |own| call(own, &mut out));
        // SAFETY: as the caller promises. It is set only on success.
        or_nothing(answer.map(|()| Value::of(unsafe { Cf::adopt(out) })))
    }

    /// The one call that the system-wide element is known to take.
    pub(crate) fn attribute(&self, name: &str, deadline: &Deadline) -> Answer<Value> {
        let name = object(name)?;
        // SAFETY: `name` is a string, and a `Copy` gives a reference of ours.
        unsafe {
            self.copy(deadline, |own, out| AXUIElementCopyAttributeValue(own, name.raw(), out))
        }
    }

    /// One value for each name.
    pub(crate) fn attributes(&self, names: &[&str], deadline: &Deadline) -> Answer<Vec<Value>> {
        let list = object(Value::List(names.iter().map(|&name| name.into()).collect()))?;
        // SAFETY: `list` is an array of strings, and a `Copy` gives a reference of ours.
        let read = unsafe {
            self.copy(deadline, |own, out| {
                AXUIElementCopyMultipleAttributeValues(own, list.raw(), 0, out.cast())
            })
        };
        let mut values = if let Value::List(values) = read? { values } else { Vec::new() };
        // An element that has gone may say so for each attribute, and not for the call.
        if let Some(&Value::Failed(code)) = values.first() {
            or_nothing(Fault::check(code))?;
        }
        values.resize(names.len(), Value::None);
        Ok(values)
    }

    pub(crate) fn count(&self, name: &str, deadline: &Deadline) -> Answer<usize> {
        let (name, mut count) = (object(name)?, 0);
        // SAFETY: `name` is a string, and `count` outlives the call.
        or_nothing(self.trip(deadline, |own| unsafe {
            AXUIElementGetAttributeValueCount(own, name.raw(), &mut count)
        }))?;
        Ok(usize::try_from(count).unwrap_or(0))
    }

    /// A part of an attribute that is a list.
    pub(crate) fn slice(
        &self,
        name: &str,
        part: Range<usize>,
        deadline: &Deadline,
    ) -> Answer<Value> {
        let (name, start, most) = (object(name)?, part.start as CFIndex, part.len() as CFIndex);
        // SAFETY: `name` is a string, and a `Copy` gives a reference of ours.
        unsafe {
            self.copy(deadline, |own, out| {
                AXUIElementCopyAttributeValues(own, name.raw(), start, most, out.cast())
            })
        }
    }

    pub(crate) fn parameterized(
        &self,
        name: &str,
        parameter: Value,
        deadline: &Deadline,
    ) -> Answer<Value> {
        let (name, parameter) = (object(name)?, object(parameter)?);
        // SAFETY: `name` is a string, and a `Copy` gives a reference of ours.
        unsafe {
            self.copy(deadline, |own, out| {
                AXUIElementCopyParameterizedAttributeValue(own, name.raw(), parameter.raw(), out)
            })
        }
    }

    pub(crate) fn is_settable(&self, name: &str, deadline: &Deadline) -> Answer<bool> {
        let (name, mut settable) = (object(name)?, 0);
        // SAFETY: `name` is a string, and `settable` outlives the call.
        or_nothing(self.trip(deadline, |own| unsafe {
            AXUIElementIsAttributeSettable(own, name.raw(), &mut settable)
        }))?;
        Ok(settable != 0)
    }

    pub(crate) fn set(&self, name: &str, value: Value, deadline: &Deadline) -> Answer<()> {
        let (name, value) = (object(name)?, object(value)?);
        // SAFETY: both are live during the call, which takes neither over.
        self.trip(deadline, |own| unsafe {
            AXUIElementSetAttributeValue(own, name.raw(), value.raw())
        })
    }

    pub(crate) fn actions(&self, deadline: &Deadline) -> Answer<Vec<String>> {
        // SAFETY: a `Copy` gives a reference of ours.
        let Value::List(names) = (unsafe {
            self.copy(deadline, |own, out| AXUIElementCopyActionNames(own, out.cast()))
        })?
        else {
            return Ok(Vec::new());
        };
        Ok(names
            .into_iter()
            .filter_map(|name| if let Value::Text(name) = name { Some(name) } else { None })
            .collect())
    }

    pub(crate) fn perform(&self, action: &str, deadline: &Deadline) -> Answer<()> {
        let action = object(action)?;
        // SAFETY: `action` is a string.
        self.trip(deadline, |own| unsafe { AXUIElementPerformAction(own, action.raw()) })
    }

    /// Of an application, or of the system.
    pub(crate) fn at(&self, x: i32, y: i32, deadline: &Deadline) -> Answer<Option<Self>> {
        // SAFETY: a `Copy` gives a reference of ours.
        let hit = unsafe {
            self.copy(deadline, |own, out| {
                AXUIElementCopyElementAtPosition(own, x as f32, y as f32, out.cast())
            })
        };
        Ok(hit?.element())
    }
}
