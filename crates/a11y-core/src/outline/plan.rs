//! Decides which elements get a line when not all of them fit.

use foldhash::HashMap;

use super::{Entry, Options, RefNamer, Style, is_inline_row, render};
use crate::{NodeId, States, Traits, Tree, View};

/// The bytes reserved for the app's name on the first line.
const HEADING_BYTES: usize = 100;
/// Off-screen landmarks serve as a table of contents, which does not need to be long.
const MAX_OFFSCREEN_LANDMARKS: usize = 40;

/// Produces worst-case refs for measuring lines, so that real refs are allocated only for the lines
/// that are chosen.
struct WorstCaseRefs;

impl RefNamer for WorstCaseRefs {
    fn reference(&mut self, _: NodeId) -> String {
        "e99999".to_owned()
    }

    fn address(&mut self, _: NodeId) -> String {
        "'columnheader:nth(999)' -w pid:9999999".to_owned()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Root,
    Focused,
    Modal,
    Landmark,
    OnScreen,
    OffscreenLandmark,
    Offscreen,
}

pub(super) fn choose(
    view: &View,
    roots: &[NodeId],
    options: &Options,
    style: Style,
) -> Vec<(usize, Entry)> {
    let tree = &view.tree;
    let mut planner = Planner { tree, roots, options, style, costs: HashMap::default() };
    let mut all = Vec::new();
    roots.iter().for_each(|&root| planner.candidates(root, 0, &mut all));
    if !options.skeleton
        && !options.in_view
        && let Some(whole) = planner.entries_within_budget(&all)
    {
        return whole;
    }
    let ranked = planner.ranked(all, view.modal());
    // Binary search for the longest prefix of the ranking that fits. The roots are shown even if
    // they exceed the budget.
    let (mut fits, mut too_many) = (roots.len(), ranked.len() + 1);
    let mut tried = ranked.len();
    while fits + 1 < too_many {
        match planner.entries_within_budget(&ranked[..tried]) {
            Some(_) => fits = tried,
            None => too_many = tried,
        }
        tried = fits.midpoint(too_many);
    }
    planner.entries(&ranked[..fits])
}

struct Planner<'a> {
    tree: &'a Tree,
    roots: &'a [NodeId],
    options: &'a Options,
    style: Style,
    costs: HashMap<NodeId, usize>,
}

impl Planner<'_> {
    /// Collects the elements that could have a line, in tree order.
    fn candidates(&self, id: NodeId, depth: usize, out: &mut Vec<NodeId>) {
        out.push(id);
        if is_inline_row(self.tree, id)
            || self.options.depth.is_some_and(|max_depth| depth >= max_depth)
        {
            return;
        }
        let range = self.options.items.as_ref().filter(|_| depth == 0);
        for (number, child) in self.numbered_children(id) {
            if range.zip(number).is_none_or(|(range, number)| range.contains(&number)) {
                self.candidates(child, depth + 1, out);
            }
        }
    }

    fn numbered_children(&self, id: NodeId) -> impl Iterator<Item = (Option<usize>, NodeId)> {
        let mut items = self.tree.items(id).peekable();
        (self.tree.children(id))
            .map(move |child| (items.next_if(|item| item.1 == child).map(|item| item.0), child))
    }

    fn ranked(&self, all: Vec<NodeId>, modal: Option<NodeId>) -> Vec<NodeId> {
        let (tree, options) = (self.tree, self.options);
        let in_modal = modal.map_or(0..0, |modal| tree.subtree(modal));
        let focused = tree.focused(tree.ids());
        let mut offscreen_landmarks = 0;
        let mut rank = |id: NodeId| {
            let offscreen = tree[id].is(States::OFFSCREEN | States::HIDDEN);
            if self.roots.contains(&id) {
                Rank::Root
            } else if options.items.is_some() {
                Rank::OnScreen
            } else if focused.is_some_and(|focused| tree.subtree(id).contains(&focused)) {
                Rank::Focused
            } else if in_modal.contains(&id) && !offscreen {
                Rank::Modal
            } else if !tree[id].role.is_landmark() && !tree.is_header_row(id) {
                if offscreen { Rank::Offscreen } else { Rank::OnScreen }
            } else if !offscreen {
                Rank::Landmark
            } else if offscreen_landmarks < MAX_OFFSCREEN_LANDMARKS {
                offscreen_landmarks += 1;
                Rank::OffscreenLandmark
            } else {
                Rank::Offscreen
            }
        };
        // A web page ranks above the browser's own controls.
        let has_page = all.iter().any(|&id| tree[id].has(Traits::WEB));
        let sort_key = |id: NodeId| {
            let rank = rank(id);
            (has_page && rank > Rank::Modal && !tree[id].has(Traits::WEB), rank, id)
        };
        let mut ranked: Vec<_> = all.into_iter().map(sort_key).collect();
        ranked.retain(|(_, rank, _)| match rank {
            Rank::OnScreen => !options.skeleton,
            Rank::OffscreenLandmark => !options.in_view,
            Rank::Offscreen => options.fill && !options.skeleton,
            _ => true,
        });
        ranked.sort_unstable();
        ranked.into_iter().map(|(.., id)| id).collect()
    }

    fn entries_within_budget(&mut self, chosen: &[NodeId]) -> Option<Vec<(usize, Entry)>> {
        let entries = self.entries(chosen);
        let mut remaining = self.options.budget.checked_sub(HEADING_BYTES)?;
        for (depth, entry) in &entries {
            let measure =
                || render(self.tree, *depth, entry, self.style, &mut WorstCaseRefs).len() + 1;
            let cost = match entry {
                Entry::Element(id) => *self.costs.entry(*id).or_insert_with(measure),
                _ => measure(),
            };
            remaining = remaining.checked_sub(cost)?;
        }
        Some(entries)
    }

    /// Returns the lines for `chosen` and their ancestors, with folds for the rest.
    fn entries(&self, chosen: &[NodeId]) -> Vec<(usize, Entry)> {
        let mut shown = vec![false; self.tree.ids().len()];
        for &id in chosen {
            for outer in self.tree.ancestors(id) {
                if std::mem::replace(&mut shown[outer], true) {
                    break;
                }
            }
        }
        let mut out = Vec::new();
        self.roots.iter().for_each(|&root| self.push(root, 0, &shown, &mut out));
        out
    }

    fn push(&self, id: NodeId, depth: usize, shown: &[bool], out: &mut Vec<(usize, Entry)>) {
        out.push((depth, Entry::Element(id)));
        if is_inline_row(self.tree, id) {
            return;
        }
        let all = 0..self.tree.item_count(id);
        let wanted = self.options.items.clone().filter(|_| depth == 0).unwrap_or(all.clone());
        let fold = |items: std::ops::Range<usize>| {
            (!items.is_empty()).then_some((depth + 1, Entry::Fold { parent: id, items }))
        };
        let mut next = wanted.start;
        for (number, child) in self.numbered_children(id).filter(|(_, child)| shown[*child]) {
            if let Some(number) = number {
                out.extend(fold(next..number));
                next = number + 1;
            }
            self.push(child, depth + 1, shown, out);
        }
        out.extend(fold(next..wanted.end.min(all.end)));
        if self.tree[id].unread.is_some() {
            out.push((depth + 1, Entry::Unread(id)));
        }
    }
}
