//! What to offer when a selector matches nothing, or too much.

use super::{Attribute, Filter, Selector, Step, Test};
use crate::text::{clip, normalise, quote};
use crate::{Element, Load, NodeId, Role, View};

const NEAR_MISSES: usize = 3;
const LONGEST_USEFUL_NAME: usize = 80;

/// The elements that the selector most likely meant, best first.
pub fn near_misses(selector: &Selector, view: &View) -> Vec<NodeId> {
    let tree = &view.tree;
    let lasts: Vec<_> = selector.alternatives.iter().filter_map(|chain| chain.last()).collect();
    let wanted: Vec<_> = lasts.iter().map(|step| (step.role, wanted_name(step))).collect();
    let best = |id: NodeId| {
        let scores = wanted.iter().map(|(role, name)| likeness(&tree[id], *role, name.as_deref()));
        scores.fold(0.0, f64::max)
    };
    let mut scored: Vec<_> =
        view.in_scope().map(|id| (best(id), id)).filter(|s| s.0 > 0.0).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let top = scored.first().map_or(0.0, |best| best.0);
    scored.iter().take(NEAR_MISSES).filter(|s| s.0 > top - 0.2).map(|s| s.1).collect()
}

fn wanted_name(step: &Step) -> Option<String> {
    let in_filter = step.filters.iter().find_map(|filter| match filter {
        Filter::Attribute(Attribute::Name, Test::Matches(_)) => None,
        Filter::Attribute(
            Attribute::Name,
            Test::Equals(s) | Test::Contains(s) | Test::StartsWith(s) | Test::EndsWith(s),
        ) => Some(s),
        _ => None,
    });
    step.name.as_ref().or(in_filter).map(|name| normalise(clip(name, LONGEST_USEFUL_NAME)))
}

fn likeness(element: &Element, role: Option<Role>, name: Option<&str>) -> f64 {
    let same_role = role == Some(element.role);
    let Some(wanted) = name else { return f64::from(same_role) };
    let resembles = |text: &str| {
        let text = normalise(clip(text, LONGEST_USEFUL_NAME));
        let (short, long) =
            if text.len() < wanted.len() { (&*text, wanted) } else { (wanted, &*text) };
        let part = if short.len() >= 3 && long.contains(short) { 0.7 } else { 0.0 };
        // Texts this unequal cannot be alike, and comparing them is the slow part.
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

fn role_and_name(element: &Element) -> String {
    match element.name.chars().count() {
        1..=LONGEST_USEFUL_NAME => format!("{} {}", element.role, quote(&element.name)),
        _ => element.role.to_string(),
    }
}

/// A selector that matches `id` alone. It goes by names where it can, and else by position.
pub fn distinguishing(id: NodeId, view: &mut View, loader: &dyn Load) -> Option<String> {
    let tree = &view.tree;
    let own = role_and_name(&tree[id]);
    let mut tries = vec![own.clone()];
    for outer in tree.lineage(id) {
        let rest = if outer == id { String::new() } else { format!(" {own}") };
        if !tree[outer].name.is_empty() {
            tries.push(format!("{}{rest}", role_and_name(&tree[outer])));
        } else if tree[outer].role.is_item() {
            let texts = tree.children(outer).filter(|&child| !tree[child].name.is_empty());
            let holding = |text| format!("{}:has({}){rest}", tree[outer].role, role_and_name(text));
            tries.extend(texts.take(4).map(|child| holding(&tree[child])));
        }
    }
    if let Some(before) = id.checked_sub(1).filter(|&before| tree[before].role == Role::Text) {
        tries.push(format!("{own}:right-of({})", quote(&tree[before].name)));
    }
    let mut matches = |text: &str| text.parse::<Selector>().ok()?.matches(view, loader).ok();
    let by_name = tries.into_iter().find(|text| matches(text).is_some_and(|found| found == [id]));
    by_name.or_else(|| {
        let nth = matches(&own)?.iter().position(|&found| found == id)?;
        Some(format!("{own}:nth({})", nth + 1))
    })
}
