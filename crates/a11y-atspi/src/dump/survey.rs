//! The read that comes before a recording. It finds out what may be recorded.

use a11y_core::{Deadline, Result};
use atspi::Role as Native;
use foldhash::HashSet;

use crate::dump::passwords::Passwords;
use crate::model::node::Node;
use crate::protocol::call::{Arguments, Call};
use crate::protocol::constants::{ACCESSIBLE, VALUE};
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

impl Surveyor<'_, '_> {
    /// A walk need not visit the object that has a bar's numbers. In GTK 4 that is the bar's child.
    fn note_if_scroll_bar(&mut self, key: &Key) -> Result<()> {
        let parent = self.live.query_one(Call::get(key, ACCESSIBLE, "Parent"))?.key();
        let get_role = |key| Call::on(key, ACCESSIBLE, "GetRole");
        let roles = self.live.query_each(parent.iter().chain([key]), get_role)?;
        if roles.iter().any(|role| role.role() == Native::ScrollBar) {
            self.survey.scroll_bars.insert(key.clone());
        }
        Ok(())
    }
}

impl Tape for Surveyor<'_, '_> {
    fn exchange(&mut self, calls: &[Call], _: &Deadline) -> Result<Vec<Reply>> {
        for call in calls {
            if let Arguments::Get(VALUE, "CurrentValue") = call.arguments() {
                self.note_if_scroll_bar(call.key())?;
            }
        }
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
