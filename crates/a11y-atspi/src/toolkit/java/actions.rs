//! Actions in Swing.

use a11y_core::backend::{Action, Delivery};
use a11y_core::{Element, Result, Role, States, Traits};

use crate::action::perform::{perform_standard, select_child};
use crate::protocol::call::{Arguments, Call, to_i32};
use crate::protocol::constants::{ACTION, COMPONENT, SELECTION, TABLE};
use crate::protocol::key::{Key, address};
use crate::session::context::Session;
use crate::toolkit::java::transient::{Place, find_objects, real_owner};

pub(super) fn perform_action(
    session: &mut Session,
    element: &Element,
    action: &Action,
) -> Result<Delivery> {
    let key = address(element);
    let is_item = Place::of(key).is_some() || element.role == Role::Row;
    match (action, Place::of(key)) {
        // The wrapper cannot scroll. Its setter for numbers passes a double where Java expects an
        // object, so it must not be called, for a scroll bar or anything else.
        (Action::Reveal | Action::ShowRow(_) | Action::SetNumber(_), _) => Ok(Delivery::Refused),
        // The wrapper garbles characters outside the Basic Multilingual Plane.
        (Action::SetText(text), _) if text.chars().any(|c| c.len_utf16() > 1) => {
            Ok(Delivery::Refused)
        }
        // The wheel cannot be aimed at a node of a tree, which has no number.
        (Action::Select, Some((owner, Place::Child(index))))
            if element.role == Role::TreeItem && element.is(States::OFFSCREEN) =>
        {
            _ = session.command(Call::on(&real_owner(key), SELECTION, "ClearSelection"))?;
            with_object(session, &owner, |session, parent| select_child(session, parent, index))
        }
        (Action::Focus, Some((table, Place::Cell(row, column)))) => {
            focus_cell(session, &table, row, column)
        }
        (Action::Focus, Some(_)) if element.is(States::SELECTED) => {
            grab_focus(session, &real_owner(key))
        }
        (Action::Expand(_), Some(_)) => with_object(session, key, do_first_action),
        // An item's own actions would go to the component that draws all items. Selecting one, or
        // choosing in a combo box, would first tell the app that nothing is selected.
        _ if is_item => Ok(Delivery::Refused),
        (Action::Activate, _) if has_click_action(element) => do_first_action(session, key),
        // An entry's own action leaves its menu open.
        (Action::Activate, _) if element.role.is_menu_item() => Ok(Delivery::Refused),
        _ => perform_standard(session, element, action),
    }
}

/// Commands are sent only once, so they go to the object itself.
fn with_object(
    session: &mut Session,
    key: &Key,
    send: impl FnOnce(&mut Session, &Key) -> Result<Delivery>,
) -> Result<Delivery> {
    let object = match Place::of(key) {
        Some(_) => find_objects(session, &[key])?.pop().flatten(),
        None => Some(key.clone()),
    };
    object.map_or(Ok(Delivery::Refused), |object| send(session, &object))
}

fn has_click_action(element: &Element) -> bool {
    let is_button =
        matches!(element.role, Role::Button | Role::Checkbox | Role::Radio | Role::Combobox);
    element.has(Traits::ACTIONS) && (is_button || element.has(Traits::OPENS_MENU))
}

/// The names of actions are translated, so they cannot be told by name.
fn do_first_action(session: &mut Session, key: &Key) -> Result<Delivery> {
    session.command(Call::on(key, ACTION, "DoAction").with(Arguments::Index(0)))
}

fn grab_focus(session: &mut Session, key: &Key) -> Result<Delivery> {
    session.command(Call::on(key, COMPONENT, "GrabFocus"))
}

/// In a table, selecting a child makes it the current cell, and toggles it as Ctrl+click does.
fn focus_cell(session: &mut Session, table: &Key, row: i32, column: i32) -> Result<Delivery> {
    let columns = session.query_one(Call::get(table, TABLE, "NColumns"))?.count().unwrap_or(0);
    let index = row.saturating_mul(to_i32(columns)).saturating_add(column);
    _ = session.command(Call::on(table, SELECTION, "ClearSelection"))?;
    // A table that allows no selection reports a failure, though its current cell has moved.
    _ = select_child(session, table, index)?;
    grab_focus(session, table)
}
