//! A client ignores the reply to a call that it has cancelled, and many clients cancel after a
//! minute. The result of a cancelled action is therefore appended to the caller's next reply.

use std::sync::mpsc::Receiver;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

/// How long a cancelled action gets to clean up and finish.
const FINISH_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_UNREPORTED: usize = 20;

pub(crate) struct UnreportedAction {
    pub(crate) caller: String,
    pub(crate) tool: &'static str,
    pub(crate) reply: Receiver<String>,
}

#[derive(Default)]
pub(crate) struct Cancelled(Mutex<Vec<UnreportedAction>>);

impl Cancelled {
    pub(crate) fn add(&self, unreported: UnreportedAction) {
        let mut actions = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if actions.len() == MAX_UNREPORTED {
            actions.remove(0);
        }
        actions.push(unreported);
    }

    pub(crate) fn take(&self, caller: &str) -> Vec<UnreportedAction> {
        let mut actions = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        actions.extract_if(.., |unreported| unreported.caller == caller).collect()
    }
}

impl UnreportedAction {
    /// Waits for the action to finish, and describes its result.
    pub(crate) fn describe(self) -> String {
        let outcome = self.reply.recv_timeout(FINISH_TIMEOUT);
        let outcome = outcome.map_or_else(
            |_| "and has not ended yet".to_owned(),
            |reply| format!("and ended as:\n{reply}"),
        );
        format!("Your earlier {} was cancelled, {outcome}", self.tool)
    }
}
