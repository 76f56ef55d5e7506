//! One command's access to the back ends, with its settings and its deadline.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use a11y_core::backend::{Accessibility, Backends, NativeWindow};
use a11y_core::{Cancel, Code, Deadline, Element, Error, Fields, Interruption, Load, Result, Role};
use a11y_policy::Settings;
use parking_lot::Mutex;

use crate::runtime::profile::Profile;
use crate::secrets::detect::mark_if_masked;
use crate::timing::{
    CLEANUP_ALLOWANCE, MAX_WAIT, STOP_POLL, TARGET_TIMEOUT, Timing, WORK_ALLOWANCE,
};

/// What the audit log records of a call, besides its tool and its verdict.
#[derive(Clone, Default)]
pub(crate) struct AuditFacts {
    pub(crate) app: Option<String>,
    pub(crate) role: Option<Role>,
    pub(crate) was_confirmed: bool,
}

#[derive(Clone)]
pub(crate) struct Call<'a> {
    pub(crate) backends: &'a Arc<Backends>,
    pub(crate) profile: &'a Profile,
    pub(crate) deadline: Deadline,
    pub(crate) audit: Arc<Mutex<AuditFacts>>,
    /// It replaces every default timeout.
    pub(crate) timeout: Option<Duration>,
    cancel: Cancel,
    /// It is putting things back, which `a11y stop` must not prevent.
    is_cleaning_up: bool,
}

impl<'a> Call<'a> {
    pub(crate) fn new(backends: &'a Arc<Backends>, profile: &'a Profile, cancel: Cancel) -> Self {
        let limit = WORK_ALLOWANCE.at(profile.settings.time_scale);
        let deadline = Deadline::with_clock(backends.clock.clone(), limit, cancel.clone());
        Self {
            backends,
            profile,
            deadline,
            audit: Arc::default(),
            timeout: None,
            cancel,
            is_cleaning_up: false,
        }
    }

    pub(crate) fn settings(&self) -> &'a Settings {
        &self.profile.settings
    }

    pub(crate) fn accessibility(&self) -> &'a dyn Accessibility {
        &*self.backends.accessibility
    }

    pub(crate) fn native_windows(&self) -> Result<Vec<NativeWindow>> {
        self.backends.windows.windows(&self.deadline)
    }

    pub(crate) fn require_unlocked(&self) -> Result<()> {
        self.backends.person.require_unlocked(&self.deadline)
    }

    pub(crate) fn now(&self) -> Instant {
        self.backends.clock.now()
    }

    pub(crate) fn wall_time(&self) -> SystemTime {
        self.backends.clock.wall_time()
    }

    pub(crate) fn since(&self, earlier: Instant) -> Duration {
        self.now().saturating_duration_since(earlier)
    }

    /// The duration of a timing under this caller's `time_scale`.
    pub(crate) fn time(&self, timing: impl Timing) -> Duration {
        timing.at(self.settings().time_scale)
    }

    /// The caller's timeout, or else the default.
    pub(crate) fn timeout_or(&self, given: Option<Duration>, default: impl Timing) -> Duration {
        given.or(self.timeout).unwrap_or_else(|| self.time(default))
    }

    /// How long a command with no timeout of its own waits for its target.
    pub(crate) fn target_timeout(&self) -> Duration {
        self.timeout_or(None, TARGET_TIMEOUT)
    }

    /// A deadline so far from now, or the call's own if that is sooner.
    pub(crate) fn within(&self, timing: impl Timing) -> Deadline {
        self.deadline.within(self.time(timing))
    }

    /// A deadline that may lie past the call's own, and that only cancelling cuts short.
    pub(crate) fn cancellable_for(&self, time: Duration) -> Deadline {
        Deadline::with_clock(self.backends.clock.clone(), time, self.cancel.clone())
    }

    /// A deadline that nothing cuts short.
    pub(crate) fn uncancellable_for(&self, timing: impl Timing) -> Deadline {
        Deadline::with_clock(self.backends.clock.clone(), self.time(timing), Cancel::default())
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.cancel.is_cancelled()
    }

    /// This call with a new deadline, which leaves it `wait` on top of its work.
    pub(crate) fn allowing(&self, wait: Duration) -> Result<Self> {
        check_wait_limit(wait)?;
        Ok(Self {
            deadline: self.cancellable_for(wait + self.time(WORK_ALLOWANCE)),
            ..self.clone()
        })
    }

    /// Like [`Self::allowing`], for an action, which `a11y stop` cancels too.
    pub(crate) fn stoppable(&self, wait: Duration) -> Self {
        let backends = self.backends.clone();
        let last_check = Mutex::new((self.now(), false));
        let cancel = self.cancel.or(move || {
            let (checked_at, is_stopped) = &mut *last_check.lock();
            let now = backends.clock.now();
            if !*is_stopped && now - *checked_at > STOP_POLL {
                *checked_at = now;
                *is_stopped = desktop_halt(&backends).is_some();
            }
            *is_stopped
        });
        let deadline = Deadline::with_clock(
            self.backends.clock.clone(),
            wait + self.time(WORK_ALLOWANCE),
            cancel.clone(),
        );
        Self { cancel, deadline, ..self.clone() }
    }

    /// This call with enough time to put things back, even if it has been cancelled.
    pub(crate) fn for_cleanup(&self) -> Self {
        let mut call = Self { is_cleaning_up: true, ..self.clone() };
        if self.is_cancelled() || self.deadline.remaining() < self.time(CLEANUP_ALLOWANCE) {
            call.deadline = self.uncancellable_for(CLEANUP_ALLOWANCE);
        }
        call
    }

    /// Fails if the settings could not be read, or while the person has halted all calls.
    pub(crate) fn require_enabled(&self) -> Result<()> {
        if let Some(error) = &self.profile.settings_error {
            return Err(error.clone());
        }
        match desktop_halt(self.backends) {
            Some(reason) if !self.is_cleaning_up => Err(Error::interrupted(reason)),
            _ => Ok(()),
        }
    }

    /// `what` completes "a11y is read-only, so it does not".
    pub(crate) fn require_writable(&self, what: &str) -> Result<()> {
        self.require_enabled()?;
        if self.settings().read_only {
            return Err(Error::new(
                Code::Denied,
                format!("a11y is read-only, so it does not {what}"),
            ));
        }
        Ok(())
    }

    /// Says so if the person has caused a cancellation by halting all calls.
    pub(crate) fn explain_stop(&self, error: Error) -> Error {
        match (error.interruption(), desktop_halt(self.backends)) {
            (Some(Interruption::Cancelled), Some(reason)) => error.with_reason(reason),
            _ => error,
        }
    }

    /// Runs one stage of a command, and logs its time.
    pub(crate) fn stage<T>(
        &self,
        stage: &'static str,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let started = self.now();
        let result = work();
        let error = result.as_ref().err().map(|error| error.code().as_str());
        tracing::debug!(stage, took = ?self.since(started), error);
        result
    }
}

impl Load for Call<'_> {
    fn load(&self, elements: &mut [&mut Element], fields: Fields) -> Result<()> {
        self.accessibility().load(elements, fields, &self.deadline)?;
        elements.iter_mut().for_each(|element| mark_if_masked(element));
        Ok(())
    }
}

pub(crate) fn desktop_halt(backends: &Backends) -> Option<Interruption> {
    backends.peers.as_ref()?.halt()
}

pub(crate) fn check_wait_limit(wait: Duration) -> Result<()> {
    if wait > MAX_WAIT {
        let limit = MAX_WAIT.as_millis();
        return Err(Error::invalid(format!("a call may wait or last for at most {limit} ms")));
    }
    Ok(())
}
