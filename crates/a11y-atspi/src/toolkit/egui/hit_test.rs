//! What is at a point of an egui window. AccessKit takes the last widget in tree order, which is
//! neither what a pop-up puts on top, nor always one that is drawn.

use a11y_core::backend::FetchOptions;
use a11y_core::{Element, Handle, InWindow, Point, Result, Role, States};

use crate::protocol::flags::Interfaces;
use crate::read::describe::fetch_bulk;
use crate::read::hit_test;
use crate::session::context::{Session, Walk};
use crate::toolkit::egui::containers::{is_popup, measure_widgets, with_ancestors};
use crate::toolkit::egui::scrolling;

pub(super) fn at_point(
    session: &mut Session,
    window: &Element,
    point: Point<InWindow>,
) -> Result<Vec<Handle>> {
    let (options, bulk) = (FetchOptions::default(), fetch_bulk(session)?);
    let mut walk = Walk::read(session, &[window], &options, bulk)?;
    if walk.nodes.iter().all(|node| node.interfaces.contains(Interfaces::COMPONENT)) {
        return hit_test::at_point(walk.session, window, point);
    }
    measure_widgets(&mut walk)?;
    scrolling::mark_scrolled_away(&mut walk)?;
    let is_there = |&index: &usize| {
        let element = &walk.nodes[index].element;
        !element.is(States::OFFSCREEN) && element.bounds.is_some_and(|own| own.contains(point))
    };
    let height = |&index: &usize| {
        let path: Vec<_> = with_ancestors(&walk, index).collect();
        let popups = path.iter().filter(|&&outer| is_popup(&walk, outer)).count();
        let panel_or_window = path.iter().rev().nth(1).copied();
        // A label's bounds may take in the control that it names.
        let is_label = walk.nodes[index].element.role == Role::Text;
        (popups, panel_or_window, path.len(), !is_label)
    };
    let top = (0..walk.nodes.len()).filter(is_there).max_by_key(height);
    let path = top.into_iter().flat_map(|top| with_ancestors(&walk, top));
    let mut handles: Vec<_> = path.map(|index| walk.nodes[index].element.handle.clone()).collect();
    handles.reverse();
    Ok(handles)
}
