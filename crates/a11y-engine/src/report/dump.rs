//! The report of `dump`.

use std::path::PathBuf;

use a11y_core::backend::DumpText;

use crate::report::label::AppLabel;

#[derive(Clone, Debug)]
pub struct DumpReport {
    pub path: PathBuf,
    pub bytes: usize,
    pub app: AppLabel,
    pub windows: usize,
    /// How many of the windows that the caller means were left out, because they are denied or do
    /// not answer.
    pub omitted_windows: usize,
    pub text: DumpText,
}
