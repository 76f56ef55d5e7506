//! The read that comes before a recording. It finds out what may be recorded.

use a11y_core::{Deadline, Result};
use foldhash::HashSet;

use crate::dump::passwords::Passwords;
use crate::model::node::Node;
use crate::protocol::call::Call;
use crate::protocol::key::{Key, address};
use crate::protocol::reply::Reply;
use crate::session::context::Session;
use crate::session::tape::Tape;

#[derive(Default)]
pub(super) struct Survey {
    /// The objects that a read of the windows visits.
    pub(super) visited: HashSet<Key>,
    pub(super) passwords: Passwords,
}

/// Passes every call on to the app.
pub(super) struct Surveyor<'a, 's> {
    pub(super) live: &'a mut Session<'s>,
    pub(super) survey: Survey,
}

impl Tape for Surveyor<'_, '_> {
    fn exchange(&mut self, calls: &[Call], _: &Deadline) -> Result<Vec<Reply>> {
        self.live.use_long_timeout();
        self.live.exchange(calls)
    }

    fn review(&mut self, nodes: &mut [Node]) -> Result<()> {
        self.survey.visited.extend(nodes.iter().map(|node| address(&node.element).clone()));
        self.survey.passwords.find(self.live, nodes)
    }
}
