//! The errors for a lost bus, an app that has exited and an unanswered command.

use std::io;

use a11y_core::{Code, Error};

pub(crate) fn unreachable_error(error: io::Error) -> Error {
    Error::new(Code::NoDesktop, format!("cannot reach the accessibility bus: {error}"))
        .with_hint("try again; if it stays down, log in again")
}

pub(crate) fn in_doubt_error() -> Error {
    Error::new(Code::InDoubt, "the action was sent, but the app has not answered").after_sending()
}

pub(crate) fn app_exited_error() -> Error {
    Error::new(Code::Stale, "the app has exited")
}
