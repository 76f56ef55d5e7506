//! Safe wrappers for the accessibility C API. All of this crate's unsafe code is here.

#![allow(unsafe_code)]

mod cf;
mod element;
mod observer;
#[cfg(not(target_os = "macos"))]
mod sys;

#[cfg(target_os = "macos")]
use accessibility_sys as sys;

pub(crate) use cf::Value;
pub(crate) use element::{AxElement, AxError, AxResult, is_trusted, request_trust};
pub(crate) use observer::Observer;
