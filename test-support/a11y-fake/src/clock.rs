//! A clock that moves only when something sleeps on it, so that a wait takes no real time.

use std::time::{Duration, Instant, SystemTime};

use a11y_core::Clock;
use parking_lot::Mutex;

pub(crate) struct FakeClock {
    start: (Instant, SystemTime),
    elapsed: Mutex<Duration>,
}

impl Default for FakeClock {
    fn default() -> Self {
        Self { start: (Instant::now(), SystemTime::now()), elapsed: Mutex::default() }
    }
}

impl FakeClock {
    pub(crate) fn elapsed(&self) -> Duration {
        *self.elapsed.lock()
    }
}

impl Clock for FakeClock {
    fn now(&self) -> Instant {
        self.start.0 + self.elapsed()
    }

    fn wall_time(&self) -> SystemTime {
        self.start.1 + self.elapsed()
    }

    fn sleep(&self, time: Duration) {
        *self.elapsed.lock() += time;
    }
}
