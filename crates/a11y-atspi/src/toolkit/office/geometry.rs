//! The visibility and position of LibreOffice's own objects.

use a11y_core::{Point, Rect, Result, Role, States};
use atspi::{Role as Native, State};

use crate::protocol::call::{Arguments, Call, get_attributes};
use crate::protocol::constants::{COMPONENT, WINDOW};
use crate::protocol::key::address;
use crate::protocol::reply::find_attribute;
use crate::session::context::{FieldRequest, Walk};
use crate::toolkit::gtk3::shown::hide_unshown_widgets;
use crate::toolkit::office::pages;

/// Marks the visibility of one level, and prepares the documents and panes in it for reading.
pub(super) fn mark_level(walk: &mut Walk, level: &[usize]) -> Result<()> {
    let mut widgets = Vec::new();
    for &index in level {
        // A document lists only what is in view, whatever states its paragraphs report.
        if walk.ancestors(index).any(|ancestor| ancestor.element.role == Role::Document) {
            walk.nodes[index].element.states -= States::OFFSCREEN;
        } else if walk.nodes[index].native_role() == Native::DocumentSpreadsheet
            && walk.nodes[index].has(State::Visible)
        {
            // A pane that another sheet did not have goes on saying that it is not showing.
            walk.nodes[index].element.states -= States::OFFSCREEN | States::HIDDEN;
        } else {
            widgets.push(index);
        }
        if walk.nodes[index].native_role() == Native::DocumentText {
            let key = walk.nodes[index].key().clone();
            pages::prepare(walk.session, &key, walk.options)?;
        }
        // LibreOffice's own menu bar is replaced by GTK's, but can still claim to be showing.
        let is_in_pane =
            walk.parent(index).is_some_and(|parent| parent.native_role() == Native::RootPane);
        walk.nodes[index].dropped |=
            is_in_pane && walk.nodes[index].native_role() == Native::MenuBar;
        if let Some(frame) =
            walk.nodes[index].parent.filter(|_| walk.nodes[index].native_role() == Native::RootPane)
        {
            shift_below_menus(walk, index, frame)?;
        }
    }
    hide_unshown_widgets(walk, &widgets)
}

/// Corrects the origin of LibreOffice's own objects, which report their positions as if the window
/// had no menu bar.
fn shift_below_menus(walk: &mut Walk, pane: usize, frame: usize) -> Result<()> {
    walk.measure([pane, frame])?;
    let real = walk.nodes[frame].element.bounds;
    let element = &mut walk.nodes[pane].element;
    if let (Some(bounds), Some(real), Some(origin)) = (element.bounds, real, element.origin) {
        element.origin =
            Some(Point::new(origin.x + bounds.x - real.x, origin.y + bounds.y - real.y));
        element.bounds = Some(real);
    }
    Ok(())
}

/// Adds the calls that correct the bounds of a GTK widget among LibreOffice's own objects. Such a
/// widget must not get the correction of [`shift_below_menus`].
pub(super) fn request_unshifted_bounds(request: &mut FieldRequest) {
    let key = address(request.element);
    request.add(get_attributes(key), |element, reply| {
        element.bounds.take_if(|_| find_attribute(reply, &["toolkit"]) == "gtk");
    });
    request.add(
        Call::on(key, COMPONENT, "GetExtents").with(Arguments::Unsigned(WINDOW)),
        |element, reply| {
            let bounds = reply.get().filter(|&(x, ..): &(i32, i32, i32, i32)| x != i32::MIN);
            element.bounds = element
                .bounds
                .or(bounds.map(|(x, y, width, height)| Rect::new(x, y, width, height)));
        },
    );
}
