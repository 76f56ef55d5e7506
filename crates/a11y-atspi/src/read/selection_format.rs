//! Reads how the selected text of a field is formatted. A command such as Bold may change nothing
//! else that can be read.

use std::collections::{BTreeSet, HashMap};

use a11y_core::{Element, Result, States, Traits};

use crate::protocol::call::{get_text_attributes, to_i32};
use crate::protocol::key::address;
use crate::session::context::Session;

/// How many runs of differently formatted text are read. Each takes a round trip.
const MAX_RUNS: usize = 20;

/// The field's selection must still be in the app's own offsets. A page is left out, as formatting
/// changes its tree.
pub(super) fn load(session: &mut Session, field: &mut Element) -> Result<()> {
    let is_native_text = field.is(States::MULTILINE) && !field.has(Traits::WEB);
    let selected = field.selection.as_ref().filter(|range| is_native_text && !range.is_empty());
    let Some(selected) = selected else { return Ok(()) };
    let (mut offset, end) = (to_i32(selected.start), to_i32(selected.end));
    let mut found = BTreeSet::new();
    for _ in 0..MAX_RUNS {
        let call = get_text_attributes(address(field), offset);
        let run = session.query_one(call)?.get::<(HashMap<String, String>, i32, i32)>();
        let Some((attributes, _, run_end)) = run else { return Ok(()) };
        found.extend(attributes.iter().map(|(name, value)| format!("{name}={value}")));
        if run_end <= offset || run_end >= end {
            break;
        }
        offset = run_end;
    }
    field.selection_format = Some(found.into_iter().collect());
    Ok(())
}
