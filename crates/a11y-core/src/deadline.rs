//! When a call must give up.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::{Code, Error, Result};

/// A flag that another thread raises to stop a call.
#[derive(Clone, Default)]
pub struct Cancel {
    flag: Arc<AtomicBool>,
    also: Option<Arc<dyn Fn() -> bool + Send + Sync>>,
}

impl Cancel {
    pub fn cancel(&self) {
        self.flag.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.flag.load(Ordering::Relaxed) || self.also.as_ref().is_some_and(|test| test())
    }

    /// The same flag, which also counts as raised while `test` holds. That is asked very often.
    pub fn or(&self, test: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { flag: self.flag.clone(), also: Some(Arc::new(test)) }
    }
}

impl std::fmt::Debug for Cancel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.flag.fmt(f)
    }
}

impl From<Arc<AtomicBool>> for Cancel {
    fn from(flag: Arc<AtomicBool>) -> Self {
        Self { flag, also: None }
    }
}

/// The time by which a call must end, and its cancel flag.
#[derive(Clone, Debug)]
pub struct Deadline {
    at: Instant,
    cancel: Cancel,
}

impl Deadline {
    /// The longest that anything blocks without looking at the cancel flag.
    const SLICE: Duration = Duration::from_millis(50);

    pub fn new(limit: Duration, cancel: Cancel) -> Self {
        Self { at: Instant::now() + limit, cancel }
    }

    /// A deadline that cannot be cancelled, for clean-up that must happen anyway.
    pub fn after(limit: Duration) -> Self {
        Self::new(limit, Cancel::default())
    }

    /// This deadline, or an earlier one.
    pub fn within(&self, limit: Duration) -> Self {
        Self::new(limit.min(self.remaining()), self.cancel.clone())
    }

    pub fn remaining(&self) -> Duration {
        self.at.saturating_duration_since(Instant::now())
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancel.is_cancelled()
    }

    pub fn is_expired(&self) -> bool {
        self.is_cancelled() || self.remaining().is_zero()
    }

    pub fn check(&self) -> Result<()> {
        if self.is_cancelled() {
            Err(Error::new(Code::Timeout, "the call was cancelled"))
        } else if self.remaining().is_zero() {
            Err(Error::new(Code::Timeout, "the call ran out of time"))
        } else {
            Ok(())
        }
    }

    /// How long to block before checking again.
    pub fn slice(&self) -> Duration {
        self.remaining().min(Self::SLICE)
    }

    /// Lets `time` pass, or less if the deadline comes first.
    pub fn sleep(&self, time: Duration) {
        let until = self.within(time);
        while !until.is_expired() {
            std::thread::sleep(until.slice());
        }
    }
}
