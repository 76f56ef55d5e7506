//! Scroll panes. What is in one reports its whole size, and a component that is scrolled away still
//! claims to be showing.

use a11y_core::{Element, Fields, InWindow, Rect, Result, Role, States};
use atspi::Role as Native;

use crate::protocol::call::Call;
use crate::protocol::constants::ACCESSIBLE;
use crate::protocol::key::address;
use crate::protocol::reply::parse_bounds;
use crate::session::context::{Session, Walk};
use crate::toolkit::java::header;
use crate::toolkit::java::transient::Place;

/// The bounds of the viewport that directly holds `element`, if one does.
pub(super) fn viewport_of(
    session: &mut Session,
    element: &Element,
) -> Result<Option<Rect<InWindow>>> {
    let parent = session.query_one(Call::get(address(element), ACCESSIBLE, "Parent"))?.key();
    let Some(parent) = parent else { return Ok(None) };
    let [role, extents] = session
        .query([Call::on(&parent, ACCESSIBLE, "GetRole"), session.quirks.extents(&parent)])?;
    Ok(parse_bounds(element, &extents).filter(|_| role.role() == Native::Viewport))
}

fn descendants(walk: &Walk, index: usize) -> Vec<usize> {
    let children = walk.nodes[index].children.iter();
    children.flat_map(|&child| [vec![child], descendants(walk, child)].concat()).collect()
}

pub(super) fn refine(walk: &mut Walk) -> Result<()> {
    for index in 0..walk.nodes.len() {
        let node = &walk.nodes[index];
        if node.dropped || node.element.is(States::HIDDEN) || Place::of(node.key()).is_some() {
            continue;
        }
        match node.element.role {
            Role::Table | Role::Listbox | Role::Tree => clip(walk, index)?,
            Role::Textbox if node.element.is(States::MULTILINE) => clip(walk, index)?,
            _ if node.native_role() == Native::Viewport => mark_scrolled_away(walk, index)?,
            _ => {}
        }
    }
    Ok(())
}

fn mark_scrolled_away(walk: &mut Walk, viewport: usize) -> Result<()> {
    let is_control = |&index: &usize| {
        let node = &walk.nodes[index];
        node.parent != Some(viewport)
            && node.element.role.is_control()
            && !node.element.is(States::HIDDEN)
            && Place::of(node.key()).is_none()
    };
    let controls: Vec<_> = descendants(walk, viewport).into_iter().filter(is_control).collect();
    if controls.is_empty() {
        return Ok(());
    }
    walk.measure(controls.iter().copied().chain([viewport]))?;
    let Some(view) = walk.nodes[viewport].element.bounds else { return Ok(()) };
    for index in controls {
        let element = &mut walk.nodes[index].element;
        if element.bounds.is_some_and(|bounds| !view.contains(bounds.centre())) {
            element.states |= States::OFFSCREEN;
        }
    }
    Ok(())
}

/// Gives what fills a viewport the bounds of that viewport.
fn clip(walk: &mut Walk, index: usize) -> Result<()> {
    let Some(view) = viewport_of(walk.session, &walk.nodes[index].element)? else { return Ok(()) };
    walk.nodes[index].element.bounds = Some(view);
    walk.nodes[index].element.loaded |= Fields::BOUNDS;
    if walk.nodes[index].element.role == Role::Table {
        header::join(walk, index, view)?;
    }
    Ok(())
}
