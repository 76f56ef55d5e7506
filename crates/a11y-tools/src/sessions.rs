//! The callers of one daemon or server, by name.

use crate::Session;

const MAX_CALLERS: usize = 200;
/// Only these keep the trees that they last read, which are most of what a caller weighs.
const MAX_WITH_READS: usize = 16;

/// The one that called last comes last.
#[derive(Default)]
pub struct Sessions(Vec<(String, Session)>);

impl Sessions {
    pub fn has_history(&self) -> bool {
        self.0.iter().any(|(_, session)| session.has_history())
    }

    /// `first` makes the session of a caller that is not known.
    pub fn named(&mut self, name: String, first: impl FnOnce() -> Session) -> Session {
        let known = self.0.iter().position(|(known, _)| *known == name);
        let session = known.map(|at| self.0.remove(at).1).unwrap_or_else(first);
        if self.0.len() == MAX_CALLERS {
            self.0
                .remove(self.0.iter().position(|(_, session)| !session.has_history()).unwrap_or(0));
        }
        self.0.push((name, session.clone()));
        self.0
            .iter()
            .nth_back(MAX_WITH_READS)
            .inspect(|(_, earlier)| earlier.caller.forget_reads());
        session
    }
}
