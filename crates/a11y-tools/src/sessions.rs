//! The callers of one daemon or server, by name.

use crate::session::Session;

const MAX_CALLERS: usize = 200;
/// Only the latest callers keep their snapshots, which take most of a caller's memory.
const MAX_WITH_SNAPSHOTS: usize = 16;

/// The most recent caller is last.
#[derive(Default)]
pub struct Sessions(Vec<(String, Session)>);

impl Sessions {
    pub fn has_history(&self) -> bool {
        self.0.iter().any(|(_, session)| session.has_history())
    }

    /// `create` makes the session of a new caller.
    pub fn named(&mut self, name: String, create: impl FnOnce() -> Session) -> Session {
        let known = self.0.iter().position(|(known, _)| *known == name);
        let session = known.map(|at| self.0.remove(at).1).unwrap_or_else(create);
        if self.0.len() == MAX_CALLERS {
            self.0
                .remove(self.0.iter().position(|(_, session)| !session.has_history()).unwrap_or(0));
        }
        self.0.push((name, session.clone()));
        if let Some((_, earlier)) = self.0.iter().nth_back(MAX_WITH_SNAPSHOTS) {
            earlier.caller.forget_snapshots();
        }
        session
    }
}
