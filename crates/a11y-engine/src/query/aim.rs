//! Finding a point where the pointer reaches an element and nothing else.

use a11y_core::backend::PointerTarget;
use a11y_core::{
    Code, Element, Error, Fields, InWindow, NodeId, Point, Rect, Result, Role, States, Traits, Tree,
};

use crate::Call;
use crate::query::geometry::{Placed, surface, unplaced};
use crate::snapshot::read::Snapshot;
use crate::snapshot::rows::can_scan;

/// From the top of a column's header.
const TITLE_MIDDLE: i32 = 11;
/// A table's first columns may be hidden.
const MAX_TRIED_CELLS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Press,
    Hover,
    Wheel,
}

/// Whether the wheel over it would change a value.
pub(crate) fn turns_with_wheel(element: &Element) -> bool {
    matches!(element.role, Role::Slider | Role::Spinbutton | Role::Combobox | Role::Tab)
        || element.has(Traits::DATE)
}

pub(crate) fn scrolls(element: &Element) -> bool {
    let is_text = element.role == Role::Textbox && element.is(States::MULTILINE);
    // A table or a list in a page is as long as it needs to be.
    let is_list = matches!(element.role, Role::Table | Role::List | Role::Tree)
        && (element.size.is_some() || !element.has(Traits::WEB));
    is_text || is_list || matches!(element.role, Role::Document | Role::Listbox)
}

/// The middle of a row may be one of its buttons, and that of a spin button is often "−".
fn point_to_press(
    element: &Element,
    shown: Rect<InWindow>,
    controls: &[Rect<InWindow>],
) -> Option<Point<InWindow>> {
    // A header may have a filter box below its title.
    let down = if element.role == Role::ColumnHeader {
        shown.height.min(2 * TITLE_MIDDLE)
    } else {
        shown.height
    };
    let across = |eighths: i32| Point::new(shown.x + shown.width * eighths / 8, shown.y + down / 2);
    let points = if element.role == Role::Spinbutton { [1, 2, 3, 4, 5] } else { [4, 2, 1, 6, 7] }
        .map(across);
    let free =
        points.into_iter().find(|&point| !controls.iter().any(|control| control.contains(point)));
    free.or(element.role.is_control().then_some(points[0]))
}

/// Whether the app names a cell for a point of its header, which that cell has scrolled under.
fn is_scrolled_under(tree: &Tree, hit: NodeId, target: NodeId) -> bool {
    let table = |cell| tree.parent(tree.parent(cell)?);
    tree[target].role == Role::ColumnHeader
        && tree[hit].role == Role::Cell
        && table(hit) == table(target)
}

/// What is above or below the pointer comes under it as the view moves.
fn point_to_scroll(shown: Rect<InWindow>, hazards: &[Rect<InWindow>]) -> Option<Point<InWindow>> {
    let columns = [4, 2, 6, 1, 7]
        .map(|eighths| shown.x + shown.width * eighths / 8)
        .into_iter()
        .chain([shown.x + 3]);
    let mut points = [4, 6, 2].into_iter().flat_map(|eighths| {
        columns.clone().map(move |x| Point::new(x, shown.y + shown.height * eighths / 8))
    });
    let in_line = |point: &Point<InWindow>| {
        hazards.iter().any(|hazard| (hazard.x..hazard.right()).contains(&point.x))
    };
    let clear = points.clone().find(|point| !in_line(point));
    clear.or_else(|| points.find(|&point| !hazards.iter().any(|hazard| hazard.contains(point))))
}

impl Call<'_> {
    /// A point of `target` that nothing in its app covers, and the native window that is there.
    pub(crate) fn aim(
        &self,
        snapshot: &mut Snapshot,
        target: NodeId,
        purpose: Purpose,
    ) -> Result<PointerTarget> {
        let cell =
            if purpose == Purpose::Press { self.naming_cell(snapshot, target)? } else { None };
        if let Some(aim) = cell.and_then(|cell| self.aim(snapshot, cell, purpose).ok()) {
            return Ok(aim);
        }
        let tree = &snapshot.view.tree;
        let is_in_the_way = |&id: &NodeId| match purpose {
            Purpose::Press | Purpose::Hover => {
                tree[id].role.is_control() || tree[id].role.is_item()
            }
            Purpose::Wheel => turns_with_wheel(&tree[id]) || scrolls(&tree[id]),
        };
        let obstacles: Vec<_> = tree.descendants(target).filter(is_in_the_way).take(200).collect();
        snapshot.view.tree.load(obstacles.iter().copied(), Fields::BOUNDS, self)?;
        let placed = self.place(snapshot, target, &self.natives()?)?;
        let (tree, brief) = (&snapshot.view.tree, self.brief(snapshot, target));
        if purpose == Purpose::Press && placed.is_sliver() {
            return Err(Error::new(
                Code::Occluded,
                format!("{brief} is all but scrolled out of view"),
            )
            .with_hint("scroll it further into view"));
        }
        let Placed { window, placement, shown, .. } = placed;
        if tree[target].has(Traits::UNSURE_BOUNDS) {
            return Err(unplaced(&brief));
        }
        let bounds_without = |states: States| -> Vec<_> {
            let kept = obstacles.iter().filter(|&&id| !tree[id].states.intersects(states));
            kept.filter_map(|&id| tree[id].bounds).collect()
        };
        let point = match purpose {
            // A disabled control does nothing, and most toolkits pass its press on to what holds it.
            Purpose::Press | Purpose::Hover => [States::empty(), States::DISABLED]
                .into_iter()
                .find_map(|passed| point_to_press(&tree[target], shown, &bounds_without(passed))),
            Purpose::Wheel => point_to_scroll(shown, &bounds_without(States::empty())),
        };
        let point = point.ok_or_else(|| {
            Error::new(
                Code::Occluded,
                format!("the pointer on {brief} would land on a control in it"),
            )
            .with_hint("name that control as the target")
        })?;
        let own = snapshot.window_of(target);
        if own.has_tree()
            && own.native.as_ref().is_some_and(|native| native.id == window)
            && let Some(hit) = self.element_at(snapshot, surface(tree, target), point)?
            && !(tree.subtree(target).contains(&hit) || tree.subtree(hit).contains(&target))
            && !is_scrolled_under(tree, hit, target)
        {
            let message = format!("{} lies over {brief}", self.brief(snapshot, hit));
            return Err(Error::new(Code::Occluded, message));
        }
        Ok(PointerTarget { window, at: placement.point(point) })
    }

    /// The first plain cell that shows text in a row of a native table. Some file managers take a press
    /// on any other column for one on their background.
    fn naming_cell(&self, snapshot: &mut Snapshot, row: NodeId) -> Result<Option<NodeId>> {
        let tree = &mut snapshot.view.tree;
        let is_native = tree
            .parent(row)
            .is_some_and(|table| can_scan(&tree[table]) && !tree[table].has(Traits::SHEET));
        if tree[row].role != Role::Row || !is_native {
            return Ok(None);
        }
        let is_plain = |&cell: &NodeId| {
            !tree.text_of(cell).is_empty()
                && !tree
                    .subtree(cell)
                    .any(|part| tree[part].role.is_control() || tree[part].is(States::CHECKABLE))
        };
        let cells: Vec<_> = tree.children(row).filter(is_plain).take(MAX_TRIED_CELLS).collect();
        tree.load(cells.iter().copied(), Fields::BOUNDS, self)?;
        Ok(cells
            .into_iter()
            .find(|&cell| tree[cell].bounds.is_some_and(|bounds| !bounds.is_empty())))
    }

    /// What the app says that it has at a point, where a bar or an overlay can lie over the rest.
    pub(crate) fn element_at(
        &self,
        snapshot: &Snapshot,
        window: NodeId,
        point: Point<InWindow>,
    ) -> Result<Option<NodeId>> {
        let tree = &snapshot.view.tree;
        let there = self.accessibility().at_point(&tree[window], point, &self.deadline)?;
        Ok(there.iter().rev().find_map(|handle| tree.find_handle(handle)))
    }
}
