//! What an app that `open` started has written, and how it has ended.

use a11y_core::backend::CapturedOutput;

#[derive(Clone, Debug)]
pub struct AppOutputReport {
    pub output: CapturedOutput,
    /// None while the app is running.
    pub end: Option<AppEnd>,
}

#[derive(Clone, Debug)]
pub enum AppEnd {
    /// Such as `exit status: 3`.
    Status(String),
    /// The app was no child of ours, so the system does not tell.
    Unknown,
}
