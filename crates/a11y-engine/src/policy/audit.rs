//! The audit log: a line of JSON for each call. It has no field that could hold what was typed or read.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use a11y_core::{Code, Error, Result, Role};
use foldhash::HashMap;
use parking_lot::Mutex;
use serde_json::json;

use crate::files::shown;
use crate::{Call, Verdict};

#[derive(Default)]
pub(crate) struct Touched {
    pub(crate) app: Option<String>,
    pub(crate) role: Option<Role>,
    pub(crate) was_confirmed: bool,
}

/// The lines that could not be written after their calls. Until they are, no other call is begun.
#[derive(Default)]
pub(crate) struct UnwrittenLines(Mutex<HashMap<PathBuf, String>>);

/// With less than this left on its disk, the log is taken to be full.
const MIN_FREE_BYTES: u64 = 64 << 10;

impl UnwrittenLines {
    /// Opens the log, and makes sure as far as can be that it will take another line.
    fn open(&self, path: &Path) -> io::Result<File> {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let mut log = options.create(true).append(true).open(path)?;
        let is_full = || fs4::available_space(path).is_ok_and(|free| free < MIN_FREE_BYTES);
        if log.metadata()?.is_file() && is_full() {
            return Err(io::ErrorKind::StorageFull.into());
        }
        // A device that takes nothing refuses even an empty write.
        let _ = log.write(&[])?;
        self.write(path, &mut log, "").map(|()| log)
    }

    fn write(&self, path: &Path, log: &mut File, line: &str) -> io::Result<()> {
        let mut unwritten = self.0.lock();
        let lines = unwritten.remove(path).unwrap_or_default() + line;
        // In one write, so that the lines of several processes do not mix.
        log.write_all(lines.as_bytes()).inspect_err(|_| {
            // A part of them may have been written, so they start a new line.
            unwritten.insert(path.to_owned(), format!("\n{}", lines.trim_start()));
        })
    }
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
        let lines = &self.engine.unwritten_audit_lines;
        let mut log = lines.open(path).map_err(|error| {
            let message =
                format!("cannot write the audit log {}, so nothing was done: {error}", shown(path));
            Error::new(Code::Unsupported, message).with_hint("mend that, or change audit_log")
        })?;
        let call = Self { touched: Default::default(), ..self.clone() };
        let time = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
        let done = work(&call);
        let Touched { app, role, was_confirmed } = std::mem::take(&mut *call.touched.lock());
        let verdict = match &done {
            Ok(done) => verdict(done).map_or("ok".to_owned(), |verdict| verdict.to_string()),
            Err(error) => error.code().to_string(),
        };
        let line = json!({"time": time, "tool": tool, "app": app, "role": role.map(Role::as_str), "verdict": verdict, "confirmed": was_confirmed});
        // An error now would invite a repeat of what has been done. The next call is refused instead.
        _ = lines.write(path, &mut log, &format!("{line}\n"));
        done
    }
}
