//! The menus that a call has opened, and closing them again.

use std::time::Duration;

use a11y_core::backend::{Action, NativeId};
use a11y_core::diff::{Aspects, Change};
use a11y_core::keys::Key;
use a11y_core::{Element, Handle, NodeId, Result, Role, States, Tree};
use foldhash::HashSet;

use crate::actions::menu::entries::is_entry;
use crate::input::operation::Operation;

/// What has been opened, so that it can be closed and is not taken for an effect.
pub(crate) struct Trail {
    pub(crate) names: Vec<String>,
    pub(crate) openers: Vec<Handle>,
    /// All that appeared as menus opened.
    pub(crate) shown: HashSet<Handle>,
    pub(crate) focused_before: Vec<Handle>,
    pub(crate) popups_before: Vec<NativeId>,
    pub(crate) window: Option<NativeId>,
}

impl Trail {
    pub(crate) fn path(&self) -> String {
        self.names.join(" > ")
    }

    fn is_open(&self, tree: &Tree) -> bool {
        // Qt's menu bar keeps the keyboard after its last menu has closed.
        let holds_keys = |element: &Element| {
            element.role == Role::Menubar
                && element.is(States::FOCUSED)
                && !self.focused_before.contains(&element.handle)
        };
        tree.ids().any(|id| {
            holds_keys(&tree[id]) || (is_entry(&tree[id]) && self.shown.contains(&tree[id].handle))
        })
    }

    pub(crate) fn explains(&self, change: &Change, element: &Element) -> bool {
        let is_focus_back = matches!(change, Change::Altered { what: Aspects::FOCUS, .. })
            && self.focused_before.contains(&element.handle);
        // The element whose context menu it was may be the very one that the entry changes.
        let is_new_value =
            matches!(change, Change::Altered { what, .. } if what.contains(Aspects::VALUE));
        is_focus_back
            || self.shown.contains(&element.handle)
            || (self.openers.contains(&element.handle) && !is_new_value)
    }
}

impl Operation<'_> {
    /// The newest pop-up that has opened since the start.
    pub(crate) fn new_popup(&self, trail: &Trail) -> Option<NativeId> {
        self.popups().ok()?.into_iter().rfind(|popup| !trail.popups_before.contains(popup))
    }

    pub(crate) fn is_menu_open(&mut self, trail: &Trail) -> Result<bool> {
        self.waiter.catch_up();
        Ok(trail.is_open(&self.call.refresh(&self.snapshot)?.view.tree))
    }

    /// Whether none is left open. Escape is pressed only while one is, or it might close a dialog.
    pub(crate) fn close_menus(&mut self, trail: &Trail) -> Result<bool> {
        self.call = self.call.for_clean_up();
        let tree = &self.snapshot.view.tree;
        let is_shown = |&id: &NodeId| is_entry(&tree[id]) && trail.shown.contains(&tree[id].handle);
        if let Some(entry) = tree.ids().find(is_shown).map(|id| tree[id].clone())
            && self.perform_on(&entry, &Action::CloseMenu).unwrap_or(false)
            && self.poll_until(|act| Ok((!act.is_menu_open(trail)?).then_some(())))?.is_some()
        {
            return Ok(true);
        }
        let Some(window) = trail.window else {
            return Ok(trail.shown.is_empty() || !self.is_menu_open(trail)?);
        };
        let via = self.via;
        for _ in 0..=trail.openers.len() + 1 {
            let (popup, count) = (self.new_popup(trail), self.popups()?.len());
            let is_unread = trail.shown.is_empty() && popup.is_some();
            if !is_unread && !self.is_menu_open(trail)? {
                return Ok(true);
            }
            // Buttons that appeared in a dialog may be an expander's, and there Escape would cancel.
            let tree = &self.snapshot.view.tree;
            let is_menu = tree
                .ids()
                .any(|id| tree[id].role.is_menu_item() && trail.shown.contains(&tree[id].handle));
            if popup.is_none() && !is_menu && tree[tree.root_of(self.target)].role == Role::Dialog {
                return Ok(false);
            }
            let pressed =
                self.press(popup.unwrap_or(window), &[Key::Escape.into()], Duration::ZERO);
            // One that cannot be read and does not hold the keyboard is no menu.
            if pressed.is_err() && is_unread {
                return Ok(true);
            } else if pressed.is_err() {
                self.press(window, &[Key::Escape.into()], Duration::ZERO)?;
            }
            self.via = via;
            self.poll_until(|act| {
                Ok((act.popups()?.len() < count || (!is_unread && !act.is_menu_open(trail)?))
                    .then_some(()))
            })?;
        }
        Ok(!self.is_menu_open(trail)?)
    }
}
