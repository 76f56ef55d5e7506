//! `tree`.

use std::sync::Arc;

use a11y_core::outline;
use a11y_core::{Error, Result};

use crate::capture::ocr::read_beyond_tree;
use crate::command::read::{TreeCommand, checked_budget};
use crate::query::locate::locate;
use crate::query::retry::Search;
use crate::report::change::ElementChange;
use crate::report::read::TreeReport;
use crate::snapshot::changes::describe_changes;
use crate::snapshot::listing::list_outline;
use crate::snapshot::model::Snapshot;
use crate::snapshot::reader::Reader;
use crate::timing::TARGET_TIMEOUT;

pub(crate) fn read_tree(reader: &Reader, command: &TreeCommand) -> Result<(Snapshot, TreeReport)> {
    let budget = checked_budget(command.budget)?;
    if command.changes
        && (command.skeleton
            || command.ocr
            || command.depth.is_some()
            || command.target.element.is_some())
    {
        return Err(Error::invalid("changes cannot be used with target, depth, skeleton or ocr"));
    }
    let timeout = reader.call.timeout_or(command.timeout, TARGET_TIMEOUT);
    let reader = &reader.allowing(timeout)?;
    let search = Search { hidden: command.hidden, ..Search::new(&command.target, timeout) };
    search.run(reader, |snapshot| {
        if command.changes
            && let Some(changes) = changes_since_last_tree(reader, snapshot, budget)?
        {
            return Ok(TreeReport::Changes(changes));
        }
        outline_report(reader, snapshot, command, budget)
    })
}

fn outline_report(
    reader: &Reader,
    snapshot: &mut Snapshot,
    command: &TreeCommand,
    budget: usize,
) -> Result<TreeReport> {
    let TreeCommand { target: ref spec, depth, skeleton, bounds, .. } = *command;
    let roots = match &spec.element {
        Some(target) => vec![locate(reader, snapshot, target)?],
        None => snapshot.view.scope.clone(),
    };
    // A caller who names a part or a budget wants as much as fits.
    let fill = spec.element.is_some() || command.budget.is_some();
    let options =
        outline::Options { budget, depth, skeleton, bounds, fill, ..outline::Options::default() };
    let outline = list_outline(reader, snapshot, &roots, &options)?;
    // The tree is worth having even if the pixels cannot be read.
    let ocr = command.ocr.then(|| read_beyond_tree(reader, spec, snapshot, &roots).into());
    Ok(TreeReport::Outline { outline, lacks_baseline: command.changes, ocr, budget })
}

/// None if the caller's last tree was of something else.
fn changes_since_last_tree(
    reader: &Reader,
    snapshot: &mut Snapshot,
    budget: usize,
) -> Result<Option<Vec<ElementChange>>> {
    snapshot.load_for_diff(&reader.call)?;
    let is_comparable = |last: &Arc<Snapshot>| {
        last.app().id == snapshot.app().id
            && last.scope.window == snapshot.scope.window
            && last.options.hidden == snapshot.options.hidden
    };
    let Some(last) = reader.memory.last_tree.lock().clone().filter(is_comparable) else {
        return Ok(None);
    };
    let changes = last.diff_to(snapshot).changes;
    describe_changes(reader, &last, snapshot, &changes, budget).map(Some)
}
