//! Matches a selector against a view, one step at a time over sets of elements in tree order.

use super::beside::{Anchor, labels_near};
use super::index::pick;
use super::{Alternatives, Attribute, Direction, Filter, Step, Test};
use crate::text::{filter_by_name, fold_text, without_decoration, without_direction_marks};
use crate::{Element, Error, Fields, Load, NodeId, Result, Role, Traits, Tree, View};

/// How many elements one match may visit. Nested `:has` on a deep tree could otherwise take hours.
const MAX_VISITS: usize = 20_000_000;

pub(super) fn matches(
    selector: &Alternatives,
    view: &mut View,
    loader: &dyn Load,
) -> Result<Vec<NodeId>> {
    Matcher::new(view, loader, &mut 0).match_any(selector, None)
}

/// Whether `text` is the number of a page's control that shows words for it, as 5 is for "June".
pub(crate) fn is_number_behind_text(element: &Element, text: &str) -> bool {
    element.has(Traits::WEB)
        && element.number.is_some_and(|number| text.parse() == Ok(number as f32))
}

pub(super) struct Matcher<'a> {
    pub(super) tree: &'a mut Tree,
    scope: Vec<NodeId>,
    referred: Option<NodeId>,
    labels: Option<&'a mut Tree>,
    loader: &'a dyn Load,
    visits: &'a mut usize,
}

impl<'a> Matcher<'a> {
    pub(super) fn new(view: &'a mut View, loader: &'a dyn Load, visits: &'a mut usize) -> Self {
        let (scope, referred) = (view.in_scope().collect(), view.referred);
        let View { tree, labels, .. } = view;
        Self { tree, scope, referred, labels: Some(labels), loader, visits }
    }

    fn visit(&mut self, count: usize) -> Result<()> {
        *self.visits += count;
        if *self.visits > MAX_VISITS {
            return Err(Error::invalid("the selector is too costly for a window this large"));
        }
        Ok(())
    }

    fn match_any(
        &mut self,
        alternatives: &Alternatives,
        inside: Option<&[NodeId]>,
    ) -> Result<Vec<NodeId>> {
        let mut all = Vec::new();
        for chain in alternatives {
            let mut found = inside.map(<[_]>::to_vec);
            for step in chain {
                found = Some(self.step(step, found.as_deref())?);
            }
            all.extend(found.unwrap_or_default());
        }
        all.sort_unstable();
        all.dedup();
        Ok(all)
    }

    /// Returns the elements inside any of `outer`, or the whole scope if this is the first step.
    fn candidates(&self, outer: Option<&[NodeId]>, child_only: bool) -> Vec<NodeId> {
        let Some(outer) = outer else { return self.scope.clone() };
        let mut inner: Vec<NodeId> = Vec::new();
        for &id in outer {
            if child_only {
                inner.extend(self.tree.children(id));
            } else if inner.last().is_none_or(|&last| last < id) {
                inner.extend(self.tree.descendants(id));
            }
        }
        inner.sort_unstable();
        inner
    }

    /// Returns the step's matches inside any of `outer`.
    pub(super) fn step(&mut self, step: &Step, outer: Option<&[NodeId]>) -> Result<Vec<NodeId>> {
        let found = self.unfiltered(step, outer)?;
        step.filters.iter().try_fold(found, |found, filter| self.filter(filter, found, outer))
    }

    /// Returns the matches of the step's group, or of its role and name.
    pub(super) fn unfiltered(
        &mut self,
        step: &Step,
        outer: Option<&[NodeId]>,
    ) -> Result<Vec<NodeId>> {
        if let Some(group) = &step.group {
            return self.match_any(group, outer);
        }
        let mut found = self.candidates(outer, step.child_only);
        self.visit(found.len())?;
        if let Some(role) = step.role {
            // A row header prints as a cell. It is not counted, so that a number always means the
            // same column.
            let takes_headers = role == Role::Cell
                && !step.filters.iter().any(|filter| matches!(filter, Filter::Nth(_)));
            let is_header =
                |cell: &Element| cell.role == Role::RowHeader && !cell.has(Traits::SHEET);
            found.retain(|&id| {
                self.tree[id].role == role || (takes_headers && is_header(&self.tree[id]))
            });
        }
        if let Some(name) = &step.name {
            found = filter_by_name(name, &found, |id| &self.tree[id].name);
        }
        Ok(found)
    }

    fn filter(
        &mut self,
        filter: &Filter,
        mut found: Vec<NodeId>,
        outer: Option<&[NodeId]>,
    ) -> Result<Vec<NodeId>> {
        self.visit(found.len())?;
        match filter {
            _ if found.is_empty() => {}
            Filter::State { mask, set } => found.retain(|&id| self.tree[id].states & *mask == *set),
            Filter::Attribute(attribute, test) => return self.attribute(*attribute, test, found),
            Filter::Nth(number) => found = found.into_iter().skip(number - 1).take(1).collect(),
            Filter::Index(index) => return pick(self.tree, &found, outer, *index),
            Filter::Referred => found.retain(|&id| Some(id) == self.referred),
            Filter::HasText(text) => return self.filter_has_text(text, found),
            Filter::Not(inner) => {
                let excluded = self.match_any(inner, None)?;
                found.retain(|id| excluded.binary_search(id).is_err());
            }
            Filter::Has(inner) => return self.filter_has(inner, found),
            Filter::Beside(direction, anchor) => return self.beside(*direction, anchor, &found),
        }
        Ok(found)
    }

    fn attribute(
        &mut self,
        attribute: Attribute,
        test: &Test,
        mut found: Vec<NodeId>,
    ) -> Result<Vec<NodeId>> {
        let (fields, read): (_, fn(&Element) -> Option<&str>) = match attribute {
            Attribute::Name => (Fields::empty(), |e| Some(&e.name)),
            Attribute::Role => (Fields::empty(), |e| Some(e.role.as_str())),
            Attribute::Value => (Fields::VALUE, |e| e.value.as_deref()),
            Attribute::Description => (Fields::DESCRIPTION, |e| Some(&e.description)),
            Attribute::Id => (Fields::ID, |e| Some(&e.id)),
        };
        self.tree.load(found.iter().copied(), fields, self.loader)?;
        let tree = &*self.tree;
        if let (Attribute::Name, Test::Equals(name)) = (attribute, test) {
            return Ok(filter_by_name(name, &found, |id| &tree[id].name));
        }
        let passes = |text: &str| match test {
            Test::Equals(whole) => text == whole,
            Test::Contains(part) => text.to_lowercase().contains(part),
            Test::StartsWith(part) => text.to_lowercase().starts_with(part),
            Test::EndsWith(part) => text.to_lowercase().ends_with(part),
            Test::Matches(regex) => regex.is_match(text),
        };
        let passes_otherwise = |element: &Element| match (attribute, test) {
            (Attribute::Name, _) => passes(&without_decoration(&element.name)),
            (Attribute::Value, Test::Equals(whole)) if is_number_behind_text(element, whole) => {
                true
            }
            _ => read(element).is_some_and(|text| passes(&without_direction_marks(text))),
        };
        found.retain(|&id| read(&tree[id]).is_some_and(passes) || passes_otherwise(&tree[id]));
        Ok(found)
    }

    fn filter_has(&mut self, inner: &Alternatives, mut found: Vec<NodeId>) -> Result<Vec<NodeId>> {
        // A single pass over all candidates loads fields in bulk, and lets an exact name in one
        // candidate win over a loose match in another.
        if let [chain] = &inner[..]
            && let [step] = &chain[..]
            && !step.child_only
            && step.group.is_none()
            && !step.is_positional()
        {
            let hits = self.step(step, Some(&found))?;
            found.retain(|&id| self.tree.contains_any(id, &hits));
            return Ok(found);
        }
        let mut matching = Vec::new();
        for id in found {
            if !self.match_any(inner, Some(&[id]))?.is_empty() {
                matching.push(id);
            }
        }
        Ok(matching)
    }

    fn filter_has_text(&mut self, text: &str, mut found: Vec<NodeId>) -> Result<Vec<NodeId>> {
        let mut parts = [self.candidates(Some(&found), false), found.clone()].concat();
        parts.sort_unstable();
        parts.dedup();
        self.visit(parts.len())?;
        self.tree.load(parts.iter().copied(), Fields::VALUE, self.loader)?;
        let tree = &*self.tree;
        parts.retain(|&id| {
            let texts = [Some(tree[id].shown_name()), tree[id].value.as_deref()];
            texts.into_iter().flatten().any(|own| fold_text(own).contains(text))
        });
        let has_text =
            |id: &NodeId| parts.binary_search(id).is_ok() || tree.contains_any(*id, &parts);
        let mut others = found.iter().filter(|id| !has_text(id)).flat_map(|&id| tree.subtree(id));
        if let Some(long) = others.find(|&id| tree[id].length.is_some()) {
            let message = format!(
                "a {} has a text that is too long for :has-text to search",
                tree[long].role
            );
            return Err(crate::Error::new(crate::Code::Unsupported, message)
                .with_hint("narrow the selector, or search that text"));
        }
        found.retain(has_text);
        Ok(found)
    }

    fn anchors(&mut self, selector: &Alternatives) -> Result<Vec<Anchor>> {
        let mut found = self.match_any(selector, None)?;
        found.retain(|&id| self.tree.parent(id).is_some());
        self.tree.load(found.iter().copied(), Fields::BOUNDS, self.loader)?;
        let tree = &*self.tree;
        let anchor = |id| {
            let window = tree[tree.root_of(id)].handle.clone();
            Some(Anchor { window, bounds: tree[id].bounds?, id: Some(id) })
        };
        Ok(found.into_iter().filter_map(anchor).collect())
    }

    fn beside(
        &mut self,
        direction: Direction,
        anchor: &Alternatives,
        found: &[NodeId],
    ) -> Result<Vec<NodeId>> {
        // Labels are tried first, because the field that a label names has the same name and would
        // otherwise become the anchor.
        let mut anchors = match self.labels.as_deref_mut() {
            Some(tree) => {
                tree.load(tree.ids(), Fields::BOUNDS, self.loader)?;
                let scope = tree.ids().collect();
                Matcher {
                    tree,
                    scope,
                    referred: None,
                    labels: None,
                    loader: self.loader,
                    visits: self.visits,
                }
                .anchors(anchor)?
            }
            None => Vec::new(),
        };
        anchors.iter_mut().for_each(|label| label.id = None);
        if anchors.is_empty() {
            anchors = self.anchors(anchor)?;
        }
        self.visit(anchors.len() * found.len())?;
        self.tree.load(found.iter().copied(), Fields::BOUNDS, self.loader)?;
        let mut nearest = Vec::new();
        for anchor in anchors {
            let gap = |id: &NodeId| anchor.gap(direction, self.tree, *id);
            let Some(min_gap) = found.iter().filter_map(gap).min() else { continue };
            let closest: Vec<_> = found.iter().filter(|id| gap(id) == Some(min_gap)).collect();
            for &id in closest {
                let labels: Vec<_> = labels_near(self.tree, id).collect();
                self.tree.load(labels, Fields::BOUNDS, self.loader)?;
                let is_reached = anchor.reaches(direction, self.tree, self.labels.as_deref(), id);
                nearest.extend(is_reached.then_some(id));
            }
        }
        nearest.sort_unstable();
        nearest.dedup();
        Ok(nearest)
    }
}
