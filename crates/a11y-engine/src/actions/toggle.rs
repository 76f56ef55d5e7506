//! Checks, unchecks and selects.

use a11y_core::backend::{Action, Click};
use a11y_core::keys::{Key, Modifier};
use a11y_core::text::quote_short;
use a11y_core::{Code, Element, Error, Fields, NodeId, Result, Role, States, Traits};

use crate::actions::activate::activate;
use crate::input::foreground::{Raise, bring_forward};
use crate::input::keys::press_key;
use crate::input::ladder::{deliver, doubt_without_real_input, send_native};
use crate::input::operation::Operation;
use crate::input::pointer::{fall_back_to_click, fall_back_to_pointer};
use crate::input::posted_click::click_to_reach_state;
use crate::input::record_guard::may_move_under_pointer;
use crate::input::reveal::reveal;
use crate::input::scroll_position::is_in_view;
use crate::report::action::Performed;
use crate::report::note::{Note, PointerReason, ValueDoubt};
use crate::snapshot::model::Node;
use crate::snapshot::read::reread;
use crate::timing::PAGE_LAG;
use crate::verify::postcondition::Postcondition;

pub(crate) fn parse_flag(value: &str) -> Result<bool> {
    match &*value.trim().to_lowercase() {
        "true" | "on" | "yes" | "1" | "checked" | "selected" => Ok(true),
        "false" | "off" | "no" | "0" | "unchecked" => Ok(false),
        _ => Err(Error::invalid(format!(
            "this control takes true or false, not {}",
            quote_short(value)
        ))),
    }
}

pub(crate) fn is_selected(node: Node) -> bool {
    // A tab may be a toggle button underneath.
    node.is(States::SELECTED) || (node.role == Role::Tab && node.is(States::CHECKED))
}

pub(crate) fn is_selectable(element: &Element) -> bool {
    element.role == Role::Tab || (element.role.is_item() && element.is(States::SELECTABLE))
}

pub(crate) fn list_of(item: Node) -> Option<Node> {
    let is_section = |outer: &Node| outer.has(Traits::WEB) && outer.role == Role::Group;
    item.ancestors().skip(1).find(|outer| !outer.role.is_item() && !is_section(outer))
}

/// Whether several items of the item's list can be selected. A page may not say so.
fn allows_several(item: Node) -> bool {
    list_of(item).is_some_and(|list| {
        let mut selected =
            list.descendants().filter(|other| other.role == item.role && is_selected(*other));
        list.has(Traits::MULTI_SELECT) || (list.has(Traits::WEB) && selected.nth(1).is_some())
    })
}

/// Reveals the target, and makes it the only selected item.
pub(crate) fn select_alone(op: &mut Operation) -> Result<()> {
    reveal(op)?;
    if is_selected_alone(op.node()) {
        return Ok(());
    }
    if op.element().has(Traits::SILENT_ACTION) && select_by_pointer(op)? {
        return Ok(());
    }
    deliver(op, &Action::Select, |op| {
        click_to_reach_state(op, PointerReason::NoSelectAction, is_selected_alone)
    })
}

/// For an item whose own action may only highlight it. False means that the action must do.
fn select_by_pointer(op: &mut Operation) -> Result<bool> {
    let is_row = op.element().role == Role::Row;
    // The action of a row that could not be revealed moves the cursor to it.
    if is_row && !is_in_view(op.node()) {
        return Ok(false);
    }
    // The action finds a row by its identity, where a press could land on its neighbour.
    if is_row && may_move_under_pointer(op) {
        op.log.value_doubt = Some(ValueDoubt::MovingList);
        return Ok(false);
    }
    let shown = if is_row { Ok(()) } else { reveal_by_focus(op) };
    let Err(error) = shown.and_then(|()| fall_back_to_pointer(op, PointerReason::NoSelectAction))
    else {
        return Ok(true);
    };
    op.log.value_doubt = Some(doubt_without_real_input(op, error)?);
    Ok(false)
}

/// A list that cannot be asked to scroll may still follow its focus.
fn reveal_by_focus(op: &mut Operation) -> Result<()> {
    let is_shown = |op: &mut Operation| {
        is_in_view(op.node()) && !op.position().is_ok_and(|at| at.is_barely_visible())
    };
    if !is_shown(op) {
        bring_forward(op, Raise::IfUnfocused)?;
        if send_native(op, &op.element().clone(), &Action::Focus)? {
            op.poll_until(|op| op.rebaseline().map(|()| is_shown(op)))?;
        }
    }
    Ok(())
}

fn is_selected_alone(target: Node) -> bool {
    target
        .parent()
        .is_some_and(|list| list.children().all(|item| is_selected(item) == (item == target)))
}

pub(crate) fn select_item(op: &mut Operation) -> Result<Postcondition> {
    // In a page, a click may take an item out of a multiple selection.
    if !(op.element().has(Traits::WEB) && is_selected(op.node()) && allows_several(op.node())) {
        select_alone(op)?;
    }
    Ok(Postcondition::required(Performed::Selected(op.label()), "selected", is_selected))
}

pub(crate) fn set_selected(op: &mut Operation, wanted: bool) -> Result<Postcondition> {
    let target = op.node();
    let (list, is_multiple) = (list_of(target), allows_several(target));
    if !wanted && !is_multiple {
        return Err(Error::invalid(format!("{} can only be selected", op.label()))
            .with_hint("select another"));
    }
    let performed = Performed::Set(op.label());
    if is_selected(target) != wanted {
        let can_toggle = is_multiple && !(wanted && op.settings().background_only);
        if !can_toggle || !list.is_some_and(|list| list.descendants().any(is_selected)) {
            return select_item(op);
        }
        let toggle = Click { modifiers: vec![Modifier::Cmd], ..Click::default() };
        fall_back_to_click(op, &toggle, PointerReason::KeepSelection)?;
    }
    let state = if wanted { "selected" } else { "not selected" };
    Ok(Postcondition::required(performed, state, move |node| is_selected(node) == wanted))
}

pub(crate) fn set_checked(op: &mut Operation, wanted: bool) -> Result<Postcondition> {
    let is_as_wanted = move |element: &Element| {
        element.is(States::CHECKED) == wanted && !element.is(States::MIXED)
    };
    if let Some(own_box) = box_in_item(op.node()).filter(|_| !is_as_wanted(op.element())) {
        op.narrow_to(own_box)?;
    }
    let target = op.element();
    if !wanted && target.has(Traits::MAY_BE_MIXED) {
        let message = format!("{} may be partly checked, which the app does not tell", op.label());
        return Err(
            Error::new(Code::Unsupported, message).with_hint("set it to true, and then to false")
        );
    }
    if !is_as_wanted(target) {
        if !wanted && matches!(target.role, Role::Radio | Role::MenuItemRadio) {
            return Err(Error::invalid(format!("{} cannot be unchecked", op.label()))
                .with_hint("set another of its group"));
        }
        if (target.role.is_cell() || target.role.is_item()) && !target.has(Traits::WEB) {
            toggle_item(op, is_as_wanted)?;
        } else if target.is(States::MIXED) || target.has(Traits::WEB) {
            cycle_to(op, is_as_wanted)?;
        } else {
            activate(op)?;
        }
    }
    let state = if wanted { "checked" } else { "unchecked" };
    Ok(Postcondition::required(Performed::Set(op.label()), state, move |node| is_as_wanted(&node)))
}

/// The check box that shows the state of an item in a page. A click on the item may only select it.
fn box_in_item(item: Node) -> Option<NodeId> {
    let is_own = |part: &Node| part.role == Role::Checkbox && part.item() == Some(item);
    let mut boxes = item.descendants().filter(is_own);
    let only = boxes.next().filter(|_| item.has(Traits::WEB) && boxes.next().is_none())?;
    let state_of = |node: Node| node.states & (States::CHECKED | States::MIXED);
    (state_of(only) == state_of(item) && !only.is(States::DISABLED)).then_some(only.index())
}

/// A box with three states may pass through the third on its way to the wanted one.
fn cycle_to(op: &mut Operation, is_as_wanted: impl Fn(&Element) -> bool) -> Result<()> {
    let first = op.element().clone();
    if let Some(second) = advance(op, &first)?.filter(|now| !is_as_wanted(now)) {
        advance(op, &second)?;
    }
    Ok(())
}

/// Activates a box that is as in `before`, and returns it in its next state. None if it stays or goes.
fn advance(op: &mut Operation, before: &Element) -> Result<Option<Element>> {
    let state_of = |element: &Element| element.states & (States::CHECKED | States::MIXED);
    // The box may have gone, or have opened a dialog.
    let read = |op: &Operation| reread(&op.reader, before, Fields::empty()).ok();
    activate(op)?;
    let now = op.poll(|op| {
        let now = read(op);
        Ok(now.as_ref().is_none_or(|now| state_of(now) != state_of(before)).then_some(now))
    })?;
    let Some(now) = now.flatten() else { return Ok(None) };
    // A browser changes "checked" and "mixed" one after the other, and between them is in no true state.
    if now.has(Traits::WEB) && (before.is(States::MIXED) || now.is(States::MIXED)) {
        op.call().within(PAGE_LAG).wait();
        return Ok(read(op).filter(|now| state_of(now) != state_of(before)));
    }
    Ok(Some(now))
}

/// An item's check box is no element, and the item's own action only selects it. A click makes it the
/// current item, and Space then toggles it, unless the click has done so.
fn toggle_item(op: &mut Operation, is_as_wanted: impl Fn(&Element) -> bool) -> Result<()> {
    fall_back_to_pointer(op, PointerReason::NoCheckBoxAction)?;
    let now = op.poll(|op| {
        let now = reread(&op.reader, op.element(), Fields::empty())?;
        Ok((is_as_wanted(&now) || now.is(States::FOCUSED | States::SELECTED)).then_some(now))
    })?;
    if now.is_some_and(|now| !is_as_wanted(&now)) {
        let window = bring_forward(op, Raise::IfUnfocused)?;
        press_key(op, window, Key::Char(' '))?;
    }
    Ok(())
}

/// For an item that may have a check box which the app does not report. Only the caller can know.
pub(crate) fn set_item_with_unknown_check_box(
    op: &mut Operation,
    value: &str,
) -> Result<Postcondition> {
    let wanted = parse_flag(value)?;
    match &*value.trim().to_lowercase() {
        "selected" => set_selected(op, true),
        "checked" => set_checked(op, true),
        _ if !wanted && !op.element().is(States::SELECTED) => set_checked(op, false),
        _ => {
            let performed = set_selected(op, wanted)?.performed;
            op.note(Note::CheckBoxUnknown);
            Ok(Postcondition::any_change(performed))
        }
    }
}
