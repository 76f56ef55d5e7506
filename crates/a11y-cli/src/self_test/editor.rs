//! Drives a text editor on scratch files. The editor may also have the user's own files open, so
//! each call identifies its window by the scratch file's name, and fails if the title no longer
//! contains that name.

use std::path::PathBuf;
use std::time::Duration;

use a11y_core::text::quote_short;
use a11y_core::{Cancel, Code, Deadline, Error, Result};
use a11y_engine::{Caller, Engine, Executor};
use a11y_tools::Session;
use serde_json::{Value, json};
use tempfile::TempDir;

/// Every text that the self-test writes to the scratch file starts with this prefix.
pub(super) const TEXT_PREFIX: &str = "Quick brown fox";
/// Without a byte order mark, some editors would read the file in the system's code page.
const BYTE_ORDER_MARK: char = '\u{feff}';
const TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct Editor<'a> {
    engine: &'a Engine,
    caller: &'a Caller,
    stop: Cancel,
    folder: TempDir,
    /// The names of the two scratch files, without their extension.
    pub(super) names: [String; 2],
    /// The editor's process id, if the self-test started it.
    started_pid: Option<u64>,
}

pub(super) fn require(condition: bool, message: &str) -> Result<()> {
    if condition { Ok(()) } else { Err(Error::new(Code::Mismatch, message)) }
}

impl<'a> Editor<'a> {
    pub(super) fn open(
        engine: &'a Engine,
        caller: &'a Caller,
        stop: Cancel,
        wanted: Option<&str>,
    ) -> Result<(Self, String)> {
        let write_error =
            |error| Error::new(Code::Unsupported, format!("cannot write a scratch file: {error}"));
        let folder = tempfile::Builder::new().prefix("a11y-").tempdir().map_err(write_error)?;
        let names = ["first", "second"].map(|name| {
            format!("{name}-{}", folder.path().file_name().unwrap_or_default().display())
        });
        let mut editor = Self { engine, caller, stop, folder, names, started_pid: None };
        for name in &editor.names {
            std::fs::write(editor.file(name, "txt"), format!("{BYTE_ORDER_MARK}{TEXT_PREFIX}"))
                .map_err(write_error)?;
        }
        let programs =
            if wanted.is_some() { wanted.as_slice() } else { a11y_platform::STOCK_EDITORS };
        for program in programs {
            let opened = match editor.call(
                "open",
                json!({"what": program, "args": [editor.file(&editor.names[0], "txt")]}),
            ) {
                Err(error) if error.code() == Code::NotFound && error.is_retryable() => continue,
                opened => opened?,
            };
            editor.started_pid =
                opened["pid"].as_u64().filter(|pid| opened["window"] == format!("pid:{pid}"));
            editor.call_on_file("wait", json!({}))?;
            return Ok((editor, format!("{program} shows the scratch file")));
        }
        Err(Error::new(
            Code::NotFound,
            format!("found none of {}; name an editor after --self-test", programs.join(", ")),
        ))
    }

    pub(super) fn file(&self, name: &str, extension: &str) -> PathBuf {
        self.folder.path().join(format!("{name}.{extension}"))
    }

    pub(super) fn call(&self, name: &str, arguments: Value) -> Result<Value> {
        let arguments = arguments.as_object().cloned().unwrap_or_default();
        let executor = Executor::new(self.engine, self.caller, self.stop.clone());
        Ok(Session::new(self.caller.clone())
            .call_tool(&executor, &drop, name, arguments)?
            .into_json())
    }

    pub(super) fn call_on_file(&self, name: &str, mut arguments: Value) -> Result<Value> {
        arguments["window"] = json!(self.names[0]);
        self.call(name, arguments)
    }

    pub(super) fn press(&self, keys: &str) -> Result<()> {
        self.call_on_file("key", json!({"keys": keys})).map(drop)
    }

    /// Saves the file, and waits for its contents to end with `end`.
    pub(super) fn save_and_expect(&self, end: &str) -> Result<()> {
        self.press("Cmd+S")?;
        let until = Deadline::new(TIMEOUT, self.stop.clone());
        loop {
            let bytes = std::fs::read(self.file(&self.names[0], "txt")).unwrap_or_default();
            let text = String::from_utf8_lossy(&bytes);
            let text = text.trim_start_matches(BYTE_ORDER_MARK).trim_end();
            let is_expected = text.starts_with(TEXT_PREFIX) && text.ends_with(end);
            if is_expected || until.is_expired() {
                return require(
                    is_expected,
                    &format!("the saved file holds {}", quote_short(text)),
                );
            }
            until.sleep(Duration::from_millis(20));
        }
    }

    fn is_gone(&self, window: &str, wait: Duration) -> bool {
        let arguments = json!({"window": window, "until": "gone", "timeout_ms": wait.as_millis()});
        self.call("wait", arguments).is_ok()
    }

    /// Closes the scratch files, and the editor if we started it.
    pub(super) fn close(&mut self) -> Result<&'static str> {
        self.stop = Cancel::default();
        for name in self.names.iter().rev().filter(|name| !self.is_gone(name, Duration::ZERO)) {
            self.call("key", json!({"window": name, "keys": "Cmd+W"}))?;
            self.is_gone(name, TIMEOUT / 5);
        }
        let app = self.started_pid.map(|pid| format!("pid:{pid}"));
        if let Some(app) = app.filter(|app| !self.is_gone(app, Duration::ZERO)) {
            self.call("window", json!({"window": app, "action": "close"}))?;
        }
        let is_closed = self.names.iter().all(|name| self.is_gone(name, TIMEOUT / 5));
        require(is_closed, "a scratch file is still open: close it without saving")
            .map(|()| "the scratch files are closed")
    }
}
