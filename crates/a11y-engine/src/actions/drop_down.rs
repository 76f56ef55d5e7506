//! Drop-downs that tell their value only once they have been opened.

use a11y_core::Result;
use a11y_core::backend::CellFacts;

use crate::input::foreground::{Raise, bring_forward};
use crate::input::operation::Operation;
use crate::snapshot::probe::probe;

/// Probes the target, so that a choice in it can be read back.
pub(crate) fn learn_value(op: &mut Operation) -> Result<()> {
    bring_forward(op, Raise::IfUnfocused)?;
    let (snapshot, id) = op.target.parts_mut();
    probe(&op.reader.call, &mut snapshot.view.tree, &[id], CellFacts::empty())?;
    op.rebaseline()
}
