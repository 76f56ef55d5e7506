//! The menus that a command has opened, and closing them again.

use a11y_core::backend::{Action, NativeId};
use a11y_core::diff::{Change, ChangedFields};
use a11y_core::keys::Key;
use a11y_core::{Element, Handle, Result, Role, States, Traits};
use foldhash::HashSet;

use crate::actions::menu::entries::is_menu_entry;
use crate::input::keys::press_key;
use crate::input::ladder::send_native;
use crate::input::natives::{new_popup, open_popups};
use crate::input::operation::Operation;
use crate::input::target::LiveTarget;
use crate::report::action::MenuPath;
use crate::snapshot::model::Node;
use crate::snapshot::read::holds_focus;

/// What has been opened, so that it can be closed, and is not taken for an effect.
pub(crate) struct MenuTrail {
    pub(crate) path: MenuPath,
    pub(crate) openers: Vec<Handle>,
    /// All that appeared as menus opened.
    pub(crate) appeared: HashSet<Handle>,
    /// The window that was brought forward for the first menu.
    pub(crate) window: Option<NativeId>,
    /// What opened the first menu, and the app as it was just before that.
    pub(crate) start: Option<LiveTarget>,
    /// The check item that was chosen, if it closed with its menu before it could be read back.
    pub(crate) unread_toggle: Option<Element>,
    /// Whether the menus were seen to close by themselves once the entry was chosen.
    pub(crate) has_closed: bool,
    focused_before: Vec<Handle>,
    popups_before: Vec<NativeId>,
}

impl MenuTrail {
    pub(crate) fn new(op: &Operation, path: MenuPath) -> Self {
        let focused = op.snapshot().nodes().filter(|node| node.is(States::FOCUSED));
        Self {
            path,
            openers: Vec::new(),
            appeared: HashSet::default(),
            window: None,
            start: None,
            unread_toggle: None,
            has_closed: false,
            focused_before: focused.map(|node| node.handle.clone()).collect(),
            popups_before: open_popups(op).unwrap_or_default(),
        }
    }

    /// Whether opening and closing the menus explains the change.
    pub(crate) fn explains(&self, change: &Change, element: &Element) -> bool {
        let is_focus_back = matches!(change, Change::Modified { fields: ChangedFields::FOCUS, .. })
            && self.focused_before.contains(&element.handle);
        // What opened the menu may be the very element that the entry changes.
        let is_new_value = matches!(change, Change::Modified { fields, .. } if fields.intersects(ChangedFields::VALUE | ChangedFields::NAME));
        is_focus_back
            || self.appeared.contains(&element.handle)
            || (self.openers.contains(&element.handle) && !is_new_value)
    }

    pub(crate) fn newest_popup(&self, op: &Operation) -> Option<NativeId> {
        new_popup(op, &self.popups_before).ok()?
    }

    fn is_own_entry(&self, node: &Node) -> bool {
        is_menu_entry(node) && self.appeared.contains(&node.handle)
    }

    pub(crate) fn is_open(&self, op: &mut Operation) -> Result<bool> {
        op.waiter.discard_events();
        // A menu bar may keep the keyboard after its last menu has closed.
        let holds_keyboard = |node: &Node| {
            node.role == Role::Menubar
                && node.is(States::FOCUSED)
                && !self.focused_before.contains(&node.handle)
        };
        Ok(op.peek()?.nodes().any(|node| holds_keyboard(&node) || self.is_own_entry(&node)))
    }

    /// Gives the keyboard back to the field that had it, if the menus have left it on their menu
    /// bar. There, the app would ignore the next keys.
    pub(crate) fn return_focus(&self, op: &mut Operation) -> Result<()> {
        let is_in_menu_bar = |node: &Node| {
            node.role.is_menu_item()
                && !node.has(Traits::WEB)
                && node.closest(Role::Menubar).is_some()
        };
        let opener = self.openers.first().and_then(|opener| op.snapshot().find(opener));
        let Some(opener) = opener.filter(is_in_menu_bar).map(|opener| opener.element().clone())
        else {
            return Ok(());
        };
        let had_focus = self.focused_before.iter().filter_map(|handle| op.snapshot().find(handle));
        let field =
            had_focus.rev().find(|node| matches!(node.role, Role::Textbox | Role::Document));
        if let Some(field) = field.map(|field| field.element().clone())
            && holds_focus(&op.reader, &opener)
        {
            send_native(op, &field, &Action::Focus)?;
        }
        Ok(())
    }

    /// A page's menu may ignore Escape unless an item has the focus. Returns whether it has closed.
    fn close_by_button(&self, op: &mut Operation) -> Result<bool> {
        let is_open_button = |button: &Element| {
            button.role == Role::Button && button.has(Traits::WEB) && button.is(States::EXPANDED)
        };
        let now = op.peek()?;
        let Some(button) = self
            .openers
            .first()
            .and_then(|opener| now.find(opener))
            .filter(|button| is_open_button(button))
        else {
            return Ok(false);
        };
        Ok(send_native(op, &button, &Action::Activate)?
            && op.poll_until(|op| Ok(!self.is_open(op)?))?)
    }

    /// Returns whether all are closed. Escape is pressed only while one is open, or it might close a dialog.
    pub(crate) fn close(&self, op: &mut Operation) -> Result<bool> {
        op.reader.call = op.call().for_cleanup();
        if self.has_closed {
            return Ok(true);
        }
        let entry = op
            .snapshot()
            .nodes()
            .find(|node| self.is_own_entry(node))
            .map(|entry| entry.element().clone());
        if let Some(entry) = entry
            && send_native(op, &entry, &Action::CloseMenu).unwrap_or(false)
            && op.poll_until(|op| Ok(!self.is_open(op)?))?
        {
            return Ok(true);
        }
        let Some(window) = self.window else {
            return Ok(self.appeared.is_empty() || !self.is_open(op)?);
        };
        let via = op.log.via;
        for _ in 0..=self.openers.len() + 1 {
            let (popup, popup_count) = (self.newest_popup(op), open_popups(op)?.len());
            let is_unread = self.appeared.is_empty() && popup.is_some();
            if !is_unread && !self.is_open(op)? {
                return Ok(true);
            }
            // Buttons that appeared in a dialog may be an expander's, and there Escape would cancel the dialog.
            let is_real_menu = op
                .snapshot()
                .nodes()
                .any(|node| node.role.is_menu_item() && self.appeared.contains(&node.handle));
            if popup.is_none() && !is_real_menu && op.node().root().role == Role::Dialog {
                return Ok(false);
            }
            if press_key(op, popup.unwrap_or(window), Key::Escape).is_err() {
                // A pop-up that cannot be read and does not hold the keyboard is no menu.
                if is_unread {
                    return Ok(true);
                }
                press_key(op, window, Key::Escape)?;
            }
            // Closing a menu is not the action's delivery.
            op.log.via = via;
            let has_reacted = op.poll_until(|op| {
                Ok(open_popups(op)?.len() < popup_count || (!is_unread && !self.is_open(op)?))
            })?;
            if !has_reacted && self.openers.len() == 1 && self.close_by_button(op)? {
                return Ok(true);
            }
        }
        Ok(!self.is_open(op)?)
    }
}
