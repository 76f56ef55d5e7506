//! The read that comes before a recording. It finds out what may be recorded.

use a11y_core::{Deadline, Result};
use atspi::Role as Native;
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
    pub(super) scroll_bars: HashSet<Key>,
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
        for node in nodes.iter() {
            let key = address(&node.element);
            self.survey.visited.insert(key.clone());
            if node.native_role() == Native::ScrollBar {
                self.survey.scroll_bars.insert(key.clone());
            }
        }
        self.survey.passwords.find(self.live, nodes)
    }
}
