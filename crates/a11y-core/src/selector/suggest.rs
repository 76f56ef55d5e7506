//! Suggests elements when a selector matches nothing.

use super::{Attribute, Filter, Selector, Step, Test, last_steps};
use crate::text::{normalise, truncate};
use crate::{Element, NodeId, Role, View};

const MAX_NEAR_MISSES: usize = 3;
pub(super) const MAX_USEFUL_NAME_CHARS: usize = 80;

/// Returns the elements that the selector most likely meant, best first.
pub fn near_misses(selector: &Selector, view: &View) -> Vec<NodeId> {
    let tree = &view.tree;
    let wanted: Vec<_> = last_steps(&selector.alternatives)
        .iter()
        .map(|step| (step.role, wanted_name(step)))
        .collect();
    let best = |id: NodeId| {
        let scores =
            wanted.iter().map(|(role, name)| similarity(&tree[id], *role, name.as_deref()));
        scores.fold(0.0, f64::max)
    };
    let mut scored: Vec<_> =
        view.in_scope().map(|id| (best(id), id)).filter(|s| s.0 > 0.0).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let top = scored.first().map_or(0.0, |best| best.0);
    scored.iter().take(MAX_NEAR_MISSES).filter(|s| s.0 > top - 0.2).map(|s| s.1).collect()
}

fn wanted_name(step: &Step) -> Option<String> {
    let in_filter = step.filters.iter().find_map(|filter| match filter {
        Filter::Attribute(Attribute::Name, Test::Matches(_)) => None,
        Filter::Attribute(
            Attribute::Name,
            Test::Equals(s) | Test::Contains(s) | Test::StartsWith(s) | Test::EndsWith(s),
        )
        | Filter::HasText(s) => Some(s),
        _ => None,
    });
    step.name.as_ref().or(in_filter).map(|name| normalise(truncate(name, MAX_USEFUL_NAME_CHARS)))
}

fn similarity(element: &Element, role: Option<Role>, name: Option<&str>) -> f64 {
    let same_role = role == Some(element.role);
    let Some(wanted) = name else { return f64::from(same_role) };
    let resembles = |text: &str| {
        let text = normalise(truncate(text, MAX_USEFUL_NAME_CHARS));
        let (short, long) =
            if text.len() < wanted.len() { (&*text, wanted) } else { (wanted, &*text) };
        let part = if short.len() >= 3 && long.contains(short) { 0.7 } else { 0.0 };
        // Texts that differ this much in length cannot be similar, so skip the slow comparison.
        if short.len() * 2 < long.len() {
            return part;
        }
        strsim::normalized_damerau_levenshtein(wanted, &text).max(part)
    };
    match resembles(&element.name).max(element.value.as_deref().map_or(0.0, resembles)) {
        score if score > 0.5 => score + if same_role { 0.25 } else { 0.0 },
        _ => 0.0,
    }
}
