//! egui's scroll areas, which have no object. Their contents are listed among the widgets around them,
//! just before the scroll bar, and claim to be showing wherever they have scrolled to.

use std::ops::Range;

use a11y_core::{InWindow, Rect, Result, States};
use atspi::Role as Native;

use crate::model::node::Node;
use crate::protocol::flags::Interfaces;
use crate::session::context::Walk;
use crate::toolkit::egui::containers::{is_popup, measure_widgets, with_ancestors};

/// Other toolkits' scroll bars have a value.
fn is_bar(node: &Node) -> bool {
    node.native_role() == Native::ScrollBar && !node.interfaces.contains(Interfaces::VALUE)
}

pub(super) fn mark_scrolled_away(walk: &mut Walk) -> Result<()> {
    let bars: Vec<_> = (0..walk.nodes.len()).filter(|&index| is_bar(&walk.nodes[index])).collect();
    if bars.is_empty() {
        return Ok(());
    }
    measure_widgets(walk)?;
    for bar in bars {
        for index in scrolled_away(walk, bar).unwrap_or_default() {
            walk.nodes[index].element.states |= States::OFFSCREEN;
        }
    }
    Ok(())
}

/// The window or pop-up that a node is drawn in. An egui window is a frame inside the native one.
fn layer_of(walk: &Walk, index: usize) -> Option<usize> {
    with_ancestors(walk, index).find(|&outer| {
        is_popup(walk, outer)
            || matches!(walk.nodes[outer].native_role(), Native::Frame | Native::Dialog)
    })
}

/// The widgets that lie past either end of `bar`.
fn scrolled_away(walk: &Walk, bar: usize) -> Option<Vec<usize>> {
    let bounds = |index: usize| walk.nodes[index].element.bounds.filter(|own| !own.is_empty());
    let track = bounds(bar)?;
    let is_vertical = |bar: Rect<InWindow>| bar.height >= bar.width;
    let along = |own: Rect<InWindow>| -> Range<i32> {
        if is_vertical(track) { own.y..own.bottom() } else { own.x..own.right() }
    };
    let (view, middle) = (along(track), |own| along(own).start.midpoint(along(own).end));
    let siblings = &walk.parent(bar)?.children;
    let before = siblings.iter().copied().take_while(|&sibling| sibling != bar);
    let mut widgets = Vec::new();
    for (index, own) in before.filter_map(|index| Some((index, bounds(index)?))) {
        if !is_bar(&walk.nodes[index]) {
            widgets.push((index, own));
        } else if is_vertical(own) == is_vertical(track) {
            // What came before belongs to another area.
            widgets.clear();
        }
    }

    // Nothing tells where the area's contents start, except in a list, which holds nothing else. But
    // no widget outside the area lies outside its window, or on top of one that was drawn earlier.
    let is_in_list = walk.parent(bar)?.native_role() == Native::ListBox;
    let layer = layer_of(walk, bar);
    let window = layer.and_then(bounds);
    let first = widgets.first()?.0;
    let is_in_other_panel = |&index: &usize| {
        // A pop-up has no bounds, so whatever seems to lie over the window below it is in doubt.
        let is_below = window.is_none() && layer_of(walk, index) != layer;
        let is_beside =
            walk.nodes[index].parent < walk.nodes[bar].parent && layer_of(walk, index) == layer;
        (is_below || is_beside)
            && walk.nodes[index].children.is_empty()
            && !is_bar(&walk.nodes[index])
    };
    let mut drawn: Vec<_> = (0..first).filter(is_in_other_panel).filter_map(bounds).collect();
    let start = widgets.iter().position(|&(index, own)| {
        let covers = |other: &Rect<InWindow>| {
            // A label's bounds may take in the control that it names.
            let is_label_of = walk.nodes[index].native_role() == Native::Label
                && (other.x, other.y) == (own.x, own.y);
            !is_label_of && (other.contains(own.centre()) || own.contains(other.centre()))
        };
        let is_outside = middle(own) < window.map_or(0, |window| along(window).start);
        let is_misplaced =
            middle(own) < view.start && (is_in_list || is_outside || drawn.iter().any(covers));
        drawn.push(own);
        is_misplaced
    });
    let inside = &widgets[start.unwrap_or(widgets.len())..];
    let past_start = inside.iter().filter(|&&(_, own)| middle(own) < view.start);
    let past_end = widgets.iter().rev().take_while(|&&(_, own)| middle(own) >= view.end);
    Some(past_start.chain(past_end).map(|&(index, _)| index).collect())
}
