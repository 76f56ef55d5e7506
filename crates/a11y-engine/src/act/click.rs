//! `click`.

use std::time::Duration;

use a11y_core::backend::{Action, Click, Shell};
use a11y_core::{Error, NodeId, Result, Role, States, Traits, Tree};

use super::consent::Stakes;
use super::goal::Goal;
use super::{Act, ActOptions, Outcome, Via};
use crate::look::Look;
use crate::{Call, Place};

const NO_ACTION: &str = "it has no action of its own";

impl<'a> Call<'a> {
    /// With a `pointer` click, the pointer is used whatever else the element offers.
    pub fn click(
        &self,
        place: &Place,
        pointer: Option<&Click>,
        options: &'a ActOptions,
    ) -> Result<Outcome> {
        pointer.map(Click::check).transpose()?;
        place.require_aim()?;
        let mut act =
            self.begin_pointing(place, options, (Stakes::Acting, Duration::ZERO), |call, look| {
                call.usable(look, place)
            })?;
        let delivered = act.click(pointer);
        act.finish(delivered)
    }
}

fn whole_window(window: &str) -> Error {
    Error::invalid(format!("{window} is a whole window"))
        .next("point at an element in it, text from ocr, or a point of a screenshot")
}

/// Anything may be in the middle of a window that cannot be read.
pub(super) fn check_not_blind(call: &Call, look: &Look, id: NodeId) -> Result<()> {
    let tree = &look.view.tree;
    if tree.parent(id).is_none() && tree[id].unread.is_some() {
        return Err(whole_window(&call.brief(look, id)));
    }
    Ok(())
}

pub(super) fn is_selected(tree: &Tree, id: NodeId) -> bool {
    // A tab may be a toggle button underneath.
    tree[id].is(States::SELECTED) || (tree[id].role == Role::Tab && tree[id].is(States::CHECKED))
}

impl Act<'_> {
    fn click(&mut self, pointer: Option<&Click>) -> Result<Goal> {
        let did = format!("clicked {}", self.brief());
        if self.pin.is_some() {
            self.pointer(pointer.unwrap_or(&Click::default()), None)?;
            return Ok(self.gesture_goal(did));
        }
        let (tree, element) = (&self.look.view.tree, self.element());
        let role = element.role;
        let in_combobox =
            tree.lineage(self.target).skip(1).any(|id| tree[id].role == Role::Combobox);
        let selects = role == Role::Tab || (role.is_item() && element.is(States::SELECTABLE));
        if tree.parent(self.target).is_none() && pointer.is_none() {
            return Err(whole_window(&self.brief()));
        }
        check_not_blind(&self.call, &self.look, self.target)?;
        if let Some(click) = pointer {
            self.pointer(click, None)?;
        } else if element.has(Traits::SHEET) && role != Role::Table {
            self.activate()?;
        } else if selects && in_combobox {
            if !self.own_action(&Action::Choose)? {
                self.pointer(&Click::default(), Some(NO_ACTION))?;
            }
        } else if selects {
            self.select()?;
            return Ok(Goal::hoped(did, is_selected));
        } else {
            self.activate()?;
            if matches!(role, Role::Textbox | Role::Spinbutton) {
                return Ok(Goal::hoped(did, |tree, id| tree[id].is(States::FOCUSED)));
            }
        }
        Ok(Goal::effect(did))
    }

    pub(super) fn activate(&mut self) -> Result<()> {
        let shell =
            self.look.window_of(self.target).native.as_ref().and_then(|native| native.shell);
        if matches!(shell, Some(Shell::Panel | Shell::Dock)) && self.element().role == Role::Button
        {
            return self.pointer(&Click::default(), Some("a panel's buttons heed nothing else"));
        }
        if !self.own_action(&Action::Activate)? {
            self.pointer(&Click::default(), Some(NO_ACTION))?;
        }
        Ok(())
    }

    /// Waits for what the target's own action was to open. A compositor may show a pop-up only after
    /// real input, so there the pointer is tried next.
    pub(super) fn opening<T>(
        &mut self,
        again: &Click,
        mut opened: impl FnMut(&mut Self) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let found = self.soon(&mut opened)?;
        let may_be_dismissed = !self.call.engine.backends.windows.vouches_for_popups()
            && self.look.scope.app.shell.is_none();
        if found.is_some()
            || !may_be_dismissed
            || self.via == Via::Pointer
            || self.pointer(again, None).is_err()
        {
            return Ok(found);
        }
        self.soon(opened)
    }

    /// Reveals an item, and makes it the selected one.
    pub(super) fn select(&mut self) -> Result<()> {
        self.reveal()?;
        let tree = &self.look.view.tree;
        let is_alone =
            |parent| tree.children(parent).all(|id| is_selected(tree, id) == (id == self.target));
        let as_wanted = tree.parent(self.target).is_some_and(is_alone);
        if !as_wanted && !self.own_action(&Action::Select)? {
            self.pointer(&Click::default(), Some("the app has no sure way to select it"))?;
        }
        Ok(())
    }
}
