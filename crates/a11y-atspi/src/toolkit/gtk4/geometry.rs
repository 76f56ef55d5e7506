//! The position and visibility of widgets, from GTK 4.12 on.

use a11y_core::{Handle, InWindow, Point, Rect, Result, Role, States, Traits};
use atspi::{Role as Native, State};

use crate::model::node::Node;
use crate::protocol::call::Call;
use crate::protocol::constants::COMPONENT;
use crate::session::context::Walk;
use crate::toolkit::gtk4::padding;
use crate::toolkit::gtk4::raw_bounds::{has_position, read_raw_bounds};
use crate::toolkit::gtk4::unlisted_rows;
use crate::toolkit::gtk4::widget::{is_popover, is_widget};

const POPUP_LAYER: u32 = 5;

/// Gives every node its bounds, and marks popovers and the widgets that are not visible.
pub(super) fn measure(walk: &mut Walk) -> Result<()> {
    read_raw_bounds(walk, 0)?;
    unlisted_rows::add_unlisted_rows(walk)?;
    let positioned: Vec<_> =
        (0..walk.nodes.len()).filter(|&index| has_position(&walk.nodes[index])).collect();
    mark_popovers(walk, &positioned)?;
    padding::correct_positions(walk);
    hide_empty(walk, &positioned);
    mark_clipped(walk, &positioned);
    Ok(())
}

/// Marks popovers, which are in the pop-up layer. The candidates are menus, and widgets with one or
/// two children, since any other popover holds just its contents and its arrow.
fn mark_popovers(walk: &mut Walk, nodes: &[usize]) -> Result<()> {
    let may_be_one = |&index: &usize| {
        let node = &walk.nodes[index];
        let is_box = node.has(State::Horizontal) || node.has(State::Vertical);
        let fills_parent = walk
            .parent(index)
            .is_some_and(|ancestor| ancestor.element.bounds == node.element.bounds);
        node.native_role() == Native::Menu
            || (is_widget(node)
                && matches!(
                    node.element.role,
                    Role::Generic | Role::Listbox | Role::Dialog | Role::Tooltip
                )
                && !is_box
                && !fills_parent
                && (1..=2).contains(&node.children.len()))
    };
    let candidates: Vec<_> = nodes.iter().copied().filter(may_be_one).collect();
    let layer = |&index: &usize| Call::on(walk.nodes[index].key(), COMPONENT, "GetLayer");
    for (&index, reply) in candidates.iter().zip(walk.session.query_each(&candidates, layer)?) {
        walk.nodes[index].element.traits.set(Traits::SURFACE, reply.get() == Some(POPUP_LAYER));
    }
    Ok(())
}

/// Hides widgets that have no area, such as a closed revealer or banner, which is still mapped. A
/// widget that holds a popover is exempt, because a popover shows regardless of its parent.
fn hide_empty(walk: &mut Walk, nodes: &[usize]) {
    let mut holds_popover = vec![false; walk.nodes.len()];
    for &index in nodes.iter().rev() {
        let node = &mut walk.nodes[index];
        let Some(parent) = node.parent else { continue };
        holds_popover[parent] |= holds_popover[index] || is_popover(node);
        if !holds_popover[index] && node.element.bounds.is_some_and(Rect::is_empty) {
            node.element.states |= States::HIDDEN;
        }
    }
}

/// For each node, the part of its surface in which it can be visible. This relies on parents coming
/// before their children.
fn clip_rects(walk: &Walk) -> Vec<Option<Rect<InWindow>>> {
    let mut views: Vec<Option<Rect<InWindow>>> = Vec::with_capacity(walk.nodes.len());
    for node in &walk.nodes {
        let view = node.parent.filter(|_| !is_popover(node)).and_then(|parent| {
            let ancestor = &walk.nodes[parent];
            let is_window = ancestor.parent.is_none()
                && matches!(ancestor.element.role, Role::Window | Role::Dialog);
            let clips =
                is_window || is_popover(ancestor) || ancestor.native_role() == Native::ScrollPane;
            match (ancestor.element.bounds.filter(|_| clips), views[parent]) {
                (Some(bounds), Some(view)) => {
                    Some(bounds.intersection(view).unwrap_or(Rect::new(0, 0, 0, 0)))
                }
                (bounds, view) => bounds.or(view),
            }
        });
        views.push(view);
    }
    views
}

/// Marks widgets that are scrolled out of view. A widget is in view if its centre is, or if it is
/// too large to fit and any part of it is.
fn mark_clipped(walk: &mut Walk, nodes: &[usize]) {
    let views = clip_rects(walk);
    for &index in nodes {
        let element = &mut walk.nodes[index].element;
        let (Some(bounds), Some(view)) = (element.bounds, views[index]) else { continue };
        let middle = bounds.centre();
        let part = bounds.intersection(view).filter(|part| !part.is_empty());
        let is_small =
            element.role.is_control() || element.role.is_item() || element.role.is_cell();
        let shows = part.is_some_and(|part| {
            let across = bounds.width > view.width || (part.x..part.right()).contains(&middle.x);
            let down = bounds.height > view.height || (part.y..part.bottom()).contains(&middle.y);
            !is_small || (across && down)
        });
        element.states.set(States::OFFSCREEN, !shows);
    }
}

/// The path to the topmost widget at a point, outermost first. Mere wrappers are not hits.
pub(super) fn at_point(walk: &Walk, point: Point<InWindow>) -> Vec<Handle> {
    let Some(hit) =
        (!walk.nodes.is_empty()).then(|| topmost(walk, &clip_rects(walk), 0, point)).flatten()
    else {
        return Vec::new();
    };
    let inwards =
        walk.ancestors(hit).collect::<Vec<&Node>>().into_iter().rev().chain([&walk.nodes[hit]]);
    inwards.skip(1).map(|node| node.element.handle.clone()).collect()
}

/// Later children are drawn over earlier ones.
fn topmost(
    walk: &Walk,
    views: &[Option<Rect<InWindow>>],
    index: usize,
    point: Point<InWindow>,
) -> Option<usize> {
    let node = &walk.nodes[index];
    let element = &walk.nodes[index].element;
    if element.is(States::HIDDEN) || views[index].is_some_and(|view| !view.contains(point)) {
        return None;
    }
    let inner = node.children.iter().rev().find_map(|&child| topmost(walk, views, child, point));
    // An overlay scroll bar is present only while the pointer is near it.
    let is_solid = !matches!(element.role, Role::Generic | Role::Scrollbar | Role::Separator)
        || is_popover(node);
    inner
        .or((is_solid && element.bounds.is_some_and(|bounds| bounds.contains(point)))
            .then_some(index))
}
