//! Actions in GTK 4, which lacks several of AT-SPI's methods.

use a11y_core::backend::{Action, Delivery};
use a11y_core::{Element, InWindow, Rect, Result, Role, Traits};

use crate::action::perform::{do_action, perform_standard};
use crate::action::scrollbar::{self, Orientation};
use crate::protocol::call::Call;
use crate::protocol::constants::ACCESSIBLE;
use crate::protocol::key::{Key, address};
use crate::protocol::reply::parse_bounds;
use crate::session::context::Session;
use crate::toolkit::gtk4::paging;

pub(super) fn perform_action(
    session: &mut Session,
    element: &Element,
    action: &Action,
) -> Result<Delivery> {
    let key = address(element);
    match action {
        _ if element.has(Traits::WEB) => perform_standard(session, element, action),
        Action::Activate if element.role == Role::Combobox => open_drop_down(session, key),
        // GTK 4 does not implement `GrabFocus`.
        Action::Focus => Ok(Delivery::Refused),
        Action::Reveal => reveal(session, element),
        Action::Select if selects_only_by_pointer(element) => Ok(Delivery::Refused),
        // Selecting in a drop-down's list only moves the highlight, and does not commit the choice.
        Action::Choose => do_action(session, key, &["click"]),
        Action::ShowRow(row) => paging::show_row(session, element, *row),
        _ => perform_standard(session, element, action),
    }
}

/// Opens a drop-down by clicking the button inside it, which has the action.
fn open_drop_down(session: &mut Session, key: &Key) -> Result<Delivery> {
    let mut parts = vec![key.clone()];
    for _ in 0..2 {
        let children = |key: &Key| Call::on(key, ACCESSIBLE, "GetChildren");
        let replies = session.query_each(&parts, children)?;
        parts = replies.iter().flat_map(|reply| reply.keys()).collect();
        for part in &parts {
            if do_action(session, part, &["click"])? == Delivery::Accepted {
                return Ok(Delivery::Accepted);
            }
        }
    }
    Ok(Delivery::Refused)
}

/// `SelectChild` counts the model's rows, whereas a row's index counts the shown widgets. If some
/// rows are filtered out or scrolled away, it would select the wrong row.
fn selects_only_by_pointer(element: &Element) -> bool {
    element.role.is_item()
}

/// Moves the scroll bars of the nearest pane, because GTK 4 does not implement `ScrollTo`.
fn reveal(session: &mut Session, element: &Element) -> Result<Delivery> {
    let Some(pane) = scrollbar::enclosing_pane(session, address(element))? else {
        return Ok(Delivery::Refused);
    };
    let extents =
        session.query([address(element), &pane].map(|key| session.quirks.extents(key)))?;
    let [Some(target), Some(view)] = extents.map(|reply| parse_bounds(element, &reply)) else {
        return Ok(Delivery::Refused);
    };
    let mut delivery = Delivery::Refused;
    for bar in scrollbar::of_pane(session, &pane)? {
        let distance = distance_to_centre(target, view, bar.orientation);
        if distance != 0 {
            delivery = bar.set(session, bar.value + f64::from(distance))?;
        }
    }
    Ok(delivery)
}

/// How far to scroll along one axis. This is 0 if the centre of `target` is already in view.
fn distance_to_centre(target: Rect<InWindow>, view: Rect<InWindow>, axis: Orientation) -> i32 {
    let centre = target.centre();
    let middle = view.centre();
    let (distance, span) = match axis {
        Orientation::Vertical => (centre.y - middle.y, view.height),
        Orientation::Horizontal => (centre.x - middle.x, view.width),
    };
    if distance.abs() * 2 < span { 0 } else { distance }
}
