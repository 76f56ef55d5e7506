//! The seam at which a dump is recorded and replayed.

use a11y_core::{Deadline, Result};

use crate::model::node::Node;
use crate::protocol::call::Call;
use crate::protocol::reply::Reply;

/// Takes the place of a session's connections. Such a session sends no commands and gets no events.
pub(crate) trait Tape {
    /// Answers calls that only read, in order.
    fn exchange(&mut self, calls: &[Call], deadline: &Deadline) -> Result<Vec<Reply>>;

    /// Receives all the nodes of a finished walk, including those that are dropped.
    fn review(&mut self, nodes: &mut [Node]) -> Result<()>;
}
