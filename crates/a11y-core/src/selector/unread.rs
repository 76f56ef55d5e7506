//! Tells whether a selector could match something that was not read, so that no count leaves it out.

use super::eval::Matcher;
use super::{Alternatives, Attribute, Filter, Step, Test, all_steps};
use crate::{Load, NodeId, Result, Role, Tree, Unread, View};

pub(super) fn parts_within_reach(
    selector: &Alternatives,
    view: &mut View,
    loader: &dyn Load,
) -> Result<Vec<NodeId>> {
    let is_about_text = |step: &&Step| {
        let is_text =
            |filter: &Filter| matches!(filter, Filter::Attribute(..) | Filter::HasText(_));
        step.name.is_some() || step.filters.iter().any(is_text)
    };
    let tests_text = all_steps(selector).iter().any(is_about_text);
    let may_matter = |&id: &NodeId| match view.tree[id].unread {
        // Every element is there, and only texts are missing.
        Some(Unread::Redrawn | Unread::BlankCells) => tests_text || view.tree.lacks_items(id),
        _ => view.tree.is_truncated(id),
    };
    let parts: Vec<_> = view.in_scope().filter(may_matter).collect();
    let (mut visits, mut reached) = (0, Vec::new());
    let mut matcher = Matcher::new(view, loader, &mut visits);
    for part in parts {
        if reaches(&mut matcher, selector, None, false, part)? {
            reached.push(part);
        }
    }
    Ok(reached)
}

/// The elements whose values were read only in part, and that the selector tests further than their start.
pub(super) fn cut_values(selector: &Alternatives, view: &View) -> Vec<NodeId> {
    let looks_far = |filter: &Filter| {
        matches!(
            filter,
            Filter::Attribute(
                Attribute::Value,
                Test::Contains(_) | Test::EndsWith(_) | Test::Matches(_)
            )
        )
    };
    let steps = all_steps(selector);
    let is_tested = |id: NodeId| {
        steps
            .iter()
            .any(|step| step.allows(view.tree[id].role) && step.filters.iter().any(looks_far))
    };
    view.in_scope().filter(|&id| view.tree[id].length.is_some() && is_tested(id)).collect()
}

/// Whether the matches inside `outer` may depend on what is unread in `part`. `is_inside` says that
/// the steps before may have matched in there.
fn reaches(
    matcher: &mut Matcher,
    selector: &Alternatives,
    outer: Option<&[NodeId]>,
    is_inside: bool,
    part: NodeId,
) -> Result<bool> {
    let holds_part = |tree: &Tree, ids: &[NodeId]| {
        tree.ancestors(part).any(|around| ids.binary_search(&around).is_ok())
    };
    for chain in selector {
        let (mut found, mut is_inside) = (outer.map(<[_]>::to_vec), is_inside);
        for step in chain {
            let outer = found.as_deref();
            is_inside = match &step.group {
                Some(group) => reaches(matcher, group, outer, is_inside, part)?,
                None => {
                    let enters = is_inside || outer.is_none_or(|ids| holds_part(matcher.tree, ids));
                    let is_named = outer.is_some_and(|ids| ids.binary_search(&part).is_ok());
                    enters && may_occur(matcher.tree, step, part, is_named)
                }
            };
            let matches = matcher.step(step, outer)?;
            // An element around the part may have been judged by its contents.
            let tests_contents = |inner: &Step| {
                inner
                    .filters
                    .iter()
                    .any(|filter| matches!(filter, Filter::Has(_) | Filter::HasText(_)))
            };
            let is_negated = step.nested().flat_map(all_steps).any(tests_contents);
            if (is_negated || (tests_contents(step) && !holds_part(matcher.tree, &matches)))
                && matcher.tree.lacks_items(part)
            {
                let candidates = matcher.unfiltered(step, outer)?;
                if holds_part(matcher.tree, &candidates) {
                    return Ok(true);
                }
            }
            is_inside &= matches.is_empty() || !step.is_positional();
            found = Some(matches);
        }
        if is_inside {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether the unread contents of `part` may have a match for the step, judging by those that were
/// read. `is_named` if the step before has matched the part itself.
fn may_occur(tree: &Tree, step: &Step, part: NodeId, is_named: bool) -> bool {
    if step.filters.iter().any(|filter| matches!(filter, Filter::Referred)) {
        return false;
    }
    match tree[part].unread {
        Some(Unread::Canvas | Unread::Denied | Unread::Headers) => {
            is_named && tree.descendants(part).is_empty()
        }
        Some(Unread::NotExposed) if tree[part].role == Role::Status => is_named,
        Some(Unread::NotExposed) => {
            is_named || step.role.is_some_and(|role| role.is_item() || role == Role::Cell)
        }
        None
        | Some(Unread::OutOfView | Unread::Redrawn | Unread::BlankCells | Unread::OutOfDate) => {
            let mut read = tree.descendants(part);
            read.is_empty() || read.any(|id| step.allows(tree[id].role))
        }
        Some(_) => true,
    }
}
