//! Enforcing the settings. Every read goes through `survey` and `windows`, and every action through
//! `begin_on` and the few places that send, so no tool and no front end has a way around.

use std::sync::Arc;
use std::time::{Duration, Instant};

use a11y_core::{Cancel, Code, Error, Result};
use a11y_policy::{ConfirmBy, Settings};
use parking_lot::Mutex;

pub(crate) use crate::policy::audit::{Touched, UnwrittenLines};
pub(crate) use crate::snapshot::denial::{denied_natives, denied_window, shows_denied_tab};

use crate::{Call, Outcome, Verdict, Via};

/// How soon an action under way learns of `a11y stop`.
const STOP_POLL: Duration = Duration::from_millis(30);

#[derive(Clone, Default)]
pub(crate) struct Consent {
    /// By the caller, for whatever the call comes to.
    is_given: bool,
    /// The questions that a person has said yes to.
    approved: Arc<[String]>,
    /// Those that were answered with no, which the caller's word does not overrule.
    declined: Arc<[String]>,
}

/// A destructive control, and the record that it was for.
pub(crate) struct Concern {
    pub(crate) control: String,
    pub(crate) record: String,
}

fn stopped() -> Error {
    Error::new(Code::Denied, "a11y has been stopped")
        .with_hint("wait for the person to run `a11y resume`")
}

impl Outcome {
    #[doc(hidden)]
    pub fn of_dry_run(would: impl std::fmt::Display) -> Self {
        let summary = format!("would {would}; nothing was sent");
        Self {
            verdict: Verdict::DryRun,
            summary,
            via: Via::Nothing,
            element: None,
            changes: Vec::new(),
        }
    }
}

impl Call<'_> {
    pub fn settings(&self) -> &Settings {
        &self.caller.settings
    }

    pub fn is_confirmed(&self) -> bool {
        self.consent.is_given
    }

    /// This call, with the caller's word or without it, and with a person's to these questions.
    pub fn confirming(&self, is_given: bool, approved: &[String]) -> Self {
        let consent = Consent { is_given, approved: approved.into(), ..self.consent.clone() };
        Self { consent, ..self.clone() }
    }

    /// This call, for a caller who has been told no to these questions.
    pub fn remembering_declined(self, declined: &[String]) -> Self {
        Self { consent: Consent { declined: declined.into(), ..self.consent }, ..self }
    }

    /// `concern` says what would be done and why that matters. It must be the same on a second try.
    pub(crate) fn require_consent(&self, concern: String) -> Result<()> {
        let by_agent = self.settings().confirm_by == ConfirmBy::Agent;
        let is_given = self.consent.is_given && !self.consent.declined.contains(&concern);
        if (is_given && by_agent) || self.consent.approved.contains(&concern) {
            self.trace(|trace| trace.was_confirmed = true);
            self.touched.lock().was_confirmed = true;
            return Ok(());
        }
        let error = Error::new(Code::ConfirmationRequired, concern);
        Err(if by_agent {
            error
        } else {
            error.with_hint("only a person can confirm it, and none can be asked here: leave it to them. They can let confirm count with --confirm-by agent")
        })
    }

    /// Like [`Self::require_consent`]. The caller's word counts only for the record that it was
    /// last asked about, if it was asked about this control.
    pub(crate) fn require_consent_for(&self, concern: Concern, message: String) -> Result<()> {
        let mut unconfirmed = self.caller.unconfirmed.lock();
        let asked = unconfirmed.take_if(|asked| asked.control == concern.control);
        let is_other = |asked: &Concern| self.consent.is_given && asked.record != concern.record;
        let outcome = match asked.filter(is_other) {
            Some(asked) if !self.consent.approved.contains(&message) => {
                let error = Error::new(Code::ConfirmationRequired, message);
                Err(error.with_details([format!(
                    "it has changed since you were asked {}",
                    asked.record
                )]))
            }
            _ => self.require_consent(message),
        };
        if outcome.is_err() {
            *unconfirmed = Some(concern);
        }
        outcome
    }

    pub(crate) fn require_not_stopped(&self) -> Result<()> {
        self.caller.fault.clone().map_or(Ok(()), Err)?;
        let is_stopped = !self.is_cleaning_up
            && self.engine.backends.peers.as_ref().is_some_and(|peers| peers.is_stopped());
        if is_stopped { Err(stopped()) } else { Ok(()) }
    }

    /// This call's flag, which `a11y stop` raises too.
    pub(crate) fn cancel_or_stop(&self) -> Cancel {
        let (backends, last) = (self.engine.backends.clone(), Mutex::new((Instant::now(), false)));
        self.cancel.or(move || {
            let (asked, is_stopped) = &mut *last.lock();
            if !*is_stopped && asked.elapsed() > STOP_POLL {
                (*asked, *is_stopped) = (
                    Instant::now(),
                    backends.peers.as_ref().is_some_and(|peers| peers.is_stopped()),
                );
            }
            *is_stopped
        })
    }

    /// Says so if `a11y stop` is what cut an action short.
    pub(crate) fn or_stopped(&self, error: Error) -> Error {
        let Some(rest) = error.message().strip_prefix("the call was cancelled") else {
            return error;
        };
        if !self.engine.backends.peers.as_ref().is_some_and(|peers| peers.is_stopped()) {
            return error;
        }
        let stopped = stopped().with_message(format!("a11y has been stopped{rest}"));
        if error.was_sent() { stopped.after_sending() } else { stopped }
    }

    /// `what` is ruled out by `--read-only`.
    pub(crate) fn require_writable(&self, what: &str) -> Result<()> {
        self.require_not_stopped()?;
        if self.settings().read_only {
            return Err(Error::new(
                Code::Denied,
                format!("a11y is read-only, so it does not {what}"),
            ));
        }
        Ok(())
    }

    /// What comes before anything that acts.
    pub(crate) fn admit(&self) -> Result<()> {
        self.require_writable("act")?;
        self.keep_pace()
    }
}
