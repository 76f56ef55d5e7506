//! The callers that the daemon knows.

use a11y_tools::Session;

const MOST: usize = 200;
/// Only these keep the trees that they last read, which are most of what a caller weighs.
const MOST_WITH_READS: usize = 16;

/// The one that called last comes last.
#[derive(Default)]
pub(crate) struct Callers(Vec<(String, Session)>);

impl Callers {
    pub(crate) fn has_history(&self) -> bool {
        self.0.iter().any(|(_, session)| session.has_history())
    }

    pub(crate) fn named(&mut self, name: String) -> Session {
        let known = self.0.iter().position(|(known, _)| *known == name);
        let session = known.map(|at| self.0.remove(at).1).unwrap_or_default();
        if self.0.len() == MOST {
            self.0
                .remove(self.0.iter().position(|(_, session)| !session.has_history()).unwrap_or(0));
        }
        self.0.push((name, session.clone()));
        self.0
            .iter()
            .nth_back(MOST_WITH_READS)
            .inspect(|(_, earlier)| earlier.caller.forget_reads());
        session
    }
}
