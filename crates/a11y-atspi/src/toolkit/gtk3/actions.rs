//! Actions in GTK 3, whose tree views and combo boxes need other calls than the standard ones.

use a11y_core::backend::{Action, Delivery};
use a11y_core::{Element, Result, Role, States, Traits};

use crate::action::perform::{do_action, parent_and_index, perform_standard, select_child};
use crate::protocol::call::{Call, get_cell};
use crate::protocol::constants::{ACCESSIBLE, COMPONENT};
use crate::protocol::key::{Key, address};
use crate::read::grid::locate_row;
use crate::session::context::Session;
use crate::toolkit::gtk3::icon_view::select_icon;
use crate::toolkit::gtk3::pages::is_paged;

pub(super) fn perform_action(
    session: &mut Session,
    element: &Element,
    action: &Action,
) -> Result<Delivery> {
    match (action, locate_row(session, element)?) {
        (Action::Expand(_), Some((table, row))) => expand_row(session, &table, row),
        (Action::Expand(_), None) => Ok(Delivery::Refused),
        (Action::Select, Some((table, row))) if element.is(States::OFFSCREEN) => {
            focus_row(session, &table, row)
        }
        (Action::Select, None)
            if element.role == Role::Option
                && !element.has(Traits::WEB)
                && let Some(delivery) = select_icon(session, address(element))? =>
        {
            Ok(delivery)
        }
        // The cell's "toggle" action toggles nothing. It activates the row, as a double click
        // does.
        (Action::Activate | Action::Named(_), _) if element.has(Traits::TOGGLES_BY_SPACE) => {
            Ok(Delivery::Refused)
        }
        // The offsets in such a document's text are ours, and not the viewer's.
        (Action::SelectText(_), _) if is_paged(session, address(element)) => Ok(Delivery::Refused),
        (Action::Choose, _) if !element.has(Traits::WEB) => choose(session, address(element)),
        _ => perform_standard(session, element, action),
    }
}

/// Expands or collapses a row through its first cell, which has the expander and its action.
fn expand_row(session: &mut Session, table: &Key, row: i32) -> Result<Delivery> {
    let Some(cell) = session.query_one(get_cell(table, row, 0))?.key() else {
        return Ok(Delivery::Refused);
    };
    do_action(session, &cell, &["expand or contract"])
}

/// Chooses an option through its combo box, which owns the selection in place of the menu.
fn choose(session: &mut Session, option: &Key) -> Result<Delivery> {
    let Some((menu, index)) = parent_and_index(session, option)? else {
        return Ok(Delivery::Refused);
    };
    let Some(combo) = session.query_one(Call::get(&menu, ACCESSIBLE, "Parent"))?.key() else {
        return Ok(Delivery::Refused);
    };
    select_child(session, &combo, index)
}

/// Focuses a row's first cell, which selects the row and scrolls it into view. A table has no call
/// for scrolling.
fn focus_row(session: &mut Session, table: &Key, row: i32) -> Result<Delivery> {
    let first = get_cell(table, row, 0);
    let Some(cell) = session.query_one(first)?.key() else { return Ok(Delivery::Refused) };
    session.command(Call::on(&cell, COMPONENT, "GrabFocus"))
}
