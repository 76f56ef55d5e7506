//! The macOS back end of a11y. Programs depend on `a11y-desktop`, not on this crate.
//!
//! This crate has all the logic. It also builds on Linux, where it is tested against stand-ins for
//! the C API and the [`Host`].

#![cfg(unix)]

mod access;
mod accessibility;
mod act;
mod apps;
mod bundles;
mod cache;
mod capture;
mod control;
mod cursor;
mod ffi;
pub mod host;
mod input;
mod launch;
mod layers;
mod menu_items;
mod node;
mod ocr;
mod panes;
mod parallel;
mod pasteboard;
mod shell;
mod table;
mod text;
mod translate;
mod walk;

use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, channel};

use a11y_core::backend::Backends;
use a11y_core::{Code, Deadline, Error, Result};
use parking_lot::Mutex;

pub use access::request_permissions;
use apps::{Apps, DesktopSnapshot};
use host::Host;

/// Implements every back end for macOS. Clones share their caches.
#[derive(Clone)]
pub struct Mac {
    host: Arc<dyn Host>,
    apps: Arc<Apps>,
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
            keyring: None,
            clock: a11y_core::system_clock(),
        }
    }

    /// Runs a call that has no timeout on a thread that can be abandoned. The thread holds `lock`,
    /// so at most one is ever stuck in the call. Returns `None` if the deadline passes first.
    fn run_exclusive<T: Send + 'static>(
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

    fn snapshot(&self) -> Result<DesktopSnapshot> {
        self.apps.snapshot(&*self.host)
    }

    /// Fails if the permission is missing or the screen is locked. Without the permission, macOS
    /// drops events without an error.
    fn require_usable(&self) -> Result<()> {
        access::require_trust(&*self.host)?;
        access::require_unlocked(&*self.host).inspect(|()| self.host.stay_awake())
    }
}
