//! Keeps two runs from working on the same results.

use std::fs::{File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use a11y_core::{Code, Error, Result};
use a11y_engine::quote_path;

/// The daemon needs a moment to end the run of a command that was killed.
const ATTEMPTS: usize = 100;
const RETRY_INTERVAL: Duration = Duration::from_millis(50);

/// The results are replaced after each row, so the lock is on a file beside them.
pub(crate) struct ResultsLock {
    file: File,
    path: PathBuf,
}

impl ResultsLock {
    /// `pause` waits between attempts.
    pub(crate) fn take(results: &Path, pause: impl Fn(Duration) -> Result<()>) -> Result<Self> {
        let real = results.canonicalize().unwrap_or_else(|_| results.to_owned());
        let path = real.with_file_name(format!(
            ".{}.a11y-lock",
            real.file_name().unwrap_or_default().display()
        ));
        let failure =
            |error| Error::invalid(format!("cannot lock {}: {error}", quote_path(results)));
        for _ in 0..ATTEMPTS {
            let file = File::options()
                .write(true)
                .create(true)
                .truncate(false)
                .open(&path)
                .map_err(failure)?;
            match file.try_lock() {
                Ok(()) if file.metadata().map_err(failure)?.len() == 0 => {
                    return Ok(Self { file, path });
                }
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => pause(RETRY_INTERVAL)?,
                Err(TryLockError::Error(error)) => return Err(failure(error)),
            }
        }
        Err(Error::new(Code::Leased, format!("another run is writing {}", quote_path(results)))
            .with_hint("wait for it to end"))
    }
}

impl Drop for ResultsLock {
    fn drop(&mut self) {
        // A run that has opened the file already sees from its content that it has been removed.
        if std::fs::remove_file(&self.path).is_ok() {
            _ = self.file.write_all(b"removed");
        }
    }
}
