//! Actions in Qt, where many native actions do not have the effect of the user's input.

use a11y_core::backend::{Action, Delivery};
use a11y_core::{Element, Result, Role, States, Traits};

use crate::action::perform::{do_action, perform_standard, set_text};
use crate::action::scrollbar;
use crate::protocol::key::address;
use crate::read::details::action_names;
use crate::session::context::Session;
use crate::toolkit::qt::quick;
use crate::toolkit::qt::table::vertical_bar;

pub(super) fn perform_action(
    session: &mut Session,
    element: &Element,
    action: &Action,
) -> Result<Delivery> {
    let key = address(element);
    match action {
        Action::Focus => do_action(session, key, &["SetFocus"]),
        _ if element.has(Traits::WEB) => perform_standard(session, element, action),
        Action::Activate if activates_only_by_pointer(element) => Ok(Delivery::Refused),
        // A tool button that opens its menu immediately has only this action, and ignores it.
        Action::Activate
            if element.role == Role::Button && action_names(session, key)? == ["ShowMenu"] =>
        {
            Ok(Delivery::Refused)
        }
        // In Qt Quick, one of a toggle's actions does nothing, and the other does not notify
        // the app.
        Action::Activate if element.is(States::CHECKABLE) && quick::is_item(session, key)? => {
            Ok(Delivery::Refused)
        }
        // Qt Quick accepts the request, but only moves the caret.
        Action::SelectText(_) if quick::is_item(session, key)? => Ok(Delivery::Refused),
        Action::Select if selects_only_by_pointer(element) => Ok(Delivery::Refused),
        Action::Choose if element.has(Traits::SHARED_ENTRY) || quick::is_item(session, key)? => {
            do_action(session, key, &["Press"])
        }
        // Selecting in a drop-down's list only moves the highlight, and does not commit the
        // choice.
        Action::Choose => do_action(session, key, &["click"]),
        // Qt passes a cell's text to its model, if the model is editable.
        Action::SetText(text) if element.role == Role::Cell => set_text(session, key, text),
        Action::ShowRow(row) => {
            let bar = vertical_bar(session, key)?;
            scrollbar::show_row(session, bar, element, *row)
        }
        _ => perform_standard(session, element, action),
    }
}

/// Selecting an item only highlights it. It does not become the current item, which is what most
/// apps respond to.
fn selects_only_by_pointer(element: &Element) -> bool {
    element.role != Role::Tab && !element.is(States::OFFSCREEN)
}

/// A menu item's own action leaves the menu open, so an app that waits for the choice never gets
/// it. The action of a shared item would open its submenu from the other menu.
fn activates_only_by_pointer(element: &Element) -> bool {
    element.role.is_menu_item()
        && (!element.has(Traits::OPENS_MENU) || element.has(Traits::SHARED_ENTRY))
}
