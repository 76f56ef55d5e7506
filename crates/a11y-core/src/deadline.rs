//! Deadlines and cancellation.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::{Clock, Error, Interruption, Result, system_clock};

/// A flag that another thread sets to stop a call.
#[derive(Clone, Default)]
pub struct Cancel {
    flag: Arc<AtomicBool>,
    condition: Option<Arc<dyn Fn() -> bool + Send + Sync>>,
}

impl Cancel {
    pub fn cancel(&self) {
        self.flag.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.flag.load(Ordering::Relaxed) || self.condition.as_ref().is_some_and(|test| test())
    }

    /// Returns the same flag, which also counts as set while `test` returns true. `test` is called
    /// very often, so it must be cheap.
    pub fn or(&self, test: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { flag: self.flag.clone(), condition: Some(Arc::new(test)) }
    }
}

impl std::fmt::Debug for Cancel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.flag.fmt(f)
    }
}

impl From<Arc<AtomicBool>> for Cancel {
    fn from(flag: Arc<AtomicBool>) -> Self {
        Self { flag, condition: None }
    }
}

/// The time by which a call must end, with its cancel flag and the clock that it runs on.
#[derive(Clone)]
pub struct Deadline {
    at: Instant,
    cancel: Cancel,
    clock: Arc<dyn Clock>,
}

impl std::fmt::Debug for Deadline {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Deadline").field("remaining", &self.remaining()).finish_non_exhaustive()
    }
}

impl Deadline {
    /// The longest time that anything blocks without checking the cancel flag.
    const SLICE: Duration = Duration::from_millis(50);

    /// A deadline on the system's clock.
    pub fn new(limit: Duration, cancel: Cancel) -> Self {
        Self::with_clock(system_clock(), limit, cancel)
    }

    pub fn with_clock(clock: Arc<dyn Clock>, limit: Duration, cancel: Cancel) -> Self {
        Self { at: clock.now() + limit, cancel, clock }
    }

    /// A deadline that cannot be cancelled, for clean-up that must happen anyway.
    pub fn after(limit: Duration) -> Self {
        Self::new(limit, Cancel::default())
    }

    /// The earlier of this deadline and `limit` from now.
    pub fn within(&self, limit: Duration) -> Self {
        self.until(self.clock.now() + limit.min(self.remaining()))
    }

    /// The earlier of this deadline and `at`.
    pub fn until(&self, at: Instant) -> Self {
        Self { at: at.min(self.at), ..self.clone() }
    }

    pub fn end(&self) -> Instant {
        self.at
    }

    pub fn remaining(&self) -> Duration {
        self.at.saturating_duration_since(self.clock.now())
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancel.is_cancelled()
    }

    pub fn is_expired(&self) -> bool {
        self.is_cancelled() || self.remaining().is_zero()
    }

    pub fn check(&self) -> Result<()> {
        if self.is_cancelled() {
            Err(Error::interrupted(Interruption::Cancelled))
        } else if self.remaining().is_zero() {
            Err(Error::interrupted(Interruption::TimedOut))
        } else {
            Ok(())
        }
    }

    /// How long to block before checking the cancel flag again.
    pub fn slice(&self) -> Duration {
        self.remaining().min(Self::SLICE)
    }

    /// Sleeps for `time`, or until the deadline if that comes first.
    pub fn sleep(&self, time: Duration) {
        self.within(time).wait();
    }

    /// Blocks until the deadline expires or is cancelled.
    pub fn wait(&self) {
        while !self.is_expired() {
            self.clock.sleep(self.slice());
        }
    }
}
