//! Runs each request on its own thread. A blocked COM call cannot be interrupted, so its thread is
//! abandoned.

use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use a11y_core::{AppId, Code, Deadline, Error, Result};
use foldhash::HashMap;
use parking_lot::Mutex;

/// Counts both working and blocked threads. The limit stops one frozen app from using up the
/// threads of the others.
const MAX_THREADS_PER_APP: usize = 8;
const MAX_THREADS: usize = 64;
const POLL_INTERVAL: Duration = Duration::from_millis(20);

type Counts = Arc<Mutex<HashMap<AppId, usize>>>;

#[derive(Default)]
pub(crate) struct Workers(Counts);

/// Counts one thread against its app's limit until it is dropped.
struct Permit(Counts, AppId);

impl Drop for Permit {
    fn drop(&mut self) {
        let mut counts = self.0.lock();
        counts.entry(self.1).and_modify(|count| *count -= 1);
        counts.retain(|_, count| *count > 0);
    }
}

impl Workers {
    /// Runs `work` on a new thread. Returns `None` if the deadline passes or `should_abandon`
    /// returns true first.
    pub(crate) fn run<T: Send + 'static>(
        &self,
        app: AppId,
        deadline: &Deadline,
        mut should_abandon: impl FnMut() -> bool,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<Option<T>> {
        deadline.check()?;
        let permit = self.acquire_permit(app)?;
        let (sender, receiver) = channel();
        let started = std::thread::Builder::new().name("a11y-uia".into()).spawn(move || {
            let result = work();
            drop(permit);
            _ = sender.send(result);
        });
        started.map_err(|error| {
            Error::new(Code::Internal, format!("cannot start a thread: {error}"))
        })?;
        loop {
            match receiver.recv_timeout(deadline.slice().min(POLL_INTERVAL)) {
                Ok(result) => return result.map(Some),
                Err(RecvTimeoutError::Timeout) if deadline.is_expired() || should_abandon() => {
                    return Ok(None);
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Error::new(
                        Code::Internal,
                        "a call to UI Automation failed inside",
                    )
                    .after_sending());
                }
            }
        }
    }

    pub(crate) fn has_pending_call(&self, app: AppId) -> bool {
        self.0.lock().contains_key(&app)
    }

    fn acquire_permit(&self, app: AppId) -> Result<Permit> {
        let mut counts = self.0.lock();
        if counts.get(&app).is_some_and(|&count| count >= MAX_THREADS_PER_APP)
            || counts.values().sum::<usize>() >= MAX_THREADS
        {
            return Err(Error::new(
                Code::NotResponding,
                "too many earlier calls are still unanswered",
            ));
        }
        *counts.entry(app).or_default() += 1;
        Ok(Permit(self.0.clone(), app))
    }
}
