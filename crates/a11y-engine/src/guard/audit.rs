//! The audit log: a line of JSON for each call. It has no field that could hold what was typed or read.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::time::SystemTime;

use a11y_core::{Code, Error, Result, Role};
use serde_json::json;

use crate::files::shown;
use crate::{Call, Verdict};

#[derive(Default)]
pub(crate) struct Touched {
    pub(crate) app: Option<String>,
    pub(crate) role: Option<Role>,
    pub(crate) was_confirmed: bool,
}

fn open(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).append(true).open(path)
}

impl<'a> Call<'a> {
    /// Does `work`, and logs it. What cannot be logged is not begun.
    pub fn audited<T>(
        &self,
        tool: &str,
        verdict: impl FnOnce(&T) -> Option<Verdict>,
        work: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<T> {
        let Some(path) = &self.settings().audit_log else { return work(self) };
        let unwritten = |error: io::Error| {
            Error::new(
                Code::Unsupported,
                format!("cannot write the audit log {}: {error}", shown(path)),
            )
            .next("mend that, or change audit_log")
        };
        let (mut log, call) =
            (open(path).map_err(unwritten)?, Self { touched: Default::default(), ..self.clone() });
        let time = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
        let done = work(&call);
        let Touched { app, role, was_confirmed } = std::mem::take(&mut *call.touched.lock());
        let verdict = match &done {
            Ok(done) => verdict(done).map_or("ok".to_owned(), |verdict| verdict.to_string()),
            Err(error) => error.code().to_string(),
        };
        let line = json!({"time": time, "tool": tool, "app": app, "role": role.map(Role::as_str), "verdict": verdict, "confirmed": was_confirmed});
        // In one write, so that the lines of several processes do not mix.
        let written = log.write_all(format!("{line}\n").as_bytes());
        written
            .map_err(|error| {
                unwritten(error)
                    .seeing([format!("the call itself ended as: {verdict}")])
                    .after_sending()
            })
            .and(done)
    }
}
