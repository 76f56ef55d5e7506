//! Brings the target into view, and aims the pointer at it.
//!
//! The two are in one file because each needs the other: aiming reveals the target first, and revealing a
//! row may have to aim the wheel at its table.

use a11y_core::backend::{Action, Direction, Gesture, PointerTarget};
use a11y_core::text::pluralize;
use a11y_core::{Code, Error, Fields, NodeId, OnScreen, Point, Result, Role, States, Traits};

use crate::input::fading::wait_for_fade;
use crate::input::foreground::{Raise, bring_forward, take_real_input};
use crate::input::gesture::{PixelCheck, check_pixel_target, check_press, send_gesture};
use crate::input::ladder::{send_native, try_deliver_to};
use crate::input::operation::Operation;
use crate::input::record_guard::{measure_record, wait_for_sorting};
use crate::input::scroll_position::{
    has_rows, is_in_view, rows_in_view, scroll_by, wait_for_late_scroll,
};
use crate::query::aim::{Purpose, aim_at};
use crate::query::geometry::{is_in_drop_down, surface_of};
use crate::query::retry::extra_row;
use crate::snapshot::model::Node;
use crate::snapshot::rows::{can_scan, lacks_row_numbers, rows_not_numbered};
use crate::timing::{PAGE_LAG, POLL, SCROLL_START_TIMEOUT};

/// How much of a view one page scrolls, so that pages overlap and nothing is skipped.
pub(crate) const PAGE_FRACTION: f64 = 0.8;
const MAX_STEPS_TO_ROW: usize = 30;
const MAX_JUMPS_TO_ROW: usize = 3;
const MAX_BURSTS: usize = 150;
/// A row is shown with this many above it, so that no header covers it.
const ROWS_ABOVE: usize = 2;
/// How far an estimate of the wheel's speed may fall in one step.
const MIN_RATE_FACTOR: f64 = 0.9;

/// Brings the target into view and to the front, and finds the point for the pointer.
pub(crate) fn take_aim(op: &mut Operation, purpose: Purpose) -> Result<PointerTarget> {
    check_press(op, op.pixel.as_ref().map(|pixel| pixel.at))?;
    if let Some(pixel) = op.pixel.clone() {
        take_real_input(op)?;
        wait_out_double_click(op, pixel.at, purpose);
        check_pixel_target(op, &pixel, PixelCheck::BeforeRaising)?;
        if !pixel.window.popup {
            bring_forward(op, Raise::Always)?;
            check_pixel_target(op, &pixel, PixelCheck::AfterRaising)?;
        }
        return Ok(pixel.aim());
    }
    reveal_at_rest(op)?;
    // Raising a window would close its menu.
    let target = op.node();
    let is_in_menu =
        !surface_of(target).is_root() || is_in_drop_down(target.tree(), target.index());
    bring_forward(op, if is_in_menu { Raise::IfUnfocused } else { Raise::Always })?;
    aim_single_click(op, purpose)
}

/// Like [`take_aim`] for a press on an element, but leaves its window where it is.
pub(crate) fn take_aim_in_background(op: &mut Operation) -> Result<PointerTarget> {
    check_press(op, None)?;
    reveal_at_rest(op)?;
    aim_single_click(op, Purpose::Press)
}

fn reveal_at_rest(op: &mut Operation) -> Result<()> {
    wait_for_fade(op)?;
    wait_for_sorting(op)?;
    reveal(op)?;
    reveal_barely_visible_item(op)
}

fn aim_single_click(op: &mut Operation, purpose: Purpose) -> Result<PointerTarget> {
    let aim = measure_and_aim(op, purpose)?;
    if !wait_out_double_click(op, aim.at, purpose) {
        return Ok(aim);
    }
    op.rebaseline()?;
    measure_and_aim(op, purpose)
}

fn measure_and_aim(op: &mut Operation, purpose: Purpose) -> Result<PointerTarget> {
    measure_record(op)?;
    let (snapshot, id) = op.target.parts_mut();
    aim_at(&op.reader, snapshot, id, purpose)
}

/// Returns whether it had to wait.
fn wait_out_double_click(op: &Operation, at: Point<OnScreen>, purpose: Purpose) -> bool {
    let remaining = op
        .state
        .recent_clicks
        .time_to_single_click(op.call(), Some(at))
        .filter(|_| purpose == Purpose::Press);
    remaining.map(|time| op.call().within(time).wait()).is_some()
}

/// An item that reaches into its view by a pixel does not say that it is out of view.
fn reveal_barely_visible_item(op: &mut Operation) -> Result<()> {
    if op.node().item().is_none() {
        return Ok(());
    }
    let is_barely_visible =
        |op: &mut Operation| op.position().is_ok_and(|position| position.is_barely_visible());
    measure_record(op)?;
    if is_barely_visible(op) {
        op.target.element_mut().states |= States::OFFSCREEN;
        reveal(op)?;
        op.poll_until(|op| op.rebaseline().map(|()| !is_barely_visible(op)))?;
    }
    Ok(())
}

/// The table or list that an element is in, and the number of its row.
fn table_and_row(node: Node) -> Option<(Node, usize)> {
    node.ancestors().find_map(|row| Some((row.parent()?, row.position?)))
}

/// Scrolls the target into view, if it is out of view and the app can do that.
pub(crate) fn reveal(op: &mut Operation) -> Result<()> {
    let target = op.node();
    if is_in_view(target) {
        return Ok(());
    }
    let is_in_sheet = target.has(Traits::SHEET);
    // A row that the toolkit has no object for moves with its first cell.
    let part = target
        .children()
        .next()
        .filter(|_| target.role == Role::Row && !is_in_sheet)
        .unwrap_or(target)
        .element()
        .clone();
    let scannable = table_and_row(target)
        .filter(|(table, _)| can_scan(table) && !is_in_sheet)
        .map(|(table, row)| (table.index(), row));
    let arrives =
        |op: &mut Operation| op.poll_until(|op| op.rebaseline().map(|()| is_in_view(op.node())));
    if send_native(op, &part, &Action::Reveal)? {
        return arrives(op).map(drop);
    }
    // A table that keeps gaining rows never comes to rest, so this waits for the row itself.
    if let Some((table, row)) = scannable {
        op.target.parts_mut().0.load(&op.reader.call, [table], Fields::BOUNDS)?;
        let table = op.snapshot().node(table).element().clone();
        if send_native(op, &table, &Action::ShowRow(row.saturating_sub(ROWS_ABOVE)))?
            && arrives(op)?
        {
            return Ok(());
        }
    }
    let Some((table, row)) = table_and_row(op.node()).map(|(table, row)| (table.index(), row))
    else {
        return Ok(());
    };
    // Scrolling is not the action's delivery.
    let via = op.log.via;
    let shown = op.preserving_target(|op| {
        op.target.move_to(table);
        show_row(op, row)
    });
    op.log.via = via;
    shown?;
    op.rebaseline()
}

/// Turns the wheel over the target. Returns whether it has scrolled.
pub(crate) fn turn_wheel(op: &mut Operation, direction: Direction, notches: usize) -> Result<bool> {
    let aim = take_aim(op, Purpose::Wheel)?;
    let burst = notches_per_burst(op, direction, notches)?;
    scroll_by(op, |op| {
        for sent in (0..notches).step_by(burst) {
            if sent > 0 {
                op.call().deadline.sleep(POLL);
                op.call().deadline.check()?;
            }
            send_gesture(op, aim, &Gesture::Wheel(direction, burst.min(notches - sent)))?;
        }
        Ok(true)
    })
}

/// A browser may merge the notches that come within one frame, and then scroll by at most one view.
fn notches_per_burst(op: &mut Operation, direction: Direction, notches: usize) -> Result<usize> {
    if !op.element().has(Traits::WEB) {
        return Ok(notches.max(1));
    }
    let view = op.position()?.visible;
    let length =
        if matches!(direction, Direction::Up | Direction::Down) { view.height } else { view.width };
    let in_view = length.checked_div(op.details(op.element())?.notch.unwrap_or(0)).unwrap_or(0);
    Ok((in_view.max(1) as usize).max(notches / MAX_BURSTS))
}

fn require_row(op: &Operation, row: usize) -> Result<()> {
    let (table, tree) = (op.node(), op.snapshot().tree());
    if tree.has_unknown_count(table.index()) {
        let is_numbered = table.children().any(|built| built.position == Some(row));
        return if is_numbered { Ok(()) } else { Err(rows_not_numbered(&op.label())) };
    }
    let count = table.size.map_or_else(|| tree.item_count(table.index()), |size| size.rows);
    if has_rows(&table) && row < count {
        return Ok(());
    }
    let rows = if has_rows(&table) { pluralize(count, "row") } else { "no rows".to_owned() };
    Err(Error::invalid(format!("{} has {rows}", op.label())))
}

/// Brings a row of the target into view, and returns it.
pub(crate) fn show_row(op: &mut Operation, row: usize) -> Result<NodeId> {
    require_row(op, row)?;
    let table = op.element().clone();
    let (is_sheet, is_in_page) = (table.has(Traits::SHEET), table.has(Traits::WEB));
    // An empty row of a sheet is listed only if it is asked for.
    op.target.parts_mut().0.options.items =
        is_sheet.then(|| extra_row(table.handle.clone(), row)).into_iter().collect();
    let (mut jumps, mut wheel) = (0, WheelEstimate::default());
    // A busy browser can report a scroll late, so it gets a second chance.
    let mut may_be_late = is_in_page;
    for _ in 0..MAX_STEPS_TO_ROW {
        // Scrolling may have cost the rows their numbers.
        if lacks_row_numbers(op.node()) {
            return Err(rows_not_numbered(&op.label()));
        }
        let found = op
            .snapshot()
            .tree()
            .items(op.node().index())
            .find(|(number, _)| *number == row)
            .map(|(_, id)| op.snapshot().node(id));
        let (element, action) = match found {
            Some(found) if is_in_view(found) => return Ok(found.index()),
            Some(found) if is_in_page || table.size.is_none() => {
                (found.element().clone(), Action::Reveal)
            }
            _ => (
                op.load(Fields::BOUNDS)?.clone(),
                Action::ShowRow(if is_sheet { row } else { row.saturating_sub(ROWS_ABOVE) }),
            ),
        };
        if jumps < MAX_JUMPS_TO_ROW && scroll_by(op, |op| try_deliver_to(op, &element, &action))? {
            jumps += 1;
            continue;
        }
        let Some(visible) = rows_in_view(op.node()).filter(|visible| !visible.contains(&row))
        else {
            // A page builds its rows some time after it has scrolled, and may have scrolled the list away.
            if is_in_page {
                wait_for_late_scroll(op, PAGE_LAG)?;
                if !is_in_view(op.node()) {
                    send_native(op, &table, &Action::Reveal)?;
                }
            }
            op.follow()?;
            continue;
        };
        let direction = if row < visible.start { Direction::Up } else { Direction::Down };
        if turn_wheel(
            op,
            direction,
            wheel.notches_for(row.abs_diff(visible.start.midpoint(visible.end))),
        )? {
            wheel.learn(rows_in_view(op.node()).map_or(0, |now| now.start.abs_diff(visible.start)));
        } else if std::mem::take(&mut may_be_late) {
            wait_for_late_scroll(op, SCROLL_START_TIMEOUT)?;
        } else {
            break;
        }
    }
    let message = format!("{} did not scroll to row {}, which may be hidden", op.label(), row + 1);
    Err(Error::new(Code::Occluded, message).with_hint("read its rows"))
}

/// How many rows one notch of the wheel scrolls a table by.
#[derive(Default)]
struct WheelEstimate {
    rows_per_notch: Option<f64>,
    last_notches: usize,
}

impl WheelEstimate {
    /// It grows only tenfold at a time, as past the end of a list the wheel scrolls what is around it.
    fn notches_for(&mut self, rows: usize) -> usize {
        self.last_notches = self.rows_per_notch.map_or(1, |rate| {
            ((rows as f64 / rate * PAGE_FRACTION) as usize).clamp(1, self.last_notches * 10)
        });
        self.last_notches
    }

    /// A read that lags shows less than the whole scroll, and a rate that is too low would overshoot.
    fn learn(&mut self, rows_scrolled: usize) {
        let minimum = self.rows_per_notch.map_or(0.0, |rate| rate * MIN_RATE_FACTOR);
        self.rows_per_notch =
            Some(minimum.max(rows_scrolled.max(1) as f64 / self.last_notches as f64));
    }
}
