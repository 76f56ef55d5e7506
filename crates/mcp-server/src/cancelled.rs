//! A client takes no reply to a call that it has cancelled, as many do after a minute. What such an
//! action did is told with the caller's next reply.

use std::sync::mpsc::Receiver;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

/// For a cancelled action to put things back and end.
const TO_END: Duration = Duration::from_secs(5);
const MAX_UNTOLD: usize = 20;

pub(crate) struct Untold {
    pub(crate) caller: String,
    pub(crate) tool: &'static str,
    pub(crate) reply: Receiver<String>,
}

#[derive(Default)]
pub(crate) struct Cancelled(Mutex<Vec<Untold>>);

impl Cancelled {
    pub(crate) fn note(&self, untold: Untold) {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if all.len() == MAX_UNTOLD {
            all.remove(0);
        }
        all.push(untold);
    }

    pub(crate) fn take(&self, caller: &str) -> Vec<Untold> {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        all.extract_if(.., |untold| untold.caller == caller).collect()
    }
}

impl Untold {
    /// Waits for the action to end.
    pub(crate) fn told(self) -> String {
        let ending = self.reply.recv_timeout(TO_END);
        let ending = ending.map_or_else(
            |_| "and has not ended yet".to_owned(),
            |reply| format!("and ended as:\n{reply}"),
        );
        format!("Your earlier {} was cancelled, {ending}", self.tool)
    }
}
