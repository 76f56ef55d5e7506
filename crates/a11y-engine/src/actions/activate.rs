//! Does what a click on the target would do, by the surest means that it has.

use a11y_core::backend::{Action, NativeId, Shell};
use a11y_core::keys::Key;
use a11y_core::{Code, Element, Error, NodeId, Result, Role, States, Traits};

use crate::input::focus::focus_target;
use crate::input::foreground::{Raise, bring_forward, take_real_input};
use crate::input::keys::press_key;
use crate::input::ladder::{deliver, deliver_to, doubt_without_real_input, send_native};
use crate::input::operation::Operation;
use crate::input::pointer::fall_back_to_pointer;
use crate::input::posted_click::{click_once, click_to_reach_state};
use crate::input::record_guard::is_safer_by_pointer;
use crate::policy::intent::Intent;
use crate::query::geometry::is_in_drop_down;
use crate::report::note::{KeyboardReason, Note, PointerReason};
use crate::snapshot::read::read_subtree;

pub(crate) fn activate(op: &mut Operation) -> Result<()> {
    let target = op.element().clone();
    if target.has(Traits::TOGGLES_BY_SPACE) {
        return toggle_cell(op);
    }
    if target.has(Traits::SILENT_ACTION) && target.is(States::CHECKABLE) {
        match toggle_by_real_input(op) {
            Ok(()) => return Ok(()),
            Err(error) => op.log.value_doubt = Some(doubt_without_real_input(op, error)?),
        }
    }
    let shell = op.node().window().native.as_ref().and_then(|native| native.shell);
    if matches!(shell, Some(Shell::Panel | Shell::Dock)) && target.role == Role::Button {
        return fall_back_to_pointer(op, PointerReason::PanelButton);
    }
    if is_safer_by_pointer(op) {
        return fall_back_to_pointer(op, PointerReason::MovingList);
    }
    if (target.has(Traits::OPENS_MENU) || target.role == Role::Combobox) && popup_needs_pointer(op)
    {
        return fall_back_to_pointer(op, PointerReason::PopupNeedsPress);
    }
    // A page often listens on something inside a cell, which the cell's own action would not reach.
    let needs_press =
        target.role.is_cell() || target.role == Role::Row || target.has(Traits::SILENT_ACTION);
    if target.has(Traits::WEB) && needs_press {
        match fall_back_to_pointer(op, PointerReason::SilentAction) {
            Err(error) if error.code() == Code::Occluded && !error.was_sent() => {
                // A browser may report a header that stays in view as having scrolled away.
                if target.role == Role::ColumnHeader && target.is(States::FOCUSABLE) {
                    let window = focus_target(op)?;
                    op.note(Note::UsedKeyboard(KeyboardReason::SilentAction));
                    return press_key(op, window, Key::Enter);
                }
            }
            Err(error) => _ = doubt_without_real_input(op, error)?,
            Ok(()) => return Ok(()),
        }
    }
    deliver(op, &Action::Activate, |op| {
        let is_in_bar = op.node().parent().is_some_and(|parent| parent.role == Role::Menubar);
        let is_in_popup = target.role.is_menu_item() && !is_in_bar && !target.has(Traits::WEB);
        if is_in_popup && !op.call().backends.windows.tracks_popups() {
            choose_entry_by_keys(op)
        } else if target.role == Role::Textbox {
            click_to_reach_state(op, PointerReason::NoAction, |field| field.focused().is_some())
        } else {
            click_once(op, PointerReason::NoAction)
        }
    })
}

/// Whether the target's pop-up must be opened by a real press, and can be. Without one, toolkits on such
/// a system show the wrong menu, a stray window, or nothing.
pub(crate) fn popup_needs_pointer(op: &mut Operation) -> bool {
    !op.call().backends.windows.tracks_popups()
        && !is_in_drop_down(op.snapshot().tree(), op.node().index())
        && !op.settings().background_only
        && op.position().is_ok()
}

/// For a control whose own action would change the widget without telling the app.
fn toggle_by_real_input(op: &mut Operation) -> Result<()> {
    // The middle of a wide check box may be empty, so keys are better. But a tool button must not take the focus.
    if op.element().role == Role::Button || op.node().closest(Role::Toolbar).is_some() {
        return fall_back_to_pointer(op, PointerReason::SilentAction);
    }
    let window = focus_target(op)?;
    op.note(Note::UsedKeyboard(KeyboardReason::SilentAction));
    press_key(op, window, Key::Char(' '))
}

fn toggle_cell(op: &mut Operation) -> Result<()> {
    let window = bring_forward(op, Raise::IfUnfocused)?;
    let table = op
        .node()
        .ancestors()
        .find(|outer| outer.size.is_some())
        .ok_or_else(|| op.stale_error())?
        .element()
        .clone();
    let table_has_focus =
        |op: &mut Operation| Ok(read_subtree(&op.reader, &table)?[0].is(States::FOCUSED));
    if !send_native(op, &op.element().clone(), &Action::Focus)?
        || !op.poll_until(table_has_focus)?
    {
        return fall_back_to_pointer(op, PointerReason::NoAction);
    }
    // Taking the focus has selected the row, which is not what the action is for.
    op.rebaseline()?;
    op.note(Note::UsedKeyboard(KeyboardReason::NoAction));
    press_key(op, window, Key::Char(' '))
}

/// For an entry of an open menu whose position on the screen is not known.
fn choose_entry_by_keys(op: &mut Operation) -> Result<()> {
    op.enforce(Intent::Activate(op.node()))?;
    take_real_input(op)?;
    let (entry, pid) = (op.element().clone(), Some(op.snapshot().app().pid));
    let window =
        op.call().native_windows()?.into_iter().find(|native| native.focused && native.pid == pid);
    let window = window
        .ok_or_else(|| Error::new(Code::Occluded, "the menu's window does not have the focus"))?
        .id;
    if entry.has(Traits::SHARED_ENTRY) {
        return choose_shared_entry(op, window, &entry);
    }
    let menu = op.node().parent().ok_or_else(|| op.stale_error())?;
    let (entry_count, menu) = (menu.children().count(), menu.element().clone());
    let highlighted = |op: &Operation| {
        let now = read_subtree(&op.reader, &menu).ok()?;
        let is_highlighted = |&id: &NodeId| {
            now[id].role.is_menu_item() && now[id].is(States::FOCUSED | States::SELECTED)
        };
        now.ids().skip(1).rfind(is_highlighted).map(|id| now[id].handle.clone())
    };
    for _ in 0..=entry_count {
        let before = highlighted(op);
        let has_arrived = before.as_ref() == Some(&entry.handle);
        press_key(op, window, if has_arrived { Key::Enter } else { Key::Down })?;
        // A key that is still on its way would take Enter to another entry.
        let has_moved = op.poll_until(|op| Ok(highlighted(op) != before))?;
        if has_arrived {
            op.note(Note::UsedKeyboard(KeyboardReason::NoChooseAction));
            return Ok(());
        }
        if !has_moved {
            break;
        }
    }
    Err(Error::new(Code::Unsupported, format!("the arrow keys did not reach {}", op.label()))
        .with_hint("use its shortcut"))
}

/// Keys cannot be seen to reach such an entry, so its menus are closed and its own action is used.
fn choose_shared_entry(op: &mut Operation, window: NativeId, entry: &Element) -> Result<()> {
    let give_up = |op: &mut Operation| {
        let error =
            Error::new(Code::Unsupported, format!("the app does not say where {} is", op.label()));
        Err(error.with_hint("use the same entry of the menu bar, or its shortcut"))
    };
    if entry.has(Traits::OPENS_MENU) {
        return give_up(op);
    }
    let menus = op.node().ancestors().filter(|outer| outer.role == Role::Menu);
    for menu in menus.map(|menu| menu.handle.clone()).collect::<Vec<_>>() {
        press_key(op, window, Key::Escape)?;
        if !op.poll_until(|op| Ok(op.peek()?.find(&menu).is_none()))? {
            return give_up(op);
        }
    }
    deliver_to(op, entry, &Action::Choose, give_up)
}
