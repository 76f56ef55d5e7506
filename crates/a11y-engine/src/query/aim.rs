//! Finds a point where the pointer reaches an element and nothing else.

use a11y_core::backend::PointerTarget;
use a11y_core::{
    Code, Element, Error, Fields, InWindow, NodeId, Point, Rect, Result, Role, States, Traits,
};

use crate::query::geometry::{hit_test, position_of, surface_of, unknown_position};
use crate::runtime::call::Call;
use crate::snapshot::labels::label_of;
use crate::snapshot::model::{Node, Snapshot};
use crate::snapshot::reader::Reader;
use crate::snapshot::rows::can_scan;
use crate::timing::{PAGE_LAG, POLL};

/// The height of a column header's title. A filter box may lie below it.
const HEADER_TITLE_HEIGHT: i32 = 22;
/// A table's first columns may be hidden.
const MAX_TRIED_CELLS: usize = 4;
const MAX_OBSTACLES: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Press,
    Hover,
    Wheel,
}

/// Whether the wheel over it would change its value.
pub(crate) fn changes_with_wheel(element: &Element) -> bool {
    matches!(element.role, Role::Slider | Role::Spinbutton | Role::Combobox | Role::Tab)
        || element.has(Traits::DATE)
}

pub(crate) fn is_scrollable(element: &Element) -> bool {
    let is_text = element.role == Role::Textbox && element.is(States::MULTILINE);
    // A table or a list in a page is as long as its content, unless it builds only some rows.
    let is_list = matches!(element.role, Role::Table | Role::List | Role::Tree)
        && (element.size.is_some() || element.unread.is_some() || !element.has(Traits::WEB));
    is_text || is_list || matches!(element.role, Role::Document | Role::Listbox)
}

/// The middle of a row may be one of its buttons, and the middle of a spin button is often "−".
fn point_to_press(
    element: &Element,
    visible: Rect<InWindow>,
    controls: &[Rect<InWindow>],
) -> Option<Point<InWindow>> {
    let height = if element.role == Role::ColumnHeader {
        visible.height.min(HEADER_TITLE_HEIGHT)
    } else {
        visible.height
    };
    let eighths = if element.role == Role::Spinbutton { [1, 2, 3, 4, 5] } else { [4, 2, 1, 6, 7] };
    let points = eighths
        .map(|eighths| Point::new(visible.x + visible.width * eighths / 8, visible.y + height / 2));
    let free =
        points.into_iter().find(|&point| !controls.iter().any(|control| control.contains(point)));
    free.or(element.role.is_control().then_some(points[0]))
}

/// It prefers a column with no hazard in it, as the content moves under the pointer.
fn point_to_scroll(visible: Rect<InWindow>, hazards: &[Rect<InWindow>]) -> Option<Point<InWindow>> {
    let columns = [4, 2, 6, 1, 7]
        .map(|eighths| visible.x + visible.width * eighths / 8)
        .into_iter()
        .chain([visible.x + 3]);
    let rows = [4, 6, 2].map(|eighths| visible.y + visible.height * eighths / 8);
    let mut points = rows.into_iter().flat_map(|y| columns.clone().map(move |x| Point::new(x, y)));
    let is_clear_column = |point: &Point<InWindow>| {
        !hazards.iter().any(|hazard| (hazard.x..hazard.right()).contains(&point.x))
    };
    points
        .clone()
        .find(is_clear_column)
        .or_else(|| points.find(|&point| !hazards.iter().any(|hazard| hazard.contains(point))))
}

/// At a point of a column header, an app may report the cell that has scrolled under it.
fn is_scrolled_under(hit: Node, target: Node) -> bool {
    let table = |cell: Node| Some(cell.parent()?.parent()?.index());
    target.role == Role::ColumnHeader && hit.role == Role::Cell && table(hit) == table(target)
}

/// What lies over `target` at this point. A browser first answers from its last hit test, which may be from
/// before a scroll, so it is asked again.
fn covering<'s>(call: &Call, target: Node<'s>, point: Point<InWindow>) -> Result<Option<Node<'s>>> {
    let until = call.within(PAGE_LAG);
    loop {
        let hit = hit_test(call, surface_of(target), point)?
            .filter(|&hit| !hit.overlaps(target) && !is_scrolled_under(hit, target));
        if hit.is_none() || !target.has(Traits::WEB) || until.is_expired() {
            return Ok(hit);
        }
        until.sleep(POLL);
    }
}

/// A point of the element that nothing in its app covers, and the native window that is there.
pub(crate) fn aim_at(
    reader: &Reader,
    snapshot: &mut Snapshot,
    id: NodeId,
    purpose: Purpose,
) -> Result<PointerTarget> {
    if purpose == Purpose::Press
        && let Some(cell) = name_cell(&reader.call, snapshot, id)?
        && let Ok(aim) = aim_at(reader, snapshot, cell, purpose)
    {
        return Ok(aim);
    }
    let is_obstacle = |node: &Node| match purpose {
        Purpose::Press | Purpose::Hover => node.role.is_control() || node.role.is_item(),
        Purpose::Wheel => changes_with_wheel(node) || is_scrollable(node),
    };
    let obstacles: Vec<_> = snapshot
        .node(id)
        .descendants()
        .filter(is_obstacle)
        .take(MAX_OBSTACLES)
        .map(Node::index)
        .collect();
    snapshot.load(&reader.call, obstacles.iter().copied(), Fields::BOUNDS)?;
    let position = position_of(reader, snapshot, id)?;
    let target = snapshot.node(id);
    let label = label_of(reader, target);
    if purpose == Purpose::Press && position.is_barely_visible() {
        let message = format!("{label} is all but scrolled out of view");
        return Err(Error::new(Code::Occluded, message).with_hint("scroll it further into view"));
    }
    if target.has(Traits::UNRELIABLE_BOUNDS) {
        return Err(unknown_position(&label));
    }
    let bounds_except = |ignored: States| -> Vec<_> {
        let nodes = obstacles.iter().map(|&id| snapshot.node(id));
        nodes
            .filter(|node| !node.states.intersects(ignored))
            .filter_map(|node| node.bounds)
            .collect()
    };
    let point = match purpose {
        // A disabled control does nothing, and most toolkits pass a press on it to its container.
        Purpose::Press | Purpose::Hover => [States::empty(), States::DISABLED]
            .into_iter()
            .find_map(|ignored| point_to_press(&target, position.visible, &bounds_except(ignored))),
        Purpose::Wheel => point_to_scroll(position.visible, &bounds_except(States::empty())),
    };
    let Some(point) = point else {
        let message = format!("the pointer on {label} would land on a control in it");
        return Err(Error::new(Code::Occluded, message)
            .with_hint("name that control as the target")
            .with_program_hint("use a locator for that control"));
    };
    if target.window().has_tree()
        && target.window().native_id() == Some(position.window)
        && let Some(hit) = covering(&reader.call, target, point)?
    {
        return Err(Error::new(
            Code::Occluded,
            format!("{} lies over {label}", label_of(reader, hit)),
        ));
    }
    Ok(PointerTarget { window: position.window, at: position.placement.point(point) })
}

/// The first plain cell with text in a row of a native table. Some file managers treat a press on any
/// other column as a press on their background.
fn name_cell(call: &Call, snapshot: &mut Snapshot, id: NodeId) -> Result<Option<NodeId>> {
    let row = snapshot.node(id);
    if row.role != Role::Row
        || !row.parent().is_some_and(|table| can_scan(&table) && !table.has(Traits::SHEET))
    {
        return Ok(None);
    }
    let is_plain = |cell: &Node| {
        !cell.text().is_empty()
            && !cell.subtree().any(|part| part.role.is_control() || part.is(States::CHECKABLE))
    };
    let cells: Vec<_> =
        row.children().filter(is_plain).take(MAX_TRIED_CELLS).map(Node::index).collect();
    snapshot.load(call, cells.iter().copied(), Fields::BOUNDS)?;
    Ok(cells
        .into_iter()
        .find(|&cell| snapshot.node(cell).bounds.is_some_and(|bounds| !bounds.is_empty())))
}
