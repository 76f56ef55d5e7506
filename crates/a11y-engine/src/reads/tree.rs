//! `tree`.

use a11y_core::diff::diff;
use a11y_core::outline::{self, DEFAULT_BUDGET, Outline};
use a11y_core::{Error, NodeId, Result};
use serde::Serialize;

use crate::query::retry::{Found, Search};
use crate::snapshot::read::Snapshot;
use crate::{Call, ElementInfo, TargetSpec};

const BUDGETS: std::ops::RangeInclusive<usize> = 200..=5_000_000;

#[derive(Clone, Debug, Default)]
pub struct TreeOptions {
    pub depth: Option<usize>,
    pub budget: Option<usize>,
    pub skeleton: bool,
    pub hidden: bool,
    pub bounds: bool,
    pub changes: bool,
    pub ocr: bool,
}

/// An outline. It prints as `a11y tree` does.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Listing {
    /// The elements that it shows, in order.
    pub elements: Vec<ElementInfo>,
    /// False if anything is folded or was not read.
    pub complete: bool,
    /// The lines as they print.
    pub lines: Vec<String>,
    /// Those of them that stand for what is folded or was not read.
    #[serde(skip)]
    pub(crate) omitted: Vec<String>,
}

pub(crate) fn check_budget(budget: usize) -> Result<usize> {
    let (least, most) = BUDGETS.into_inner();
    let wrong = || Error::invalid(format!("budget must be from {least} to {most} bytes"));
    BUDGETS.contains(&budget).then_some(budget).ok_or_else(wrong)
}

impl Call<'_> {
    pub fn tree(&self, place: &TargetSpec, options: &TreeOptions) -> Result<Listing> {
        let budget = check_budget(options.budget.unwrap_or(DEFAULT_BUDGET))?;
        if options.changes
            && (options.skeleton
                || options.ocr
                || options.depth.is_some()
                || place.target.is_some())
        {
            return Err(Error::invalid(
                "changes cannot be used with target, depth, skeleton or ocr",
            ));
        }
        let call = self.allowing(self.read_timeout)?;
        let search = Search { hidden: options.hidden, ..Search::new(place, self.read_timeout) };
        let Found { snapshot, value: listing, .. } =
            call.search(&search, |snapshot| call.list_tree(snapshot, place, options, budget))?;
        *call.caller.last_read.lock() = Some(call.remember(snapshot));
        Ok(listing)
    }

    fn list_tree(
        &self,
        snapshot: &mut Snapshot,
        place: &TargetSpec,
        options: &TreeOptions,
        budget: usize,
    ) -> Result<Listing> {
        let roots = match &place.target {
            Some(target) => vec![self.locate(snapshot, target)?],
            None => snapshot.view.scope.clone(),
        };
        if options.changes
            && let Some(changes) = self.since_last_read(snapshot, budget)?
        {
            return Ok(changes);
        }
        let TreeOptions { depth, skeleton, bounds, .. } = *options;
        // A caller who names a part, or a budget, wants as much as fits.
        let fill = place.target.is_some() || options.budget.is_some();
        let plan = outline::Options {
            budget,
            depth,
            skeleton,
            bounds,
            fill,
            ..outline::Options::default()
        };
        let mut listing = self.listing(snapshot, &roots, &plan)?;
        if options.changes {
            listing.lines.insert(0, "no earlier read to compare with, so all of it:".to_owned());
        }
        if options.ocr {
            self.add_ocr(&mut listing, place, snapshot, &roots, budget);
        }
        Ok(listing)
    }

    /// The tree is worth having even if the pixels cannot be read.
    fn add_ocr(
        &self,
        listing: &mut Listing,
        place: &TargetSpec,
        snapshot: &mut Snapshot,
        roots: &[NodeId],
        budget: usize,
    ) {
        let left = budget.saturating_sub(listing.lines.iter().map(|line| line.len() + 1).sum());
        match self.text_beyond_tree(place, snapshot, roots, left) {
            Ok(read) => {
                listing.complete &= !read.lines.last().is_some_and(|last| last.starts_with('…'));
                let indented =
                    |(at, line): (usize, String)| if at == 0 { line } else { format!("  {line}") };
                listing.lines.extend(read.lines.into_iter().enumerate().map(indented));
                listing.elements.extend(read.text.into_iter().map(|line| ElementInfo {
                    reference: Some(line.reference),
                    role: "text",
                    name: line.text,
                    value: None,
                    length: None,
                    states: Vec::new(),
                    bounds: Some(line.bounds),
                    depth: 1,
                }));
            }
            Err(error) => {
                listing.complete = false;
                listing.lines.push(format!("… no ocr: {}; {}", error.message(), error.recovery()));
            }
        }
    }

    pub(crate) fn listing(
        &self,
        snapshot: &mut Snapshot,
        roots: &[NodeId],
        options: &outline::Options,
    ) -> Result<Listing> {
        let outline = Outline::new(&mut snapshot.view, roots, options, self)?;
        let (snapshot, tree) = (&*snapshot, &snapshot.view.tree);
        self.check_rows_live(snapshot, outline.elements(tree).map(|(_, id)| id))?;
        let mut namer = self.namer(snapshot);
        namer.with_heading = true;
        let lines = outline.lines(tree, &mut namer);
        self.note_shown(tree, outline.elements(tree).map(|(_, id)| id));
        let info = |(depth, id)| self.info_in_tree(snapshot, id, depth, options.bounds);
        let complete =
            outline.entries.iter().all(|(_, entry)| matches!(entry, outline::Entry::Element(_)));
        let is_fold = |line: &&String| line.trim_start().starts_with('…');
        let omitted = lines.iter().filter(is_fold).cloned().collect();
        Ok(Listing {
            elements: outline.elements(tree).map(info).collect(),
            complete,
            lines,
            omitted,
        })
    }

    fn since_last_read(&self, snapshot: &mut Snapshot, budget: usize) -> Result<Option<Listing>> {
        snapshot.load_for_diff(self)?;
        let is_comparable = |last: &Snapshot| {
            (last.scope.app.id, &last.scope.window, last.extra.hidden)
                == (snapshot.scope.app.id, &snapshot.scope.window, snapshot.extra.hidden)
        };
        let Some(last) = self.caller.last_read.lock().clone().filter(|last| is_comparable(last))
        else {
            return Ok(None);
        };
        let changes = diff(last.diff_input(), snapshot.diff_input()).changes;
        let mut lines = self.change_lines(&last, snapshot, &changes, budget)?;
        let complete = !lines.last().is_some_and(|last| last.starts_with('…'));
        if lines.is_empty() {
            lines.push("no changes since the last read".to_owned());
        }
        Ok(Some(Listing { elements: Vec::new(), complete, lines, omitted: Vec::new() }))
    }
}
