//! `click`.

use a11y_core::backend::{Action, Click};
use a11y_core::{Code, Error, Handle, Result, Role, States, Traits};

use crate::actions::activate::activate;
use crate::actions::commit::{FieldAccess, commit_field};
use crate::actions::plan::Plan;
use crate::actions::toggle::{is_selectable, is_selected, list_of, select_alone};
use crate::input::foreground::{Raise, bring_forward};
use crate::input::gesture::gesture_postcondition;
use crate::input::ladder::{deliver, doubt_without_real_input, try_deliver_to};
use crate::input::operation::Operation;
use crate::input::pointer::{click_with_pointer, fall_back_to_pointer};
use crate::report::action::{Performed, Via};
use crate::report::note::PointerReason;
use crate::snapshot::labels::label_of;
use crate::snapshot::model::Node;
use crate::snapshot::reader::Reader;
use crate::verify::postcondition::Postcondition;

/// With a `pointer` click, the pointer is used whatever else the element offers.
pub(crate) fn plan_click(pointer: Option<&Click>) -> Plan<'_> {
    let plan = Plan::new(move |op| {
        let postcondition = click(op, pointer)?;
        if let Some(sent) = &mut op.log.sent_record {
            sent.is_click = true;
        }
        Ok(postcondition)
    });
    plan.accepting_point().retrying_moving_list()
}

fn whole_window(window: &str) -> Error {
    Error::invalid(format!("{window} is a whole window"))
        .with_hint("point at an element in it, text from ocr, or a point of a screenshot")
}

/// Anything may be in the middle of a window that cannot be read.
pub(crate) fn require_not_unread_window(reader: &Reader, node: Node) -> Result<()> {
    if node.is_root() && node.unread.is_some() {
        return Err(whole_window(&label_of(reader, node)));
    }
    Ok(())
}

fn click(op: &mut Operation, pointer: Option<&Click>) -> Result<Postcondition> {
    let performed = Performed::Clicked(op.label());
    if op.pixel.is_some() {
        click_with_pointer(op, pointer.unwrap_or(&Click::default()))?;
        return Ok(gesture_postcondition(op, performed));
    }
    let target = op.node();
    if target.is_root() && pointer.is_none() {
        return Err(whole_window(&op.label()));
    }
    require_not_unread_window(&op.reader, target)?;
    let role = target.role;
    let is_in_combobox = target.ancestors().skip(1).any(|outer| outer.role == Role::Combobox);
    if let Some(click) = pointer {
        click_with_pointer(op, click)?;
    } else if target.has(Traits::SHEET) && role != Role::Table {
        match try_deliver_to(op, &op.element().clone(), &Action::Focus) {
            Ok(true) => return Ok(Postcondition::verified(performed)),
            Ok(false) => activate(op)?,
            // The move was sent but the app does not confirm it, so the changes must tell.
            Err(error) if error.code() == Code::Unsupported => op.log.via = Some(Via::Action),
            Err(error) => return Err(error),
        }
    } else if is_selectable(&target) && is_in_combobox {
        deliver(op, &Action::Choose, |op| fall_back_to_pointer(op, PointerReason::NoAction))?;
    } else if is_selectable(&target) {
        select_alone(op)?;
        move_focus_to_list(op)?;
        return Ok(Postcondition::optional(performed, is_selected));
    } else {
        match uncommitted_field(op) {
            Some(field) => click_away_from(op, &field)?,
            None => activate(op)?,
        }
        if matches!(role, Role::Textbox | Role::Spinbutton) {
            return Ok(Postcondition::optional(performed, |node| node.is(States::FOCUSED)));
        }
    }
    Ok(if op.element().has(Traits::UNREAD_CHECK) {
        Postcondition::unreadable(performed)
    } else {
        Postcondition::any_change(performed)
    })
}

/// A click on an item that is selected already has one effect left. If the focus stayed outside its
/// list, the next keys would edit something else.
fn move_focus_to_list(op: &mut Operation) -> Result<()> {
    let item = op.node();
    let list = list_of(item).unwrap_or(item);
    let is_elsewhere = item.root().focused().is_some_and(|holder| !holder.overlaps(list));
    if op.log.via.is_some() || item.role == Role::Tab || !is_elsewhere {
        return Ok(());
    }
    // A real click on a selected cell may also open its editor. A page's suggestions need the click.
    let list = list.element().clone();
    if list.is(States::FOCUSABLE)
        && !list.has(Traits::WEB)
        && try_deliver_to(op, &list, &Action::Focus)?
    {
        return Ok(());
    }
    fall_back_to_pointer(op, PointerReason::FocusElsewhere)
        .or_else(|error| doubt_without_real_input(op, error).map(drop))
}

/// A field that was typed into and still has the focus. A button's own action would leave the focus there,
/// and many apps then save the field's old value.
fn uncommitted_field(op: &Operation) -> Option<Handle> {
    let handle = op.with_app_state(|state| state.uncommitted_field.clone())?;
    let (button, field) = (op.node(), op.snapshot().find(&handle)?);
    let is_being_edited =
        field.role.has_value() && field.root() == button.root() && field.focused().is_some();
    (is_being_edited
        && matches!(button.role, Role::Button | Role::Link)
        && !op.settings().background_only)
        .then_some(handle)
}

fn click_away_from(op: &mut Operation, field: &Handle) -> Result<()> {
    match fall_back_to_pointer(op, PointerReason::UncommittedField) {
        Err(error)
            if !error.was_sent() && matches!(error.code(), Code::Unsupported | Code::Occluded) => {}
        clicked => return clicked,
    }
    // The pointer cannot reach the button, so the field is left by other means.
    let button = op.element().handle.clone();
    let window = bring_forward(op, Raise::IfUnfocused)?;
    op.retarget(field)?;
    commit_field(op, FieldAccess::Focused(window))?;
    op.retarget(&button)?;
    activate(op)
}
