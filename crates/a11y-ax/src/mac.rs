//! The back ends for a running Mac.

use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, channel};

use a11y_core::backend::Backends;
use a11y_core::{Code, Deadline, Error, Result};
use parking_lot::Mutex;

use crate::access;
use crate::apps::{Apps, DesktopSnapshot};
use crate::host::Host;

/// Implements every back end for macOS. Clones share their caches.
#[derive(Clone)]
pub struct Mac {
    pub(crate) host: Arc<dyn Host>,
    pub(crate) apps: Arc<Apps>,
}

impl Mac {
    pub fn with_host(host: Arc<dyn Host>) -> Self {
        Self { host, apps: Arc::default() }
    }

    pub fn backends(&self) -> Backends {
        let own = || Box::new(self.clone());
        Backends {
            accessibility: own(),
            windows: own(),
            input: own(),
            clipboard: own(),
            launcher: own(),
            capture: own(),
            ocr: own(),
            cursor: own(),
            person: own(),
            peers: None,
            processes: Some(own()),
            keyring: None,
            clock: a11y_core::system_clock(),
        }
    }

    /// Runs a call that has no timeout on a thread that can be abandoned. The thread holds `lock`,
    /// so at most one is ever stuck in the call. Returns `None` if the deadline passes first.
    pub(crate) fn run_exclusive<T: Send + 'static>(
        &self,
        lock: &'static Mutex<()>,
        deadline: &Deadline,
        work: impl FnOnce(&dyn Host) -> Result<T> + Send + 'static,
    ) -> Result<Option<T>> {
        let host = self.host.clone();
        let until = deadline.clone();
        let (sender, receiver) = channel();
        let run = move || {
            lock.try_lock_for(until.remaining())
                .filter(|_| !until.is_expired())
                .map(|_guard| sender.send(work(&*host)).is_ok())
        };
        let started = std::thread::Builder::new().spawn(run);
        started.map_err(|error| {
            Error::new(Code::Internal, format!("cannot start a thread: {error}"))
        })?;
        loop {
            match receiver.recv_timeout(deadline.slice()) {
                Ok(result) => return result.map(Some),
                Err(RecvTimeoutError::Timeout) if !deadline.is_expired() => {}
                Err(_) => return Ok(None),
            }
        }
    }

    pub(crate) fn snapshot(&self) -> Result<DesktopSnapshot> {
        self.apps.snapshot(&*self.host)
    }

    /// Fails if the permission is missing or the screen is locked. Without the permission, macOS
    /// drops events without an error.
    pub(crate) fn require_usable(&self) -> Result<()> {
        access::require_trust(&*self.host)?;
        access::require_unlocked(&*self.host).inspect(|()| self.host.stay_awake())
    }
}
