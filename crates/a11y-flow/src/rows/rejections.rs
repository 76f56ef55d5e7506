//! Decides when a condition of `on_error` can be trusted to mean that the app has refused a row.
//!
//! A dialog that `on_error` dismisses may as well say "Saved". If the flow's `expect` is wrong, every
//! row then seems to be rejected, and a resumed run would enter them all again. So such rows stay in
//! doubt until the flow has got one row through.

use crate::rows::results::{RowResult, Status};
use crate::rows::sheet::Row;

const UNCONFIRMED: &str = "; no row has succeeded in this run, so that may not be a refusal. If it is, give the step a `rejected` selector";

pub(crate) struct InferredRejections {
    /// Whether the flow is known to tell a refusal from a success.
    is_confirmed: bool,
    /// The rows that become `rejected` once the flow succeeds. A run stops after a few of them.
    waiting: Vec<(usize, Row, RowResult)>,
}

impl InferredRejections {
    /// `earlier` are the results that the run starts with.
    pub(crate) fn new(mut earlier: impl Iterator<Item = RowResult>) -> Self {
        // A row that is `done` proves nothing, as a person may have written that.
        let is_confirmed = earlier.any(|result| result.status == Status::Rejected);
        Self { is_confirmed, waiting: Vec::new() }
    }

    /// The result to write for a row whose rejection was inferred.
    pub(crate) fn review(&mut self, index: usize, row: &Row, rejected: RowResult) -> RowResult {
        if self.is_confirmed {
            return rejected;
        }
        self.waiting.push((index, row.clone(), rejected.clone()));
        RowResult { status: Status::InDoubt, error: rejected.error + UNCONFIRMED, ..rejected }
    }

    /// Call this when a row is done. It returns the earlier rows that now count as rejected.
    pub(crate) fn confirm(&mut self) -> Vec<(usize, Row, RowResult)> {
        self.is_confirmed = true;
        std::mem::take(&mut self.waiting)
    }
}
