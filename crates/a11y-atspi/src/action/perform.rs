//! Performs actions as the AT-SPI specification describes them.

use a11y_core::backend::{Action, Delivery};
use a11y_core::{Code, Element, Result, Role, States, Traits};
use atspi::State;

use crate::action::scrollbar;
use crate::action::select_text;
use crate::protocol::call::{Arguments, Call, get_attributes, to_i32};
use crate::protocol::constants::{ACCESSIBLE, ACTION, COMPONENT, EDITABLE_TEXT, SELECTION, TABLE};
use crate::protocol::flags::{Interfaces, NativeStates};
use crate::protocol::key::{Key, address, parse_text_run};
use crate::protocol::reply::find_attribute;
use crate::read::details::action_names;
use crate::read::grid::locate_row;
use crate::session::context::Session;
use crate::transport::errors::in_doubt_error;

/// The names of the actions that mean a click, best first. An element's first action is no safe
/// default: on a GTK 4 text view it deletes a line.
pub(crate) const CLICK_ACTIONS: &[&str] = &[
    "click",
    "press",
    "toggle",
    "check",
    "uncheck",
    // Firefox's name for the click on a mixed check box.
    "cycle",
    "jump",
    "open",
    "select",
    "showmenu",
    "activate",
    "expand",
    "collapse",
    "clickancestor",
    "dodefault",
];
const SCROLL_ANYWHERE: u32 = 6;

/// Performs the first action in `wanted` that the object has.
pub(crate) fn do_action(session: &mut Session, key: &Key, wanted: &[&str]) -> Result<Delivery> {
    let names = action_names(session, key)?;
    let index =
        wanted.iter().find_map(|w| names.iter().position(|name| name.eq_ignore_ascii_case(w)));
    let Some(index) = index else { return Ok(Delivery::Refused) };
    session.command(Call::on(key, ACTION, "DoAction").with(Arguments::Index(to_i32(index))))
}

/// Performs the action that means a click. In a page, "doDefault" is what an element has if the browser
/// knows of no listener, and it sends no event that a listener further out could get.
pub(crate) fn click(session: &mut Session, element: &Element) -> Result<Delivery> {
    let is_useful = |name: &&str| !element.has(Traits::WEB) || *name != "dodefault";
    let wanted: Vec<_> = CLICK_ACTIONS.iter().copied().filter(is_useful).collect();
    do_action(session, address(element), &wanted)
}

/// Performs an action through the toolkit's quirks. Some actions take several commands, so a
/// failure after the first accepted command leaves the outcome in doubt.
pub(crate) fn perform(
    session: &mut Session,
    element: &Element,
    action: &Action,
) -> Result<Delivery> {
    session.quirks.perform(session, element, action).map_err(|error| match error.code() {
        Code::ReadOnly | Code::Unsupported | Code::Blocked => error,
        _ if session.command_accepted => in_doubt_error(),
        _ => error,
    })
}

/// Performs `action` as the specification describes.
pub(crate) fn perform_standard(
    session: &mut Session,
    element: &Element,
    action: &Action,
) -> Result<Delivery> {
    let key = address(element);
    let can = |traits| element.traits.contains(traits);
    match action {
        // A field's default action presses Enter, and a cell's opens or edits the cell. Neither is
        // a click.
        Action::Activate
            if matches!(element.role, Role::Textbox | Role::Spinbutton | Role::Slider) =>
        {
            Ok(Delivery::Refused)
        }
        // The default action of a combo box that is a text field only focuses it.
        Action::Activate
            if element.role == Role::Combobox
                && can(Traits::WEB)
                && element.is(States::EDITABLE | States::READONLY) =>
        {
            Ok(Delivery::Refused)
        }
        Action::Activate if element.role == Role::Cell && !can(Traits::WEB) => {
            Ok(Delivery::Refused)
        }
        // Calling an interface that the object lacks makes the ATK bridge log a critical warning in
        // the app.
        Action::Activate | Action::Named(_) | Action::Expand(_) if !can(Traits::ACTIONS) => {
            Ok(Delivery::Refused)
        }
        Action::Activate => click(session, element),
        Action::Named(name) => do_action(session, key, &[name]),
        // Firefox's action of this name only clicks the item, which may follow its link instead.
        Action::Expand(_) if can(Traits::WEB) && element.role.is_item() => Ok(Delivery::Refused),
        Action::Expand(open) => {
            do_action(session, key, &[if *open { "expand" } else { "collapse" }])
        }
        Action::ShowRow(_) if can(Traits::WEB) => Ok(Delivery::Refused),
        Action::ShowRow(row) => {
            let bar = scrollbar::vertical(session, key)?;
            scrollbar::show_row(session, bar, element, *row)
        }
        Action::Focus => session.command(Call::on(key, COMPONENT, "GrabFocus")),
        Action::Select => select(session, element),
        // A web page ignores the choice of an option that is not showing.
        Action::Choose if can(Traits::WEB) && element.is(States::HIDDEN) => Ok(Delivery::Refused),
        Action::Choose => click(session, element),
        Action::Reveal => {
            let object = parse_text_run(key).map_or_else(|| key.clone(), |(object, _)| object);
            session.command(
                Call::on(&object, COMPONENT, "ScrollTo").with(Arguments::Unsigned(SCROLL_ANYWHERE)),
            )
        }
        Action::SetText(text) if can(Traits::SET_TEXT) => set_text(session, key, text),
        Action::SetNumber(number)
            if can(Traits::NUMBER) && !is_custom_web_control(session, element)? =>
        {
            session.command(Call::set_number(key, *number))
        }
        Action::SelectText(range) => select_text::select(session, element, range),
        _ => Ok(Delivery::Refused),
    }
}

pub(crate) fn set_text(session: &mut Session, key: &Key, text: &str) -> Result<Delivery> {
    session
        .command(Call::on(key, EDITABLE_TEXT, "SetTextContents").with(Arguments::Text(text.into())))
}

/// An object's parent, and its index in that parent.
pub(crate) fn parent_and_index(session: &mut Session, key: &Key) -> Result<Option<(Key, i32)>> {
    let [parent, index] = session.query([
        Call::get(key, ACCESSIBLE, "Parent"),
        Call::on(key, ACCESSIBLE, "GetIndexInParent"),
    ])?;
    Ok(parent.key().zip(index.get().filter(|&index| index >= 0)))
}

pub(crate) fn select_child(session: &mut Session, parent: &Key, index: i32) -> Result<Delivery> {
    session.command(Call::on(parent, SELECTION, "SelectChild").with(Arguments::Index(index)))
}

fn select(session: &mut Session, element: &Element) -> Result<Delivery> {
    let key = address(element);
    if element.has(Traits::WEB) && is_option(element) {
        return Ok(Delivery::Refused);
    }
    if let Some((table, row)) = locate_row(session, element)? {
        return select_row(session, &table, row);
    }
    if element.traits.contains(Traits::ACTIONS)
        && do_action(session, key, &["select", "click", "press", "toggle"])? == Delivery::Accepted
    {
        return Ok(Delivery::Accepted);
    }
    let Some((parent, index)) = parent_and_index(session, key)? else {
        return Ok(Delivery::Refused);
    };
    let [states, interfaces] = session
        .query(["GetState", "GetInterfaces"].map(|member| Call::on(&parent, ACCESSIBLE, member)))?;
    if !interfaces.get().is_some_and(|has: Interfaces| has.contains(Interfaces::SELECTION)) {
        return Ok(Delivery::Refused);
    }
    if NativeStates::of(&states).is_some_and(|states| states.has(State::Multiselectable)) {
        _ = session.command(Call::on(&parent, SELECTION, "ClearSelection"))?;
    }
    select_child(session, &parent, index)
}

/// Selects only `row`, as a click would. AT-SPI can only add to a selection, so the other rows are
/// deselected afterwards.
fn select_row(session: &mut Session, table: &Key, row: i32) -> Result<Delivery> {
    let change = |member, row| Call::on(table, TABLE, member).with(Arguments::Index(row));
    if session.command(change("AddRowSelection", row))? == Delivery::Refused {
        return Ok(Delivery::Refused);
    }
    let selected: Option<Vec<i32>> =
        session.query_one(Call::on(table, TABLE, "GetSelectedRows"))?.get();
    for other in selected.into_iter().flatten().filter(|&other| other != row) {
        _ = session.command(change("RemoveRowSelection", other))?;
    }
    Ok(Delivery::Accepted)
}

/// Whether an element is a web control that the page implements itself. Such a control responds
/// only to the keyboard and the pointer.
fn is_custom_web_control(session: &mut Session, element: &Element) -> Result<bool> {
    Ok(element.has(Traits::WEB)
        && find_attribute(&session.query_one(get_attributes(address(element)))?, &["tag"])
            != "input")
}

/// Selecting an option of a web list box fires no `input` event, so the page would not notice.
pub(crate) fn is_option(element: &Element) -> bool {
    element.role == Role::Option
}
