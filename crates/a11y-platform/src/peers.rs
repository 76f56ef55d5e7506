//! Coordinates a11y's processes through files. A lease is a locked file, which the system unlocks
//! when its holder dies.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use a11y_core::backend::{Environment, Peers, Resource, Timestamp};
use a11y_core::{Code, Deadline, Error, Interruption, Result};

use crate::private::{self, Lock};

const POLL_INTERVAL: Duration = Duration::from_millis(2);

const STOP_FILE: &str = "stopped";
const TAKEOVER_FILE: &str = "taken-over";
/// Each call locks the takeover's file for a moment, to see whether it is free.
const TAKEOVER_TIMEOUT: Duration = Duration::from_millis(500);

pub(crate) struct Files {
    environment: Environment,
    stop_files: OnceLock<Vec<PathBuf>>,
}

impl Files {
    pub(crate) fn new(environment: Environment) -> Self {
        Self { environment, stop_files: OnceLock::new() }
    }

    fn is_stopped(&self) -> bool {
        let files = self.stop_files.get_or_init(|| stop_files(&self.environment));
        files.iter().any(|file| file.exists())
    }
}

/// The files whose existence means that `a11y stop` is in force. A headless desktop also obeys the
/// user's file, and that of the session which
/// drives it, but its own file has no effect outside it.
fn stop_files(environment: &Environment) -> Vec<PathBuf> {
    let driver = (!environment.is_own()).then(|| private::session_folder(&Environment::default()));
    let folders =
        [private::session_folder(environment), private::user_folder()].into_iter().chain(driver);
    folders.flatten().map(|folder| folder.join(STOP_FILE)).collect()
}

/// Creates or removes this session's stop file, and returns whether callers are stopped afterwards.
pub fn set_stopped(is_stopped: bool) -> Result<bool> {
    let set = |file: PathBuf| match is_stopped {
        true => fs::write(file, ""),
        false if file.exists() => fs::remove_file(file),
        false => Ok(()),
    };
    let environment = Environment::default();
    let result =
        private::session_folder(&environment).and_then(|folder| set(folder.join(STOP_FILE)));
    result.map_err(|error| {
        Error::new(Code::Unsupported, format!("cannot tell the other processes: {error}"))
    })?;
    Ok(Files::new(environment).is_stopped())
}

/// For as long as this exists, every call on its desktop fails with `user_active`.
pub struct Takeover {
    _lock: File,
}

fn takeover_file(environment: &Environment) -> Option<PathBuf> {
    Some(Path::new(&environment.get(Environment::PRIVATE_MARKER)?).join(TAKEOVER_FILE))
}

impl Takeover {
    /// Returns `None` if someone else has taken this private desktop over.
    pub fn begin(environment: &Environment) -> io::Result<Option<Self>> {
        let file = File::create(takeover_file(environment).ok_or(io::ErrorKind::NotFound)?)?;
        let until = Deadline::after(TAKEOVER_TIMEOUT);
        while file.try_lock().is_err() {
            if until.is_expired() {
                return Ok(None);
            }
            until.sleep(POLL_INTERVAL);
        }
        Ok(Some(Self { _lock: file }))
    }
}

pub(crate) fn is_taken_over(environment: &Environment) -> bool {
    let file = takeover_file(environment).and_then(|path| File::open(path).ok());
    file.is_some_and(|file| matches!(file.try_lock_shared(), Err(fs::TryLockError::WouldBlock)))
}

/// A shell pattern for the leases and timestamps of one screen.
#[cfg(target_os = "linux")]
pub(crate) fn screen_files(environment: &Environment) -> io::Result<String> {
    Ok(format!("{}/{}-*", private::user_folder()?.display(), private::screen_name(environment)?))
}

fn update_timestamp_file(
    environment: &Environment,
    stamp: Timestamp,
    edit: &mut dyn FnMut(&mut SystemTime),
) -> io::Result<()> {
    let per_screen_path = |what: &str| {
        io::Result::Ok(
            private::user_folder()?
                .join(format!("{}-{what}.time", private::screen_name(environment)?)),
        )
    };
    let path = match stamp {
        Timestamp::OwnInput => per_screen_path("input")?,
        Timestamp::Click => per_screen_path("click")?,
        Timestamp::InputTaken => per_screen_path("taken")?,
        Timestamp::RateLimit(rate) => {
            private::session_folder(environment)?.join(format!("pace-{rate}.time"))
        }
    };
    let mut file =
        File::options().create(true).truncate(false).read(true).write(true).open(path)?;
    file.lock()?;
    let mut bytes = [0; 8];
    // A new file is empty, and reads as the epoch.
    _ = file.read_exact(&mut bytes);
    let mut time = SystemTime::UNIX_EPOCH + Duration::from_nanos(u64::from_le_bytes(bytes));
    edit(&mut time);
    file.rewind()?;
    let written = file.write_all(
        &(time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_nanos() as u64)
            .to_le_bytes(),
    );
    file.unlock().and(written)
}

fn wait_for_lock(path: &Path, until: &Deadline) -> io::Result<Option<Lock>> {
    loop {
        match Lock::try_take(path)? {
            None if !until.is_expired() => until.sleep(POLL_INTERVAL),
            lock => return Ok(lock),
        }
    }
}

fn acquire_lease(
    environment: &Environment,
    resource: Resource,
    until: &Deadline,
) -> io::Result<Option<Lock>> {
    let folder = private::user_folder()?;
    let screen = private::screen_name(environment)?;
    let name = match resource {
        Resource::App(0) => format!("{screen}-shell"),
        Resource::App(pid) => format!("app-{pid}"),
        Resource::RealInput => format!("{screen}-input"),
        Resource::Clipboard => format!("{screen}-clipboard"),
    };
    // The waiting process holds this second lock, so a holder that releases the lease and asks
    // again at once cannot starve it.
    let Some(_queue_lock) = wait_for_lock(&folder.join(format!("{name}.next")), until)? else {
        return Ok(None);
    };
    wait_for_lock(&folder.join(format!("{name}.lease")), until)
}

impl Peers for Files {
    fn lease(&self, resource: Resource, until: &Deadline) -> Result<Option<Box<dyn Send>>> {
        let lock = acquire_lease(&self.environment, resource, until).map_err(|error| {
            Error::new(Code::Unsupported, format!("cannot take turns with other callers: {error}"))
                .with_hint("make that folder this user's own, and writable")
        })?;
        Ok(lock.map(|lock| Box::new(lock) as _))
    }

    /// Errors are ignored here. Whatever prevents writing the timestamp also prevents taking a
    /// lease, and that failure is reported.
    fn update_timestamp(&self, stamp: Timestamp, edit: &mut dyn FnMut(&mut SystemTime)) {
        _ = update_timestamp_file(&self.environment, stamp, edit);
    }

    fn halt(&self) -> Option<Interruption> {
        let taken_over = || is_taken_over(&self.environment).then_some(Interruption::TakenOver);
        self.is_stopped().then_some(Interruption::Stopped).or_else(taken_over)
    }
}
