//! The audit log has a line of JSON for each call. No field of it can hold what was typed or read.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use a11y_core::{CallId, Code, Error, Result, Role};
use foldhash::HashMap;
use parking_lot::Mutex;
use serde_json::json;

use crate::command::tool::ToolId;
use crate::render::label::quote_path;
use crate::report::action::Verdict;
use crate::runtime::call::{AuditFacts, Call};

/// With less than this left on its disk, the log counts as full.
const MIN_FREE_BYTES: u64 = 64 << 10;

/// How many older files are kept beside the log.
pub const MAX_ROTATED_LOGS: u32 = 5;

pub(crate) struct AuditedTool {
    pub(crate) tool: ToolId,
    pub(crate) id: CallId,
    /// Whether it is a part of another tool's call, whose id it has.
    pub(crate) is_step: bool,
}

#[derive(Default)]
pub(crate) struct AuditLog {
    /// The lines that could not be written after their calls, by file. No call begins until they are.
    unwritten: Mutex<HashMap<PathBuf, String>>,
}

impl AuditLog {
    /// Runs `work` and logs it. Work that cannot be logged is not begun.
    pub(crate) fn record<T>(
        &self,
        call: &Call,
        AuditedTool { tool, id, is_step }: AuditedTool,
        verdict: impl FnOnce(&T) -> Option<Verdict>,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let Some(path) = &call.settings().audit_log else { return work() };
        // A log that cannot be renamed goes on growing, which loses nothing.
        _ = rotate_if_full(path, u64::from(call.settings().audit_log_kb) << 10);
        let mut file = self.open(path).map_err(|error| {
            let message = format!(
                "cannot write the audit log {}, so nothing was done: {error}",
                quote_path(path)
            );
            Error::new(Code::Unsupported, message).with_hint("mend that, or change audit_log")
        })?;
        let time = humantime::format_rfc3339_millis(call.wall_time()).to_string();
        let started = call.now();
        let result = work();
        let AuditFacts { app, role, was_confirmed } = call.audit.lock().clone();
        let verdict = match &result {
            Ok(value) => verdict(value).map_or("ok".to_owned(), |verdict| verdict.to_string()),
            Err(error) => error.code().to_string(),
        };
        let mut line = json!({
            "time": time,
            "id": id,
            "tool": tool.name(),
            "app": app,
            "role": role.map(Role::as_str),
            "verdict": verdict,
            "confirmed": was_confirmed,
            "ms": (call.since(started).as_secs_f64() * 10_000.0).round() / 10.0,
        });
        if is_step {
            line["step"] = true.into();
        }
        if let Some(caller) = &call.settings().caller {
            line["caller"] = caller.as_str().into();
        }
        // An error now would invite a repeat of what has been done. The next call is refused instead.
        _ = self.append(path, &mut file, &format!("{line}\n"));
        result
    }

    /// Opens the log, and checks as far as possible that it will take another line.
    fn open(&self, path: &Path) -> io::Result<File> {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let mut file = options.create(true).append(true).open(path)?;
        let is_full = || fs4::available_space(path).is_ok_and(|free| free < MIN_FREE_BYTES);
        if file.metadata()?.is_file() && is_full() {
            return Err(io::ErrorKind::StorageFull.into());
        }
        // A device that takes nothing refuses even an empty write.
        let _ = file.write(&[])?;
        self.append(path, &mut file, "")?;
        Ok(file)
    }

    fn append(&self, path: &Path, file: &mut File, line: &str) -> io::Result<()> {
        let mut unwritten = self.unwritten.lock();
        let lines = unwritten.remove(path).unwrap_or_default() + line;
        // One write keeps the lines of several processes from mixing.
        file.write_all(lines.as_bytes()).inspect_err(|_| {
            // A part may have been written, so the next try starts a new line.
            unwritten.insert(path.to_owned(), format!("\n{}", lines.trim_start()));
        })
    }
}

/// The path of an older log. The higher its number, the older it is.
pub fn rotated_log(path: &Path, number: u32) -> PathBuf {
    path.with_added_extension(number.to_string())
}

fn rotate_if_full(path: &Path, limit: u64) -> io::Result<()> {
    // A link, such as `/dev/stdout`, leads to a file that is someone else's to rotate.
    let is_full = || path.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() >= limit);
    if limit == 0 || !is_full() {
        return Ok(());
    }
    let lock = File::create(path.with_added_extension("lock"))?;
    // Another process may be rotating it, or may just have done so.
    if lock.try_lock().is_err() || !is_full() {
        return Ok(());
    }
    // Only as many move as must, so a try that fails halfway cannot push out more files each time.
    let free = (1..MAX_ROTATED_LOGS).find(|&number| !rotated_log(path, number).exists());
    for number in (1..free.unwrap_or(MAX_ROTATED_LOGS)).rev() {
        fs::rename(rotated_log(path, number), rotated_log(path, number + 1))?;
    }
    fs::rename(path, rotated_log(path, 1))
}
