//! `scroll`.

use std::ops::ControlFlow;
use std::time::Duration;

use a11y_core::backend::{Direction, Gesture};
use a11y_core::outline::{self, Outline};
use a11y_core::selector::Selector;
use a11y_core::{Code, Deadline, Error, Fields, NodeId, Result, Role, Unread};

use crate::actions::plan::Plan;
use crate::command::action::Scroll;
use crate::input::gesture::{gesture_postcondition, send_gesture};
use crate::input::operation::Operation;
use crate::input::reveal::{PAGE_FRACTION, reveal, show_row, take_aim, turn_wheel};
use crate::input::scroll_position::{has_rows, is_in_view, scrollbars_of};
use crate::policy::intent::PolicyScope;
use crate::query::aim::{Purpose, changes_with_wheel, is_scrollable};
use crate::query::locate::{locate, main_window, require_usable};
use crate::render::label::to_lines;
use crate::report::action::{Finding, Performed, Verdict, Via};
use crate::report::change::ElementChange;
use crate::snapshot::changes::CHANGES_BUDGET;
use crate::snapshot::labels::{Namer, line_of};
use crate::snapshot::model::{Node, Snapshot};
use crate::snapshot::reader::Reader;
use crate::snapshot::rows::{can_scan, scan_table};
use crate::verify::postcondition::Postcondition;

const MAX_PAGES: usize = 1000;
/// How many pixels one notch of the wheel is assumed to scroll, if the app does not say.
const DEFAULT_NOTCH_PIXELS: i32 = 100;

/// `timeout` is how long scrolling to a selector may take.
pub(crate) fn plan_scroll(how: &Scroll, timeout: Duration) -> Result<Plan<'_>> {
    if matches!(how, Scroll::Pages(_, pages) if !(1..=MAX_PAGES).contains(pages)) {
        return Err(Error::invalid(format!("pages must be from 1 to {MAX_PAGES}")));
    }
    let plan = Plan::new(move |op| scroll(op, how, &op.call().within(timeout))).choosing(
        move |reader, snapshot, spec| {
            let id = match &spec.element {
                Some(target) => locate(reader, snapshot, target)?,
                None => main_view(reader, snapshot, how)?,
            };
            require_usable(reader, snapshot.node(id))
        },
    );
    Ok(plan.in_scope(PolicyScope::Looking).with_duration(timeout).accepting_point())
}

/// The largest thing in the window that scrolls, or else the window. For a row, it is the longest table.
fn main_view(reader: &Reader, snapshot: &mut Snapshot, how: &Scroll) -> Result<NodeId> {
    let window = main_window(reader, snapshot)?;
    // A dialog may lie inside its window, and block the rest of it.
    let window = snapshot.modal().filter(|modal| modal.root() == window).unwrap_or(window);
    let needs_rows = matches!(how, Scroll::Row(_));
    let is_candidate = |node: &Node| {
        is_in_view(*node) && if needs_rows { has_rows(node) } else { is_scrollable(node) }
    };
    let (window, views) = (
        window.index(),
        window.subtree().filter(is_candidate).map(Node::index).collect::<Vec<_>>(),
    );
    snapshot.load(&reader.call, views.iter().copied(), Fields::BOUNDS)?;
    let size = |&id: &NodeId| {
        let view = snapshot.node(id);
        let area = view.bounds.map(|bounds| i64::from(bounds.width) * i64::from(bounds.height));
        (view.size.filter(|_| needs_rows).map(|size| size.rows), area)
    };
    Ok(views.into_iter().rev().max_by_key(size).unwrap_or(window))
}

fn scroll(op: &mut Operation, how: &Scroll, until: &Deadline) -> Result<Postcondition> {
    if changes_with_wheel(op.element()) || op.element().role == Role::Scrollbar {
        return Err(Error::invalid(format!("the wheel would change {}", op.label()))
            .with_hint("scroll what it is in, or set it"));
    }
    if op.pixel.is_some() || matches!(op.element().unread, Some(Unread::NoTree | Unread::Canvas)) {
        return scroll_unread(op, how);
    }
    let (view, before) = (op.label(), op.target.clone());
    let reached = |op: &Operation, id| {
        (Verdict::Verified, Performed::ScrolledTo(line_of(&op.reader, op.snapshot().node(id))))
    };
    let (verdict, performed) = match *how {
        Scroll::Pages(direction, pages) => {
            if !turn_pages(op, direction, pages)? {
                return Ok(Postcondition::given(
                    Verdict::Unchanged,
                    Performed::ScrolledAtEnd { view, direction, pages },
                ));
            }
            (Verdict::Changed, Performed::Scrolled { view, direction, pages })
        }
        Scroll::Row(row) => show_row(op, row).map(|id| reached(op, id))?,
        Scroll::To(direction, ref selector) => {
            scroll_to(op, selector, direction, until).map(|id| reached(op, id))?
        }
    };
    let (findings, view) = (list_what_is_in_view(op)?, op.element().handle.clone());
    op.target = before;
    Ok(Postcondition::given(verdict, performed).with_findings(findings).ignoring_scrolling(view))
}

fn list_what_is_in_view(op: &mut Operation) -> Result<Vec<Finding>> {
    let (reader, (snapshot, id)) = (&op.reader, op.target.parts_mut());
    let options =
        outline::Options { budget: CHANGES_BUDGET, in_view: true, ..outline::Options::default() };
    let outline = Outline::new(&mut snapshot.view, &[id], &options, &reader.call)?;
    let lines = outline.lines(snapshot.tree(), &mut Namer::new(reader, snapshot));
    let view = snapshot.node(id);
    if view.role != Role::Textbox && lines.len() > 1 {
        return Ok(lines.into_iter().map(Finding::OutlineLine).collect());
    }
    // A text has no elements in it, so only its scroll bars show where it is.
    let position = |bar| {
        Finding::Change(ElementChange::Modified { line: line_of(reader, bar), details: Vec::new() })
    };
    Ok(scrollbars_of(view).map(position).collect())
}

/// Turns the wheel where there may be no elements to follow.
fn scroll_unread(op: &mut Operation, how: &Scroll) -> Result<Postcondition> {
    let &Scroll::Pages(direction, pages) = how else {
        return Err(Error::invalid(
            "to and row need elements: at a point, or with no tree, give pages",
        )
        .with_program_message(
            "scroll_to and scroll_to_row need elements: at a point, or with no tree, use scroll",
        ));
    };
    let notches = notches_per_page(op, direction)? * pages;
    let aim = take_aim(op, Purpose::Wheel)?;
    send_gesture(op, aim, &Gesture::Wheel(direction, notches))?;
    Ok(gesture_postcondition(op, Performed::Scrolled { view: op.label(), direction, pages }))
}

/// Returns whether the target has scrolled.
fn turn_pages(op: &mut Operation, direction: Direction, pages: usize) -> Result<bool> {
    let notches = notches_per_page(op, direction)?;
    turn_wheel(op, direction, notches * pages)
}

fn notches_per_page(op: &mut Operation, direction: Direction) -> Result<usize> {
    let window = op.node().root();
    let ids = [op.node().ancestors().find(|outer| is_scrollable(outer)).unwrap_or(window), window]
        .map(Node::index);
    op.target.parts_mut().0.load(&op.reader.call, ids, Fields::BOUNDS)?;
    let [view, window] = ids.map(|id| op.snapshot().node(id));
    let visible =
        view.bounds.zip(window.bounds).and_then(|(view, window)| view.intersection(window));
    let is_vertical = matches!(direction, Direction::Up | Direction::Down);
    let length =
        visible.map_or(0, |visible| if is_vertical { visible.height } else { visible.width });
    let notch = if view.window().has_tree() { op.details(&view)?.notch } else { None };
    let notch = notch.unwrap_or(DEFAULT_NOTCH_PIXELS).max(1);
    Ok(((f64::from(length) * PAGE_FRACTION / f64::from(notch)) as usize).max(1))
}

/// Returns the match that has come into view.
fn scroll_to(
    op: &mut Operation,
    selector: &Selector,
    mut direction: Direction,
    until: &Deadline,
) -> Result<NodeId> {
    let mut has_scanned = false;
    loop {
        let matches = selector.matches(&mut op.target.parts_mut().0.view, &op.reader.call)?;
        let view = op.node();
        let mut inside = matches
            .into_iter()
            .map(|id| view.snapshot().node(id))
            .filter(|&node| view.contains(node));
        if let Some(found) = inside.clone().find(|&node| is_in_view(node)) {
            return Ok(found.index());
        }
        if let Some(found) = inside.next().map(Node::index) {
            let first_visible = view.descendants().find(|&node| is_in_view(node) && node.is_leaf());
            direction = if first_visible.is_some_and(|first| found < first.index()) {
                Direction::Up
            } else {
                Direction::Down
            };
            let view = view.handle.clone();
            op.target.move_to(found);
            match reveal(op) {
                // A page that builds its rows as it scrolls may replace the one that was found.
                Err(error) if error.code() == Code::Stale && !until.is_expired() => {
                    op.follow_to(&view)?;
                    continue;
                }
                revealed => revealed?,
            }
            let revealed = is_in_view(op.node()).then(|| op.node().index());
            op.retarget(&view)?;
            if let Some(found) = revealed {
                // Revealing usually only prepares an action, but here it is the action.
                op.log.via.get_or_insert(Via::Action);
                return Ok(found);
            }
        } else if can_scan(&view) && view.is_truncated() && !has_scanned {
            has_scanned = true;
            show_row(op, find_row(op, selector, until)?)?;
            continue;
        }
        let (code, extent, hint) = if until.is_expired() {
            (Code::Timeout, "in the time allowed", "scroll on from here, or give row")
        } else if turn_pages(op, direction, 1)? {
            continue;
        } else {
            (Code::NotFound, "as far as it goes", "try the other direction")
        };
        let message = format!(
            "scrolled {} {extent}, and nothing that matches `{selector}` came into view",
            op.label()
        );
        let error = Error::new(code, message).with_hint(hint);
        return Err(match code {
            Code::Timeout => error.with_program_hint("scroll on from here, or use scroll_to_row"),
            _ => error,
        });
    }
}

/// The first row of the target that has a match, which is found without scrolling.
fn find_row(op: &Operation, selector: &Selector, until: &Deadline) -> Result<usize> {
    let mut row = None;
    let unsearched = scan_table(&op.reader, op.element(), None, until, |view| {
        let matches = selector.matches(view, op.call())?;
        row = matches
            .into_iter()
            .flat_map(|id| view.tree.ancestors(id))
            .find_map(|id| view.tree[id].position);
        Ok(if row.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;
    row.ok_or_else(|| {
        Error::new(Code::NotFound, format!("nothing matches `{selector}` in {}", op.label()))
            .with_details(to_lines(unsearched))
    })
}
