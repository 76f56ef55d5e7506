//! Drop-downs that tell their value only once they have been opened.

use a11y_core::backend::CellFacts;
use a11y_core::text::quote_short;
use a11y_core::{Code, Error, Result, States};

use crate::input::foreground::{Raise, bring_forward};
use crate::input::operation::Operation;
use crate::report::action::Performed;
use crate::snapshot::probe::{probe, probe_where_needed};
use crate::snapshot::read::read_subtree;
use crate::verify::postcondition::Postcondition;

/// Probes the target, so that a choice in it can be read back.
pub(crate) fn learn_value(op: &mut Operation) -> Result<()> {
    bring_forward(op, Raise::IfUnfocused)?;
    let (snapshot, id) = op.target.parts_mut();
    probe(&op.reader.call, &mut snapshot.view.tree, &[id], CellFacts::empty())?;
    op.rebaseline()
}

/// Reads back the option that was chosen, from a drop-down that forgets its list when that closes.
pub(crate) fn verify_by_probe(
    op: &mut Operation,
    control: String,
    option: String,
) -> Result<Postcondition> {
    let closed = op.poll(|op| {
        let now = read_subtree(&op.reader, op.element()).ok();
        Ok(now.filter(|now| !now[0].is(States::EXPANDED)))
    })?;
    let mut value = None;
    if let Some(mut closed) = closed {
        probe_where_needed(op.call(), &mut closed, [0], CellFacts::empty())?;
        value = closed[0].value.take();
    }
    match value {
        None => Ok(Postcondition::unreadable(Performed::ChoseOption { control, option })),
        Some(value) if value == option => {
            Ok(Postcondition::verified(Performed::ChoseOption { control, option }))
        }
        Some(value) => {
            let (option, value) = (quote_short(&option), quote_short(&value));
            Err(Error::new(Code::Mismatch, format!("chose {option}, but {control} holds {value}")))
        }
    }
}
