//! Errors about a whole app or window, which several layers give.

use a11y_core::backend::App;
use a11y_core::{Code, Error};

use crate::report::label::AppLabel;

pub(crate) fn window_denied(app: &App) -> Error {
    Error::new(Code::Denied, format!("the settings deny that window of {}", AppLabel::of(app)))
}

pub(crate) fn window_not_responding(app: &App) -> Error {
    Error::new(Code::NotResponding, format!("that window of {} does not answer", AppLabel::of(app)))
}

pub(crate) fn window_closed(app: &App) -> Error {
    Error::new(Code::Stale, format!("that window of {} has closed", AppLabel::of(app)))
        .with_hint("call apps")
}

pub(crate) fn no_window(app: &App) -> Error {
    Error::new(Code::NotFound, format!("{} shows no window", AppLabel::of(app)))
        .with_hint("call apps")
}

/// Names the app in a back end's error, if that is about the whole app.
pub(crate) fn name_app_in(error: Error, app: &App) -> Error {
    let app = AppLabel::of(app);
    match error.code() {
        Code::NotResponding => error.with_message(format!("{app} does not answer")),
        Code::Stale => error.with_message(format!("{app} has exited")).with_hint("call apps"),
        _ => error,
    }
}
