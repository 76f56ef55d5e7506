//! Reads what an app tells only while its view is changed for a moment.

use a11y_core::backend::{CellFacts, Probe};
use a11y_core::{Element, NodeId, Result, Role, States, Traits, Tree};

use crate::runtime::call::Call;

/// Whether a probe for `facts` could tell more about an element.
pub(crate) fn needs_probe(element: &Element, facts: CellFacts) -> bool {
    let may_show_otherwise = element.traits.intersects(Traits::UNFORMATTED | Traits::UNREAD_RESULT);
    let shows_something = !element.is(States::HIDDEN) && !element.shown_name().trim().is_empty();
    let has_format = element.has(Traits::SHEET) && element.role == Role::Cell && shows_something;
    element.has(Traits::UNREAD_VALUE)
        || (facts.contains(CellFacts::SHOWN) && may_show_otherwise && element.shown.is_none())
        || (facts.contains(CellFacts::WHOLE_FORMULA) && element.has_cut_formula())
        || (facts.contains(CellFacts::FORMAT) && has_format && element.format.is_none())
}

/// `ids` are in tree order. The caller must hold the app's lease, as an action would otherwise meet
/// the changed view.
pub(crate) fn probe(call: &Call, tree: &mut Tree, ids: &[NodeId], facts: CellFacts) -> Result<()> {
    if ids.is_empty() {
        return Ok(());
    }
    let mut elements: Vec<_> = ids.iter().map(|&id| tree[id].clone()).collect();
    let request = Probe { facts, clipboard: &*call.backends.clipboard };
    call.stage("probe", || {
        call.accessibility().probe(
            &mut elements.iter_mut().collect::<Vec<_>>(),
            request,
            &call.deadline,
        )
    })?;
    ids.iter().zip(elements).for_each(|(&id, element)| tree[id] = element);
    Ok(())
}

/// Probes those of `ids` that need it.
pub(crate) fn probe_where_needed(
    call: &Call,
    tree: &mut Tree,
    ids: impl IntoIterator<Item = NodeId>,
    facts: CellFacts,
) -> Result<()> {
    let ids: Vec<_> = ids.into_iter().filter(|&id| needs_probe(&tree[id], facts)).collect();
    probe(call, tree, &ids, facts)
}
