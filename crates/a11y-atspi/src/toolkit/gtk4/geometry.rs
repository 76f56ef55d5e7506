//! The position and visibility of widgets, from GTK 4.12 on.

use a11y_core::{Handle, InWindow, Point, Rect, Result, Role, States, Traits};
use atspi::{Role as Native, State};

use super::{is_popover, is_stack_page, is_widget, padding, structure};
use crate::call::{COMPONENT, Call};
use crate::node::Node;
use crate::walk::Walk;

const POPUP_LAYER: u32 = 5;

/// Gives every node its bounds, and marks popovers and the widgets that are not visible.
pub(super) fn measure(walk: &mut Walk) -> Result<()> {
    ask_bounds(walk, 0)?;
    structure::add_unlisted_rows(walk)?;
    let placed: Vec<_> = (0..walk.nodes.len()).filter(|&at| has_place(&walk.nodes[at])).collect();
    mark_popovers(walk, &placed)?;
    padding::restore(walk);
    hide_flat(walk, &placed);
    mark_clipped(walk, &placed);
    Ok(())
}

fn has_place(node: &Node) -> bool {
    !node.is_foreign() && !node.dropped && !node.element.is(States::HIDDEN)
}

/// Reads the uncorrected bounds of the nodes from `first` on.
pub(super) fn ask_bounds(walk: &mut Walk, first: usize) -> Result<()> {
    // A background page is listed without its contents, and its extents are garbage.
    for node in &mut walk.nodes[first..] {
        if is_stack_page(node) && node.children.is_empty() {
            node.element.states |= States::HIDDEN;
        }
    }
    let placed: Vec<_> =
        (first..walk.nodes.len()).filter(|&at| has_place(&walk.nodes[at])).collect();
    walk.measure(placed)?;
    // The extents of a page that lists its widget can be garbage too, so use the widget's.
    for at in (first..walk.nodes.len()).rev() {
        if let (true, &[widget]) = (is_stack_page(&walk.nodes[at]), &walk.nodes[at].children[..]) {
            walk.nodes[at].element.bounds = walk.nodes[widget].element.bounds;
        }
    }
    Ok(())
}

/// Marks popovers, which are in the pop-up layer. The candidates are menus, and widgets with one or
/// two children, since any other popover holds just its contents and its arrow.
fn mark_popovers(walk: &mut Walk, nodes: &[usize]) -> Result<()> {
    let may_be_one = |&at: &usize| {
        let node = &walk.nodes[at];
        let is_box = node.has(State::Horizontal) || node.has(State::Vertical);
        let fills_parent =
            walk.parent(at).is_some_and(|outer| outer.element.bounds == node.element.bounds);
        node.native() == Native::Menu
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
    let layer = |&at: &usize| Call::on(walk.nodes[at].key(), COMPONENT, "GetLayer");
    for (&at, reply) in candidates.iter().zip(walk.session.ask_each(&candidates, layer)?) {
        walk.nodes[at].element.traits.set(Traits::SURFACE, reply.get() == Some(POPUP_LAYER));
    }
    Ok(())
}

/// Hides widgets that have no area, such as a closed revealer or banner, which is still mapped. A
/// widget that holds a popover is exempt, because a popover shows regardless of its parent.
fn hide_flat(walk: &mut Walk, nodes: &[usize]) {
    let mut holds_popover = vec![false; walk.nodes.len()];
    for &at in nodes.iter().rev() {
        let node = &mut walk.nodes[at];
        let Some(parent) = node.parent else { continue };
        holds_popover[parent] |= holds_popover[at] || is_popover(node);
        if !holds_popover[at] && node.element.bounds.is_some_and(Rect::is_empty) {
            node.element.states |= States::HIDDEN;
        }
    }
}

/// For each node, the part of its surface in which it can be visible. This relies on parents coming
/// before their children.
fn views(walk: &Walk) -> Vec<Option<Rect<InWindow>>> {
    let mut views: Vec<Option<Rect<InWindow>>> = Vec::with_capacity(walk.nodes.len());
    for node in &walk.nodes {
        let view = node.parent.filter(|_| !is_popover(node)).and_then(|parent| {
            let outer = &walk.nodes[parent];
            let is_window =
                outer.parent.is_none() && matches!(outer.element.role, Role::Window | Role::Dialog);
            let clips = is_window || is_popover(outer) || outer.native() == Native::ScrollPane;
            match (outer.element.bounds.filter(|_| clips), views[parent]) {
                (Some(own), Some(view)) => {
                    Some(own.intersection(view).unwrap_or(Rect::new(0, 0, 0, 0)))
                }
                (own, view) => own.or(view),
            }
        });
        views.push(view);
    }
    views
}

/// Marks widgets that are scrolled out of view. A widget is in view if its centre is, or if it is
/// too large to fit and any part of it is.
fn mark_clipped(walk: &mut Walk, nodes: &[usize]) {
    let views = views(walk);
    for &at in nodes {
        let element = &mut walk.nodes[at].element;
        let (Some(own), Some(view)) = (element.bounds, views[at]) else { continue };
        let (middle, part) = (own.centre(), own.intersection(view).filter(|part| !part.is_empty()));
        let is_small =
            element.role.is_control() || element.role.is_item() || element.role.is_cell();
        let shows = part.is_some_and(|part| {
            let across = own.width > view.width || (part.x..part.right()).contains(&middle.x);
            let down = own.height > view.height || (part.y..part.bottom()).contains(&middle.y);
            !is_small || (across && down)
        });
        element.states.set(States::OFFSCREEN, !shows);
    }
}

/// The path to the topmost widget at a point, outermost first. Mere wrappers are not hits.
pub(super) fn at_point(walk: &Walk, point: Point<InWindow>) -> Vec<Handle> {
    let Some(hit) =
        (!walk.nodes.is_empty()).then(|| topmost(walk, &views(walk), 0, point)).flatten()
    else {
        return Vec::new();
    };
    let inwards =
        walk.above(hit).collect::<Vec<&Node>>().into_iter().rev().chain([&walk.nodes[hit]]);
    inwards.skip(1).map(|node| node.element.handle.clone()).collect()
}

/// Later children are drawn over earlier ones.
fn topmost(
    walk: &Walk,
    views: &[Option<Rect<InWindow>>],
    at: usize,
    point: Point<InWindow>,
) -> Option<usize> {
    let (node, element) = (&walk.nodes[at], &walk.nodes[at].element);
    if element.is(States::HIDDEN) || views[at].is_some_and(|view| !view.contains(point)) {
        return None;
    }
    let inner = node.children.iter().rev().find_map(|&child| topmost(walk, views, child, point));
    // An overlay scroll bar is present only while the pointer is near it.
    let is_solid = !matches!(element.role, Role::Generic | Role::Scrollbar | Role::Separator)
        || is_popover(node);
    inner.or((is_solid && element.bounds.is_some_and(|own| own.contains(point))).then_some(at))
}
