//! The reply with an app's output.

use std::fmt;

use serde::Serialize;

use crate::report::app_output::{AppEnd, AppOutputReport};

/// What an app has written, and how it has ended.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AppOutput {
    /// Its stdout and stderr together. Of more than 1 MiB only the end is given, after a line that
    /// says so.
    pub text: String,
    /// Such as `exit status: 3` or `signal: 11 (SIGSEGV)`. None while it is running.
    pub status: Option<String>,
}

pub(crate) fn render_app_output(AppOutputReport { output, end }: AppOutputReport) -> AppOutput {
    let text = match output.skipped_bytes {
        0 => output.text,
        skipped => format!("… {skipped} earlier bytes are left out\n{}", output.text),
    };
    let status = end.map(|end| match end {
        AppEnd::Status(status) => status,
        AppEnd::Unknown => "an unknown status".to_owned(),
    });
    AppOutput { text, status }
}

impl fmt::Display for AppOutput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.status {
            Some(status) => write!(f, "it has ended with {status}")?,
            None => f.write_str("it is running")?,
        }
        match self.text.trim_end() {
            "" => f.write_str(", and has written nothing"),
            text => write!(f, ", and has written:\n{text}"),
        }
    }
}
