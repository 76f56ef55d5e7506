//! Who has agreed to what, and asking the person when nobody has.

use a11y_core::{Code, Error, Result};
use a11y_policy::ConfirmBy;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::report::concern::{Concern, Destruction};
use crate::runtime::call::Call;

/// More questions than one action can raise.
const MAX_QUESTIONS: usize = 5;
const MAX_DECLINED: usize = 1000;
const ONLY_A_PERSON: &str = "only a person can confirm it, and none can be asked here: leave it to them. \
    They can let confirm count with --confirm-by agent";
const IF_UNSEEN: &str = "leave it to the person, and do not look for another way. If they were shown no question, \
    they can start a11y with --ask-client=false, and confirm then counts";

/// What comes of a question to the person.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Answer {
    Yes,
    No,
    /// The client turned it down, whether or not a person saw it.
    Declined,
    /// It was closed, or has timed out.
    Dismissed,
    /// There is no way to ask.
    Unasked,
}

/// What one caller has been asked, and refused.
#[derive(Default)]
pub(crate) struct ConsentHistory {
    /// After a no, the caller's own `confirm` no longer counts for anything.
    has_heard_no: bool,
    /// The questions that a client has declined or closed, newest first. `confirm` does not overrule them.
    declined: Vec<Concern>,
    /// The last destructive action that was refused for lack of confirmation.
    unconfirmed: Option<Destruction>,
}

/// The consent that one command has.
pub(crate) struct Consent<'a> {
    /// The caller gave `confirm`, which covers whatever the command comes to.
    is_confirmed: bool,
    /// The concerns that the person has said yes to.
    approved: Vec<Concern>,
    history: &'a Mutex<ConsentHistory>,
}

impl<'a> Consent<'a> {
    pub(crate) fn new(history: &'a Mutex<ConsentHistory>, is_confirmed: bool) -> Self {
        Self {
            is_confirmed: is_confirmed && !history.lock().has_heard_no,
            approved: Vec::new(),
            history,
        }
    }

    /// Fails unless the concern is covered. The error carries it, for [`Self::ask`].
    pub(crate) fn require(&self, call: &Call, concern: Concern) -> Result<()> {
        let mut history = self.history.lock();
        let agent_may_confirm = call.settings().confirm_by == ConfirmBy::Agent;
        // `confirm` counts only for the record that the caller was last asked about with this control.
        let earlier_record = match &concern {
            Concern::Destruction(now) => {
                let asked = history.unconfirmed.take_if(|asked| asked.has_same_trigger(now));
                asked
                    .map(|asked| asked.record)
                    .filter(|record| self.is_confirmed && *record != now.record)
            }
            _ => None,
        };
        let is_confirmed = self.is_confirmed
            && agent_may_confirm
            && earlier_record.is_none()
            && !history.declined.contains(&concern);
        if is_confirmed || self.approved.contains(&concern) {
            call.audit.lock().was_confirmed = true;
            return Ok(());
        }
        if let Concern::Destruction(destruction) = &concern {
            history.unconfirmed = Some(destruction.clone());
        }
        let error = Error::new(Code::ConfirmationRequired, concern.to_string()).with_cause(concern);
        Err(match earlier_record {
            Some(record) => {
                error.with_details([format!("it has changed since you were asked {record}")])
            }
            None if agent_may_confirm => error,
            None => error.with_hint(ONLY_A_PERSON).with_program_hint("the setting confirm_by lets only a person confirm it: give the desktop a callback that asks them, or set it to agent"),
        })
    }

    /// If `error` is a missing confirmation, asks the person. Ok means that they agreed, and that the
    /// command is to be run again from its start.
    pub(crate) fn ask(&mut self, error: Error, ask: impl FnOnce(&str) -> Answer) -> Result<()> {
        let Some(concern) = error.cause_of_type::<Concern>().cloned() else { return Err(error) };
        // A command that has sent something cannot be run again.
        if error.was_sent() {
            return Err(error.with_hint("send the rest in a call of its own"));
        }
        let answer = if self.approved.len() < MAX_QUESTIONS {
            ask(error.message())
        } else {
            Answer::Unasked
        };
        match answer {
            Answer::Unasked => tracing::debug!("it needs confirmation, and nobody can be asked"),
            _ => tracing::debug!(?answer, "asked for confirmation"),
        }
        let denied = |why: &str| Error::new(Code::Denied, format!("{why}: {}", error.message()));
        let mut history = self.history.lock();
        match answer {
            Answer::Yes => {
                self.approved.push(concern);
                Ok(())
            }
            Answer::No => {
                history.has_heard_no = true;
                Err(denied("the answer was no"))
            }
            Answer::Declined | Answer::Dismissed => {
                history.declined.insert(0, concern);
                history.declined.truncate(MAX_DECLINED);
                let why = if answer == Answer::Declined {
                    "the client declined"
                } else {
                    "no answer came"
                };
                Err(denied(why)
                    .with_hint(IF_UNSEEN)
                    .with_program_hint("leave it to the person, and do not look for another way"))
            }
            Answer::Unasked => Err(error),
        }
    }
}
