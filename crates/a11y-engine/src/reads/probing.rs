//! Decides whether a read may probe, and says what is missing if it could not.

use std::collections::BTreeSet;

use a11y_core::backend::CellFacts;
use a11y_core::outline::{self, Outline};
use a11y_core::{Code, Error, Fields, NodeId, Result, Traits, Tree};

use crate::report::read::{ProbeObstacle, Unprobed};
use crate::runtime::leases::{Lease, Leases};
use crate::runtime::user::wait_for_user_idle;
use crate::snapshot::model::{Node, Snapshot};
use crate::snapshot::probe::{needs_probe, probe};
use crate::snapshot::reader::Reader;

/// Returns the lease to hold while `target` is probed, or why it may not be. A key that the person
/// pressed meanwhile would go to the cells that are selected, or to the list that is open.
pub(crate) fn begin_probe<'a>(
    reader: &Reader<'a>,
    leases: &'a Leases,
    target: Node,
) -> Result<Result<Lease<'a>, ProbeObstacle>> {
    let (call, settings) = (&reader.call, reader.settings());
    // An open list takes the keyboard from whichever window has it.
    let takes_keyboard = target.has(Traits::UNREAD_VALUE);
    if call.require_writable("probe").is_err()
        || settings.dry_run
        || (takes_keyboard && settings.background_only)
    {
        return Ok(Err(ProbeObstacle::Settings));
    }
    if target.blocker().is_some() {
        return Ok(Err(ProbeObstacle::Dialog));
    }
    let timeout = call.target_timeout();
    let lease = leases.app(call, target.snapshot().app(), timeout).and_then(|lease| {
        if takes_keyboard || target.window().has_focus() {
            wait_for_user_idle(call, timeout)?;
        }
        Ok::<_, Error>(lease)
    });
    match lease {
        Ok(lease) => Ok(Ok(lease)),
        Err(error) if matches!(error.code(), Code::Leased | Code::UserActive) => {
            Ok(Err(ProbeObstacle::InUse))
        }
        Err(error) => Err(error),
    }
}

/// Marks those of `cells` that a merged one among them covers.
fn mark_covered(tree: &mut Tree, cells: &[NodeId]) {
    let place = |id: NodeId| Some((id, tree[tree.parent(id)?].position?, tree[id].column?));
    let placed: Vec<_> = cells.iter().copied().filter_map(place).collect();
    for &(merged, top, left) in &placed {
        let Some(size) = tree[merged].merged_size.filter(|size| size.rows * size.columns > 1)
        else {
            continue;
        };
        for &(id, row, column) in placed.iter().filter(|(id, ..)| *id != merged) {
            if (top..top + size.rows).contains(&row)
                && (left..left + size.columns).contains(&column)
            {
                tree[id].merged_into = Some((top, left));
            }
        }
    }
}

/// Probes what the outline of `id` will list, and returns what remains unknown of that.
pub(crate) fn probe_listed(
    reader: &Reader,
    leases: &Leases,
    snapshot: &mut Snapshot,
    id: NodeId,
    options: &outline::Options,
    facts: CellFacts,
) -> Result<Option<Unprobed>> {
    let call = &reader.call;
    if !snapshot
        .node(id)
        .subtree()
        .any(|node| node.traits.intersects(Traits::SHEET | Traits::UNREAD_VALUE))
    {
        return Ok(None);
    }
    let (mut tried, mut obstacle) = (BTreeSet::new(), ProbeObstacle::App);
    // What cells show may be shorter than what they store, and then more rows fit.
    loop {
        let outline = Outline::new(&mut snapshot.view, &[id], options, call)?;
        let listed: Vec<_> = outline.elements(snapshot.tree()).map(|(_, id)| id).collect();
        snapshot.load(call, listed.iter().copied(), Fields::FORMULA | Fields::MERGED_SIZE)?;
        mark_covered(&mut snapshot.view.tree, &listed);
        let unknown: Vec<_> =
            listed.into_iter().filter(|&id| needs_probe(&snapshot.tree()[id], facts)).collect();
        let untried: Vec<_> = unknown.iter().copied().filter(|&id| tried.insert(id)).collect();
        let Some(&first) = untried.first() else {
            let lacking = |facts| {
                let cells = unknown
                    .iter()
                    .map(|&id| snapshot.node(id))
                    .filter(|node| node.has(Traits::SHEET));
                cells.filter(|cell| needs_probe(cell, facts)).count()
            };
            return Ok((!unknown.is_empty()).then(|| Unprobed {
                shown: lacking(CellFacts::SHOWN),
                formulas: lacking(CellFacts::WHOLE_FORMULA),
                formats: lacking(facts & CellFacts::FORMAT),
                values: unknown
                    .iter()
                    .filter(|&&id| snapshot.tree()[id].has(Traits::UNREAD_VALUE))
                    .count(),
                obstacle,
            }));
        };
        match begin_probe(reader, leases, snapshot.node(first))? {
            Ok(_lease) => probe(call, &mut snapshot.view.tree, &untried, facts)?,
            Err(refusal) => obstacle = refusal,
        }
    }
}
