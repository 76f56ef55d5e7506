//! The `assert` step of a run.

use a11y_core::outline::{Mismatch, Pattern};
use a11y_core::{Code, Error, Result};

use crate::command::read::AssertCommand;
use crate::command::target::TargetSpec;
use crate::query::locate::locate;
use crate::query::retry::Search;
use crate::render::label::to_lines;
use crate::report::label::{Label, NearMiss};
use crate::snapshot::labels::{label_of, scope_label, unsearched_parts, value_line_of};
use crate::snapshot::model::Snapshot;
use crate::snapshot::reader::Reader;
use crate::timing::WAIT_TIMEOUT;

/// Waits for the target to show the outline, and returns the target's label.
pub(crate) fn assert_outline(reader: &Reader, command: &AssertCommand) -> Result<Label> {
    let timeout = reader.call.timeout_or(command.timeout, WAIT_TIMEOUT);
    let reader = &reader.allowing(timeout)?;
    let (_, label) = Search::new(&command.target, timeout).run(reader, |snapshot| {
        compare_outline(reader, snapshot, &command.target, &command.pattern)
    })?;
    Ok(label)
}

pub(crate) fn compare_outline(
    reader: &Reader,
    snapshot: &mut Snapshot,
    spec: &TargetSpec,
    pattern: &Pattern,
) -> Result<Label> {
    let (subject, label) = match &spec.element {
        Some(target) => {
            let id = locate(reader, snapshot, target)?;
            (snapshot.tree().subtree(id), label_of(reader, snapshot.node(id)))
        }
        None => (snapshot.tree().ids(), scope_label(reader, snapshot)),
    };
    // A one-shot caller's snapshot has the app's other windows too.
    let scope = &snapshot.view.scope;
    let within = match scope.first().zip(scope.last()) {
        Some((&first, &last)) => {
            first.max(subject.start)..snapshot.tree().subtree(last).end.min(subject.end)
        }
        None => 0..0,
    };
    let Some(Mismatch { number, line, near }) =
        pattern.check(&mut snapshot.view.tree, within, &reader.call)?
    else {
        return Ok(label);
    };
    let near = near
        .into_iter()
        .map(|id| NearMiss { line: value_line_of(reader, snapshot.node(id)), within: None });
    let message =
        format!("{label} lacks line {number} of the outline, or has it out of order: {line}");
    Err(Error::new(Code::NotFound, message)
        .with_details(to_lines(near))
        .with_details(to_lines(unsearched_parts(reader, snapshot))))
}
