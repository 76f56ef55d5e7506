//! A thread for each request. A COM call that is stuck cannot be interrupted, so its thread is given up.

use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use a11y_core::{AppId, Code, Deadline, Error, Result};
use foldhash::HashMap;
use parking_lot::Mutex;

/// At work or stuck. One app that never answers cannot use up the others' share.
const MAX_FOR_AN_APP: usize = 8;
const MAX_IN_ALL: usize = 64;
const POLL: Duration = Duration::from_millis(20);

type Counts = Arc<Mutex<HashMap<AppId, usize>>>;

#[derive(Default)]
pub(crate) struct Workers(Counts);

struct Counted(Counts, AppId);

impl Drop for Counted {
    fn drop(&mut self) {
        let mut counts = self.0.lock();
        counts.entry(self.1).and_modify(|count| *count -= 1);
        counts.retain(|_, count| *count > 0);
    }
}

impl Workers {
    /// None if the deadline came first, or `give_up` said so.
    pub(crate) fn run<T: Send + 'static>(
        &self,
        app: AppId,
        deadline: &Deadline,
        mut give_up: impl FnMut() -> bool,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<Option<T>> {
        deadline.check()?;
        let (pluralize, (sender, outcome)) = (self.count(app)?, channel());
        let started = std::thread::Builder::new().name("a11y-uia".into()).spawn(move || {
            let done = work();
            drop(pluralize);
            _ = sender.send(done);
        });
        started.map_err(|error| {
            Error::new(Code::Internal, format!("cannot start a thread: {error}"))
        })?;
        loop {
            match outcome.recv_timeout(deadline.slice().min(POLL)) {
                Ok(done) => return done.map(Some),
                Err(RecvTimeoutError::Timeout) if deadline.is_expired() || give_up() => {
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

    pub(crate) fn is_at_work(&self, app: AppId) -> bool {
        self.0.lock().contains_key(&app)
    }

    fn count(&self, app: AppId) -> Result<Counted> {
        let mut counts = self.0.lock();
        if counts.get(&app).is_some_and(|&count| count >= MAX_FOR_AN_APP)
            || counts.values().sum::<usize>() >= MAX_IN_ALL
        {
            return Err(Error::new(
                Code::NotResponding,
                "too many earlier calls are still unanswered",
            ));
        }
        *counts.entry(app).or_default() += 1;
        Ok(Counted(self.0.clone(), app))
    }
}
