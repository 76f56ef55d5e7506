//! Generates selectors for a given element.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::Selector;
use super::suggest::MAX_USEFUL_NAME_CHARS;
use crate::context::is_label;
use crate::identity::is_small_number;
use crate::text::{quote, time_ranges, truncate};
use crate::{Element, Fields, Load, NodeId, Role, Tree, View};

/// How many of a row's texts are tried as its key.
const MAX_TEXTS: usize = 6;

/// The selector that an element's line starts with.
pub fn role_and_name(element: &Element) -> String {
    match truncate(&element.name, MAX_USEFUL_NAME_CHARS) {
        "" => element.role.to_string(),
        start if start.len() < element.name.len() => {
            format!("{}[name^={}]", element.role, quote(start))
        }
        name => format!("{} {}", element.role, quote(name)),
    }
}

/// Returns the parts of a text that differ from run to run: times, dates and codes such as
/// `C-95476`.
fn variable_parts(text: &str) -> Vec<Range<usize>> {
    static DATE_OR_CODE: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let month = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?";
        let named = format!(r"(?:\b\d\d?\.? )?\b{month} (?:\d\d?,? )?(?:\d{{4}}|\d\d?)\b");
        let numeric = r"\b\d{4}-\d\d-\d\d\b|\b\d\d?[.-]\d\d?[.-]\d{4}\b";
        Regex::new(&format!(r"{named}|{numeric}|(?:#|\b[A-Za-z]+[-_]?)\d[-\w]*")).ok()
    });
    let others = DATE_OR_CODE.iter().flat_map(|pattern| pattern.find_iter(text));
    time_ranges(text).chain(others.map(|found| found.range())).collect()
}

/// Returns a selector that matches the element and any other that differs only in a time, a date or
/// a code. Counts must still match, because "0 errors" does not mean "500 errors". Returns `None`
/// if the name is too long to be useful, or contains a path.
pub fn generic_selector(element: &Element) -> Option<String> {
    with_any_digits_in(element, &variable_parts(&element.name))
}

/// Returns a selector that matches the element and any other whose name differs only in the digits
/// of the `variable` parts.
fn with_any_digits_in(element: &Element, variable: &[Range<usize>]) -> Option<String> {
    let name = &element.name;
    if name.chars().count() > MAX_USEFUL_NAME_CHARS || name.contains(['/', '\\']) {
        return None;
    }
    if variable.is_empty() {
        return Some(role_and_name(element));
    }
    Some(format!("{}[name=/^{}$/]", element.role, pattern(name, variable)))
}

/// Returns a regular expression for `text` that accepts any digits in the `variable` parts.
fn pattern(text: &str, variable: &[Range<usize>]) -> String {
    let (mut pattern, mut at) = (String::new(), 0);
    for part in text.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        let part = &text[at..at + part.len()];
        let varies = has_digits(part) && variable.iter().any(|range| range.contains(&at));
        pattern.push_str(&if varies { r"\d+".into() } else { regex::escape(part) });
        at += part.len();
    }
    pattern
}

/// Returns a selector that matches a long message by its first words, up to any path. Those words
/// are enough to distinguish a success from a failure.
pub fn message_prefix_selector(element: &Element) -> Option<String> {
    const MIN_LENGTH: usize = 10;
    let (attribute, message) =
        element.value.as_ref().map_or(("name", &element.name), |value| ("value", value));
    let line = message.trim().lines().next()?;
    let start = truncate(line.split(['/', '\\']).next()?, MAX_USEFUL_NAME_CHARS);
    let start = if start.len() < line.len() { start.rsplit_once(' ')?.0 } else { start.trim_end() };
    let pattern = pattern(start, &variable_parts(start));
    (start.len() >= MIN_LENGTH).then(|| format!(r"{}[{attribute}=/^\s*{pattern}/]", element.role))
}

fn has_digits(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
}

/// Returns candidate selectors that identify an item by its contents, ignoring the subtree of
/// `skipped`.
fn by_content(tree: &Tree, item: NodeId, skipped: NodeId) -> Vec<String> {
    if !tree[item].name.is_empty() {
        return vec![role_and_name(&tree[item])];
    }
    let is_content = |&id: &NodeId| {
        let is_skipped = skipped != item && tree.subtree(skipped).contains(&id);
        let has_control = tree
            .subtree(id)
            .any(|inner| tree[inner].role.is_control() && tree[inner].role != Role::Link);
        !(tree[id].name.is_empty() || is_skipped || has_control)
    };
    let mut texts: Vec<_> = tree.descendants(item).filter(is_content).take(MAX_TEXTS).collect();
    // A small number is more likely the row's position than its key.
    texts.sort_by_key(|&id| tree[id].role != Role::RowHeader && is_small_number(&tree[id].name));
    let has_filters: Vec<_> =
        texts.iter().map(|&id| format!(":has({})", role_and_name(&tree[id]))).collect();
    let pairs = has_filters.iter().enumerate().flat_map(|(at, first)| {
        has_filters[at + 1..].iter().map(move |second| format!("{first}{second}"))
    });
    has_filters
        .iter()
        .cloned()
        .chain(pairs)
        .map(|has_filters| format!("{}{has_filters}", tree[item].role))
        .collect()
}

/// Returns candidate selectors that qualify `own` by the element's ancestors and nearby labels.
fn by_surroundings(tree: &Tree, id: NodeId, own: &str) -> Vec<String> {
    let ancestors = || tree.ancestors(id).skip(1).map(|outer| &tree[outer]);
    let within = |outer: &Element| format!("{} {own}", role_and_name(outer));
    let mut candidates: Vec<_> =
        ancestors().filter(|outer| !outer.name.is_empty()).map(within).collect();
    let is_label = |&before: &NodeId| matches!(tree[before].role, Role::Text | Role::Heading);
    for label in (id.saturating_sub(3)..id).rev().filter(is_label) {
        let label = quote(truncate(&tree[label].name, MAX_USEFUL_NAME_CHARS));
        candidates.extend(["right-of", "below"].map(|side| format!("{own}:{side}({label})")));
    }
    candidates.extend(ancestors().filter(|outer| outer.name.is_empty()).map(within));
    candidates
}

/// Returns candidate selectors that qualify `own` by the element's row. The element may be the row
/// itself.
fn by_row(tree: &Tree, id: NodeId, own: &str) -> Vec<String> {
    let Some(item) = tree.ancestors(id).find(|&outer| tree[outer].role.is_item()) else {
        return Vec::new();
    };
    let rows = by_content(tree, item, id);
    let qualified = rows.first().map(|row| by_surroundings(tree, item, row)).unwrap_or_default();
    let whole = |row: String| if item == id { row } else { format!("{row} {own}") };
    // If a row has two identical cells, the column distinguishes them.
    let column =
        tree.children(item).position(|cell| cell == id).filter(|_| tree[id].role.is_cell());
    let by_column = |row: &String| Some(format!("{row} > *:nth({})", column? + 1));
    let in_column: Vec<_> = rows.iter().filter_map(by_column).collect();
    rows.into_iter().chain(qualified).map(whole).chain(in_column).collect()
}

/// Qualifies `own` by the enclosing card: a named group, or an article with a heading.
fn by_card(tree: &Tree, id: NodeId, own: &str) -> Option<String> {
    let is_card = |&outer: &NodeId| matches!(tree[outer].role, Role::Group | Role::Article);
    let card = tree.ancestors(id).skip(1).find(is_card)?;
    if !tree[card].name.is_empty() {
        return Some(format!("{} {own}", with_any_times(&tree[card])));
    }
    let title = (card..id).find(|&inner| is_label(&tree[inner]))?;
    Some(format!("{}:has({}) {own}", tree[card].role, with_any_times(&tree[title])))
}

/// Returns a selector in which only the times may vary. A card's code must match, because it
/// identifies the record.
fn with_any_times(element: &Element) -> String {
    let times: Vec<_> = time_ranges(&element.name).collect();
    with_any_digits_in(element, &times).unwrap_or_else(|| role_and_name(element))
}

struct Verifier<'a> {
    id: NodeId,
    view: &'a mut View,
    loader: &'a dyn Load,
}

impl Verifier<'_> {
    fn matches(&mut self, text: &str) -> Option<Vec<NodeId>> {
        text.parse::<Selector>().ok()?.matches(self.view, self.loader).ok()
    }

    fn first_unique(&mut self, candidates: impl IntoIterator<Item = String>) -> Option<String> {
        let id = self.id;
        candidates.into_iter().find(|text| self.matches(text).is_some_and(|found| found == [id]))
    }

    /// Selects by id, unless the id contains digits, which suggests that a framework generated it.
    fn by_id(&mut self) -> Option<String> {
        self.view.tree.load([self.id], Fields::ID, self.loader).ok()?;
        let Element { role, id, .. } = &self.view.tree[self.id];
        let is_stable =
            (1..=MAX_USEFUL_NAME_CHARS).contains(&id.len()) && !has_digits(id) && !id.contains(':');
        self.first_unique(is_stable.then(|| format!("{role}[id={}]", quote(id))))
    }

    fn by_position(&mut self, own: &str) -> Option<String> {
        let nth = self.matches(own)?.iter().position(|&found| found == self.id)?;
        Some(format!("{own}:nth({})", nth + 1))
    }
}

/// Returns a selector that matches only `id` in the current view. It uses names where possible, and
/// otherwise the position.
pub fn unique_selector(id: NodeId, view: &mut View, loader: &dyn Load) -> Option<String> {
    let (tree, own) = (&view.tree, role_and_name(&view.tree[id]));
    let candidates =
        [vec![own.clone()], by_row(tree, id, &own), by_surroundings(tree, id, &own)].concat();
    let mut verifier = Verifier { id, view, loader };
    verifier.first_unique(candidates).or_else(|| verifier.by_position(&own))
}

/// Returns a selector that matches only `id`, and is likely to do so after the app restarts.
///
/// An element in a row or a card is qualified by it even if it is unique now, because the next row
/// or card will contain an identical element. A name is preferred to an id, so that a renamed
/// control is not mistaken for the original.
pub fn stable_selector(id: NodeId, view: &mut View, loader: &dyn Load) -> Option<String> {
    let (tree, element) = (&view.tree, &view.tree[id]);
    let shows_value = element.value.as_ref() == Some(&element.name);
    let own = if shows_value { element.role.to_string() } else { role_and_name(element) };
    let is_name_stable = !(element.name.is_empty() || shows_value || has_digits(&element.name));
    let (in_row, qualified) = (by_row(tree, id, &own), by_surroundings(tree, id, &own));
    let in_card = by_card(tree, id, &own).filter(|_| is_name_stable);
    let nameless = element.name.is_empty().then(|| format!("{own} \"\""));
    let mut verifier = Verifier { id, view, loader };
    (verifier.first_unique(in_row.into_iter().chain(in_card)))
        .or_else(|| verifier.first_unique(is_name_stable.then(|| own.clone())))
        .or_else(|| verifier.by_id())
        .or_else(|| {
            verifier.first_unique([own.clone()].into_iter().chain(nameless).chain(qualified))
        })
        .or_else(|| verifier.by_position(&own))
}
