//! Decides when a condition of `on_error` can be trusted to mean that the app has refused a row.
//!
//! A dialog that `on_error` dismisses may as well say "Saved". If the flow's `expect` is wrong, every
//! row then seems to be rejected, and a resumed run would enter them all again. So such rows stay in
//! doubt until the flow has got one row through.

use crate::rows::results::{RowResult, Status};
use crate::rows::sheet::Row;

const UNCONFIRMED: &str = "; no row has succeeded yet, so that may not be a refusal. If it is, give the step a `rejected` selector";

pub(crate) struct InferredRejections {
    has_flow_succeeded: bool,
    /// The rows that become `rejected` once the flow succeeds. A run stops after a few of them.
    waiting: Vec<(usize, Row, RowResult)>,
}

impl InferredRejections {
    /// `earlier` are the results that the run starts with.
    pub(crate) fn new(mut earlier: impl Iterator<Item = RowResult>) -> Self {
        // A row that a person has marked as done has a text in its `error` column.
        let has_flow_succeeded =
            earlier.any(|result| result.status == Status::Done && result.error.is_empty());
        Self { has_flow_succeeded, waiting: Vec::new() }
    }

    /// The result to write for a row whose rejection was inferred.
    pub(crate) fn review(&mut self, index: usize, row: &Row, rejected: RowResult) -> RowResult {
        if self.has_flow_succeeded {
            return rejected;
        }
        self.waiting.push((index, row.clone(), rejected.clone()));
        RowResult { status: Status::InDoubt, error: rejected.error + UNCONFIRMED, ..rejected }
    }

    /// Call this when a row is done. It returns the earlier rows that now count as rejected.
    pub(crate) fn confirm(&mut self) -> Vec<(usize, Row, RowResult)> {
        self.has_flow_succeeded = true;
        std::mem::take(&mut self.waiting)
    }
}
