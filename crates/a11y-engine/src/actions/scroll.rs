//! `scroll`, and bringing an element into view.

use std::hash::BuildHasher;
use std::ops::Range;
use std::time::{Duration, Instant};

use a11y_core::backend::{Action, Direction, Gesture, Items};
use a11y_core::outline::{self, Outline, Style};
use a11y_core::selector::Selector;
use a11y_core::text::pluralize;
use a11y_core::{
    Code, Deadline, Error, Fields, NodeId, Result, Role, States, Traits, Tree, Unread,
};
use foldhash::quality::FixedState;

use crate::input::operation::{ActionOptions, Operation, Outcome, Verdict};
use crate::policy::rules::PolicyScope;
use crate::query::aim::{Purpose, scrolls, turns_with_wheel};
use crate::snapshot::changes::BUDGET;
use crate::snapshot::read::Snapshot;
use crate::snapshot::rows::can_scan;
use crate::verify::postcondition::Postcondition;
use crate::{Call, LONG_WAIT, TargetSpec};

const MAX_PAGES: usize = 1000;
/// Of a view, so that one page overlaps the next and nothing is passed over.
const PAGE: f64 = 0.8;
const TO_START_MOVING: Duration = Duration::from_millis(500);
/// Between two reads that must agree, as scrolling is often animated.
const AT_REST: Duration = Duration::from_millis(40);
/// A browser tells of a page's changes in batches.
pub(crate) const PAGE_LAG: Duration = Duration::from_millis(250);
const TO_STOP_MOVING: Duration = Duration::from_secs(4);
const MAX_TRIES: usize = 30;
const RATE_KEPT: f64 = 0.9;

/// How far to scroll.
#[derive(Clone, Debug)]
pub enum Scroll {
    Pages(Direction, usize),
    /// Until something matches.
    To(Direction, Selector),
    /// Counted from 0.
    Row(usize),
}

impl<'a> Call<'a> {
    pub fn scroll(
        &self,
        place: &TargetSpec,
        how: &Scroll,
        options: &'a ActionOptions,
    ) -> Result<Outcome> {
        if matches!(how, Scroll::Pages(_, pages) if !(1..=MAX_PAGES).contains(pages)) {
            return Err(Error::invalid(format!("pages must be from 1 to {MAX_PAGES}")));
        }
        let searching = options.timeout.unwrap_or(LONG_WAIT);
        let mut act = self.begin_pointing(
            place,
            options,
            (PolicyScope::Looking, searching),
            |call, snapshot| {
                let id = match &place.target {
                    Some(target) => call.locate(snapshot, target)?,
                    None => call.main_view(snapshot, matches!(how, Scroll::Row(_)))?,
                };
                call.check_usable(snapshot, id).map(|()| id)
            },
        )?;
        let delivered = act.scroll(how, &act.call.deadline.within(searching));
        act.finish(delivered)
    }

    /// The largest thing in the window that scrolls, or else the window.
    fn main_view(&self, snapshot: &mut Snapshot, with_rows: bool) -> Result<NodeId> {
        let window = self.main_window(snapshot)?;
        // A dialog may lie inside its window, and block the rest of it.
        let window = snapshot
            .view
            .modal()
            .filter(|&modal| snapshot.view.tree.root_of(modal) == window)
            .unwrap_or(window);
        let tree = &mut snapshot.view.tree;
        let fits = |&id: &NodeId| if with_rows { has_rows(tree, id) } else { scrolls(&tree[id]) };
        let views: Vec<_> = tree
            .subtree(window)
            .filter(|&id| !tree[id].is(States::OFFSCREEN))
            .filter(fits)
            .collect();
        tree.load(views.iter().copied(), Fields::BOUNDS, self)?;
        let area = |&id: &NodeId| {
            tree[id].bounds.map(|bounds| i64::from(bounds.width) * i64::from(bounds.height))
        };
        let size = |id: &NodeId| {
            (if with_rows { tree[*id].size.map(|size| size.rows) } else { None }, area(id))
        };
        Ok(views.into_iter().rev().max_by_key(size).unwrap_or(window))
    }
}

fn has_rows(tree: &Tree, id: NodeId) -> bool {
    matches!(tree[id].role, Role::Table | Role::List | Role::Listbox | Role::Tree)
}

fn is_in_view(tree: &Tree, id: NodeId) -> bool {
    !tree[id].is(States::OFFSCREEN)
}

/// Toolkits put them in the element or right after it.
fn scrollbars(tree: &Tree, id: NodeId) -> impl Iterator<Item = NodeId> {
    let is_bar = |&id: &NodeId| tree[id].role == Role::Scrollbar;
    tree.descendants(id)
        .filter(is_bar)
        .chain((tree.subtree(id).end..tree.ids().end).take_while(is_bar))
}

/// From the first row in view to the last.
fn rows_in_view(tree: &Tree, table: NodeId) -> Option<Range<usize>> {
    let mut rows = tree.items(table).filter(|&(_, id)| is_in_view(tree, id)).map(|(row, _)| row);
    let first = rows.next()?;
    Some(first..rows.last().unwrap_or(first) + 1)
}

fn scrolled(what: &str, direction: Direction, pages: usize) -> String {
    format!(
        "scrolled {what} {} {}",
        format!("{direction:?}").to_lowercase(),
        pluralize(pages, "page")
    )
}

impl Operation<'_> {
    /// Scrolls the target into view, if it is out of it and the app can.
    pub(crate) fn reveal(&mut self) -> Result<()> {
        if is_in_view(&self.snapshot.view.tree, self.target) {
            return Ok(());
        }
        let tree = &self.snapshot.view.tree;
        // A row that the toolkit has no object for moves with its first cell.
        let part = tree
            .children(self.target)
            .next()
            .filter(|_| self.element().role == Role::Row && !self.element().has(Traits::SHEET));
        let part = tree[part.unwrap_or(self.target)].clone();
        let place = self.row_in_table();
        let arrives = |act: &mut Self| {
            act.start_afresh()?;
            Ok(is_in_view(&act.snapshot.view.tree, act.target).then_some(()))
        };
        if self.perform_on(&part, &Action::Reveal)? {
            return self.poll_until(arrives).map(drop);
        }
        // A table that keeps gaining rows never comes to rest, so this goes by the row itself.
        if let Some((table, row)) =
            place.filter(|&(table, _)| can_scan(&self.snapshot.view.tree[table]))
            && !self.element().has(Traits::SHEET)
        {
            self.snapshot.view.tree.load([table], Fields::BOUNDS, &self.call)?;
            let table = self.snapshot.view.tree[table].clone();
            if self.perform_on(&table, &Action::ShowRow(row.saturating_sub(2)))?
                && self.poll_until(arrives)?.is_some()
            {
                return Ok(());
            }
        }
        if let Some((table, row)) = self.row_in_table() {
            let before = (self.snapshot.clone(), self.target, self.via);
            self.target = table;
            let shown = self.show_row(row);
            (self.snapshot, self.target, self.via) = before;
            shown?;
            self.start_afresh()?;
        }
        Ok(())
    }

    /// The table or list that the target is in, and the number of its row.
    fn row_in_table(&self) -> Option<(NodeId, usize)> {
        let tree = &self.snapshot.view.tree;
        tree.ancestors(self.target).find_map(|row| Some((tree.parent(row)?, tree[row].position?)))
    }

    fn scroll(&mut self, how: &Scroll, until: &Deadline) -> Result<Postcondition> {
        if turns_with_wheel(self.element()) || self.element().role == Role::Scrollbar {
            return Err(Error::invalid(format!("the wheel would change {}", self.brief()))
                .with_hint("scroll what it is in, or set it"));
        }
        if self.pin.is_some()
            || matches!(self.element().unread, Some(Unread::NoTree | Unread::Painted))
        {
            return self.scroll_unread(how);
        }
        let (brief, before) = (self.brief(), (self.snapshot.clone(), self.target));
        let reached = |act: &Self, id| {
            format!("{} is in view", act.call.line(&act.snapshot, id, Style::default()))
        };
        let (verdict, did) = match how {
            Scroll::Pages(direction, pages) => {
                let did = scrolled(&brief, *direction, *pages);
                match self.turn_pages(*direction, *pages)? {
                    true => (Verdict::Changed, did),
                    false => {
                        return Ok(Postcondition::seen(
                            Verdict::Unchanged,
                            format!("{did}, and nothing moved: it may be at its end"),
                            Vec::new(),
                        ));
                    }
                }
            }
            Scroll::Row(row) => {
                let id = self.show_row(*row)?;
                (Verdict::Verified, reached(self, id))
            }
            Scroll::To(direction, selector) => {
                let id = self.scroll_to(selector, *direction, until)?;
                (Verdict::Verified, reached(self, id))
            }
        };
        let plan =
            outline::Options { budget: BUDGET, in_view: true, ..outline::Options::default() };
        let outline = Outline::new(&mut self.snapshot.view, &[self.target], &plan, &self.call)?;
        let mut lines =
            outline.lines(&self.snapshot.view.tree, &mut self.call.namer(&self.snapshot));
        // A text has nothing inside it to show where it is.
        if self.element().role == Role::Textbox || lines.len() == 1 {
            let line = |bar| format!("~ {}", self.call.line(&self.snapshot, bar, Style::default()));
            lines = scrollbars(&self.snapshot.view.tree, self.target).map(line).collect();
        }
        let scrolled = self.element().handle.clone();
        (self.snapshot, self.target) = before;
        Ok(Postcondition::seen(verdict, did, lines).apart_from_scrolling(scrolled))
    }

    /// Turns the wheel where there may be no elements to follow.
    fn scroll_unread(&mut self, how: &Scroll) -> Result<Postcondition> {
        let &Scroll::Pages(direction, pages) = how else {
            return Err(Error::invalid(
                "to and row need elements: at a point, or with no tree, give pages",
            ));
        };
        let (notches, aim) =
            (self.notches_in_page(direction)? * pages, self.take_aim(Purpose::Wheel)?);
        self.make(aim, &Gesture::Wheel(direction, notches))?;
        Ok(self.gesture_goal(scrolled(&self.brief(), direction, pages)))
    }

    /// Differs whenever the target has scrolled.
    fn position(&mut self) -> Result<u64> {
        let tree = &mut self.snapshot.view.tree;
        let shown: Vec<_> = tree.subtree(self.target).filter(|&id| is_in_view(tree, id)).collect();
        let marks: Vec<_> = shown.iter().copied().take(3).chain(shown.last().copied()).collect();
        tree.load(marks.iter().copied(), Fields::BOUNDS, &self.call)?;
        let bars = scrollbars(tree, self.target).map(|id| &tree[id].value);
        let corners = marks.iter().map(|&id| tree[id].bounds.map(|bounds| (bounds.x, bounds.y)));
        // Qt makes a header anew for each read.
        let handles = shown
            .iter()
            .filter(|&&id| tree[id].role != Role::ColumnHeader)
            .map(|&id| &tree[id].handle);
        Ok(FixedState::default().hash_one((
            bars.collect::<Vec<_>>(),
            corners.collect::<Vec<_>>(),
            handles.collect::<Vec<_>>(),
        )))
    }

    /// Does something, and reads until the target has moved and come to rest. False if it has not.
    fn moves(&mut self, deliver: impl FnOnce(&mut Self) -> Result<bool>) -> Result<bool> {
        let start = self.position()?;
        if !deliver(self)? {
            return Ok(false);
        }
        let lag = if self.element().has(Traits::WEB) { PAGE_LAG } else { Duration::ZERO };
        let (patience, most) = (
            self.call.deadline.within(TO_START_MOVING + lag),
            self.call.deadline.within(TO_STOP_MOVING),
        );
        let (mut last, mut since) = (start, Instant::now());
        loop {
            let ran_out = patience.is_expired();
            self.follow()?;
            let now = self.position()?;
            let is_at_rest = now == last && since.elapsed() >= lag && (now != start || ran_out);
            (last, since) = (now, if now == last { since } else { Instant::now() });
            if is_at_rest || most.is_expired() {
                break;
            }
            self.call.deadline.sleep(AT_REST);
        }
        Ok(last != start)
    }

    fn wheel(&mut self, direction: Direction, notches: usize) -> Result<bool> {
        let aim = self.take_aim(Purpose::Wheel)?;
        self.moves(|act| act.make(aim, &Gesture::Wheel(direction, notches)).map(|()| true))
    }

    fn turn_pages(&mut self, direction: Direction, pages: usize) -> Result<bool> {
        let notches = self.notches_in_page(direction)?;
        self.wheel(direction, notches * pages)
    }

    fn notches_in_page(&mut self, direction: Direction) -> Result<usize> {
        let tree = &mut self.snapshot.view.tree;
        let window = tree.root_of(self.target);
        let view = tree.ancestors(self.target).find(|&id| scrolls(&tree[id])).unwrap_or(window);
        tree.load([view, window], Fields::BOUNDS, &self.call)?;
        let shown =
            tree[view].bounds.zip(tree[window].bounds).and_then(|(own, all)| own.intersection(all));
        let is_vertical = matches!(direction, Direction::Up | Direction::Down);
        let length = shown.map_or(0, |shown| if is_vertical { shown.height } else { shown.width });
        let element = tree[view].clone();
        let details = self
            .snapshot
            .window_of(view)
            .has_tree()
            .then(|| self.call.accessibility().details(&element, &self.call.deadline));
        let notch = details.transpose()?.and_then(|details| details.notch).unwrap_or(100).max(1);
        Ok(((f64::from(length) * PAGE / f64::from(notch)) as usize).max(1))
    }

    /// Brings a row of the target into view, and returns it.
    pub(crate) fn show_row(&mut self, row: usize) -> Result<NodeId> {
        let (tree, table) = (&self.snapshot.view.tree, self.element().clone());
        let count = table.size.map_or_else(|| tree.item_count(self.target), |size| size.rows);
        if tree.has_unknown_count(self.target) {
            return Err(crate::snapshot::rows::uncounted(&self.brief()));
        }
        if !has_rows(tree, self.target) || row >= count {
            let rows = if has_rows(tree, self.target) {
                pluralize(count, "row")
            } else {
                "no rows".to_owned()
            };
            return Err(Error::invalid(format!("{} has {rows}", self.brief())));
        }
        // An empty row of a sheet is listed only if it is asked for.
        let asked =
            Items { of: table.handle.clone(), rows: row..row + 1, columns: None, alone: false };
        self.snapshot.extra.items = table.has(Traits::SHEET).then_some(asked).into_iter().collect();
        let (mut jumps, mut notches, mut rows_per_notch) = (0, 1, None::<f64>);
        let mut may_stall = table.has(Traits::WEB);
        for _ in 0..MAX_TRIES {
            let tree = &self.snapshot.view.tree;
            let found = tree.items(self.target).find(|item| item.0 == row).map(|item| item.1);
            if let Some(id) = found.filter(|&id| is_in_view(tree, id)) {
                return Ok(id);
            }
            let inner = found
                .filter(|_| table.has(Traits::WEB) || table.size.is_none())
                .map(|id| tree[id].clone());
            let (element, action) = match inner {
                Some(inner) => (inner, Action::Reveal),
                // With a little above it, so that no header covers it.
                None => (
                    self.loaded(Fields::BOUNDS)?,
                    Action::ShowRow(if table.has(Traits::SHEET) {
                        row
                    } else {
                        row.saturating_sub(2)
                    }),
                ),
            };
            if jumps < 3 && self.moves(|act| act.deliver_to(&element, &action))? {
                jumps += 1;
                continue;
            }
            let Some(shown) = rows_in_view(&self.snapshot.view.tree, self.target)
                .filter(|shown| !shown.contains(&row))
            else {
                // A page makes its rows some time after it has scrolled, and may have moved the list away.
                if table.has(Traits::WEB) {
                    self.call.deadline.sleep(PAGE_LAG);
                    if !is_in_view(&self.snapshot.view.tree, self.target) {
                        self.perform_on(&table, &Action::Reveal)?;
                    }
                }
                self.follow()?;
                continue;
            };
            let distance = row.abs_diff(shown.start.midpoint(shown.end));
            // A rate is trusted only so far: past the end of a list, the wheel scrolls what is around it.
            notches = rows_per_notch.map_or(1, |rate| {
                ((distance as f64 / rate * PAGE) as usize).clamp(1, notches * 10)
            });
            if !self
                .wheel(if row < shown.start { Direction::Up } else { Direction::Down }, notches)?
            {
                // A busy browser can tell of a move late, so it gets a second look.
                if !std::mem::take(&mut may_stall) {
                    break;
                }
                self.call.deadline.sleep(TO_START_MOVING);
                self.follow()?;
                continue;
            }
            let gone = rows_in_view(&self.snapshot.view.tree, self.target)
                .map_or(0, |now| now.start.abs_diff(shown.start));
            // A read that lags shows less than the whole move, and a rate that is too low overshoots.
            let least = rows_per_notch.map_or(0.0, |rate| rate * RATE_KEPT);
            rows_per_notch = Some(least.max(gone.max(1) as f64 / notches as f64));
        }
        Err(Error::new(
            Code::Occluded,
            format!("{} did not scroll to row {}, which may be hidden", self.brief(), row + 1),
        )
        .with_hint("read its rows"))
    }

    fn scroll_to(
        &mut self,
        selector: &Selector,
        mut direction: Direction,
        until: &Deadline,
    ) -> Result<NodeId> {
        let mut has_scanned = false;
        loop {
            let found = selector.matches(&mut self.snapshot.view, &self.call)?;
            let tree = &self.snapshot.view.tree;
            let mut inside = found.into_iter().filter(|id| tree.subtree(self.target).contains(id));
            if let Some(id) = inside.clone().find(|&id| is_in_view(tree, id)) {
                return Ok(id);
            }
            if let Some(id) = inside.next() {
                let first_shown = tree
                    .descendants(self.target)
                    .find(|&id| is_in_view(tree, id) && tree.descendants(id).is_empty());
                direction = if Some(id) < first_shown { Direction::Up } else { Direction::Down };
                let view = self.element().handle.clone();
                self.target = id;
                self.reveal()?;
                let id = self.target;
                self.retarget(&view)?;
                if is_in_view(&self.snapshot.view.tree, id) {
                    return Ok(id);
                }
            } else if can_scan(self.element())
                && tree.is_truncated(self.target)
                && !std::mem::replace(&mut has_scanned, true)
            {
                let mut row = None;
                let scanned = self.call.scan(self.element(), None, until, |view| {
                    let first = selector.matches(view, &self.call)?.into_iter().find_map(|id| {
                        view.tree.ancestors(id).find_map(|id| view.tree[id].position)
                    });
                    row = first;
                    Ok(row.is_none())
                })?;
                let missing = || {
                    Error::new(
                        Code::NotFound,
                        format!("nothing matches `{selector}` in {}", self.brief()),
                    )
                    .with_details(scanned.left_out())
                };
                self.show_row(row.ok_or_else(missing)?)?;
                continue;
            }
            let ran_out = until.is_expired();
            if ran_out || !self.turn_pages(direction, 1)? {
                let (code, end, advice) = match ran_out {
                    true => {
                        (Code::Timeout, "in the time allowed", "scroll on from here, or give row")
                    }
                    false => (Code::NotFound, "as far as it goes", "try the other direction"),
                };
                let message = format!(
                    "scrolled {} {end}, and nothing that matches `{selector}` came into view",
                    self.brief()
                );
                return Err(Error::new(code, message).with_hint(advice));
            }
        }
    }
}
