//! Safe wrappers for the accessibility C API. All of this crate's unsafe code is here.

#![allow(unsafe_code)]

mod cf;
mod element;
mod observer;
#[cfg(not(target_os = "macos"))]
mod sys;
mod window_id;

#[cfg(target_os = "macos")]
use accessibility_sys as sys;

pub(crate) use element::{is_trusted, request_trust};
pub(crate) use observer::Observer;
