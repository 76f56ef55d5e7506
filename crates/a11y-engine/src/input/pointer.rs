//! The real pointer: aiming it, clicks and `hover`.

use std::time::Duration;

use a11y_core::backend::{Click, Gesture, NativeId, PointerTarget};
use a11y_core::text::quote_short;
use a11y_core::{Fields, OnScreen, Point, Result, Role, States, Tree};

use crate::input::operation::{ActionOptions, Operation, Outcome, Verdict, Via};
use crate::policy::rules::PolicyScope;
use crate::query::aim::Purpose;
use crate::query::geometry::{is_in_menu, surface};
use crate::verify::postcondition::Postcondition;
use crate::{Call, TargetSpec};

impl<'a> Call<'a> {
    pub fn hover(&self, place: &TargetSpec, options: &'a ActionOptions) -> Result<Outcome> {
        place.require_aim()?;
        // A tooltip may say why something is disabled.
        let mut act = self.begin_pointing(
            place,
            options,
            (PolicyScope::Looking, Duration::ZERO),
            |call, snapshot| call.locate(snapshot, place.required_target()?),
        )?;
        let delivered = act.hover();
        act.finish(delivered)
    }
}

impl Operation<'_> {
    /// Brings the target into view and to the front, and finds its point.
    pub(crate) fn take_aim(&mut self, purpose: Purpose) -> Result<PointerTarget> {
        self.check_press(self.pin.as_ref().map(|pin| pin.at))?;
        if let Some(pin) = self.pin.clone() {
            self.take_input()?;
            self.wait_out_double_click(pin.at, purpose);
            self.check_pin(&pin, false)?;
            if !pin.window.popup {
                self.bring_forward(true)?;
                self.check_pin(&pin, true)?;
            }
            return Ok(pin.aim());
        }
        self.wait_out_sorting()?;
        self.reveal()?;
        self.reveal_sliver()?;
        let tree = &self.snapshot.view.tree;
        // Raising a window would close its menu.
        self.bring_forward(
            tree.parent(surface(tree, self.target)).is_none() && !is_in_menu(tree, self.target),
        )?;
        self.measure_record()?;
        let aim = self.call.aim(&mut self.snapshot, self.target, purpose)?;
        if !self.wait_out_double_click(aim.at, purpose) {
            return Ok(aim);
        }
        self.start_afresh()?;
        self.measure_record()?;
        self.call.aim(&mut self.snapshot, self.target, purpose)
    }

    /// An item that reaches into its view by a pixel does not say that it is out of it.
    fn reveal_sliver(&mut self) -> Result<()> {
        let tree = &self.snapshot.view.tree;
        if !tree.ancestors(self.target).any(|outer| tree[outer].role.is_item()) {
            return Ok(());
        }
        let is_sliver = |act: &mut Self| {
            let placed = act
                .call
                .natives()
                .and_then(|natives| act.call.place(&mut act.snapshot, act.target, &natives));
            placed.is_ok_and(|placed| placed.is_sliver())
        };
        self.measure_record()?;
        if !is_sliver(self) {
            return Ok(());
        }
        self.snapshot.view.tree[self.target].states |= States::OFFSCREEN;
        self.reveal()?;
        self.poll_until(|act| {
            act.start_afresh()?;
            Ok((!is_sliver(act)).then_some(()))
        })?;
        Ok(())
    }

    /// Returns whether it had to wait.
    fn wait_out_double_click(&self, at: Point<OnScreen>, purpose: Purpose) -> bool {
        let left = self.call.time_to_single_click(at).filter(|_| purpose == Purpose::Press);
        left.map(|left| self.call.deadline.sleep(left)).is_some()
    }

    pub(crate) fn make(&mut self, aim: PointerTarget, gesture: &Gesture) -> Result<()> {
        self.check_press(Some(aim.at))?;
        self.watch_pixels();
        self.mark(aim.at);
        let presses =
            matches!(gesture, Gesture::Click(_) | Gesture::Drag { .. }) && self.pin.is_none();
        let sent = if presses { self.check_record(Via::Pointer)? } else { None };
        self.call.as_own_input(|| {
            self.call.engine.backends.input.point(aim, gesture, &self.call.deadline)
        })?;
        self.via = Via::Pointer;
        self.note_sent(sent.filter(|_| matches!(gesture, Gesture::Click(_))));
        match gesture {
            Gesture::Click(_) => self.call.note_click(aim.at),
            Gesture::Drag { to, .. } => self.mark(to.at),
            _ => {}
        }
        Ok(())
    }

    pub(crate) fn gesture_goal(&self, did: String) -> Postcondition {
        if self.snapshot.window_of(self.target).has_tree() {
            Postcondition::effect(did)
        } else {
            Postcondition::blind(did)
        }
    }

    /// Clicks the target with the real pointer. `why` is for a caller who did not ask for that.
    pub(crate) fn pointer(&mut self, click: &Click, why: Option<&str>) -> Result<()> {
        let aim = self.take_aim(Purpose::Press)?;
        self.make(aim, &Gesture::Click(click.clone()))?;
        self.notes.extend(why.map(|why| format!("used the pointer, as {why}")));
        Ok(())
    }

    /// Those of the app. A panel's are also its plug-ins', which are other processes.
    pub(crate) fn popups(&self) -> Result<Vec<NativeId>> {
        let (all, pid) = (self.call.natives()?, Some(self.snapshot.scope.app.pid));
        let is_panel = all.iter().any(|native| native.pid == pid && native.shell.is_some());
        Ok(all
            .into_iter()
            .filter(|native| native.popup && (is_panel || native.pid == pid))
            .map(|native| native.id)
            .collect())
    }

    fn hover(&mut self) -> Result<Postcondition> {
        let aim = self.take_aim(Purpose::Hover)?;
        let (did, before) = (format!("hovered over {}", self.brief()), self.popups()?);
        self.make(aim, &Gesture::Hover)?;
        let new_popup = self.poll_until(|act| {
            Ok(act.popups()?.into_iter().find(|popup| !before.contains(popup)))
        })?;
        let now = self.call.refresh(&self.snapshot)?;
        let tree = &now.view.tree;
        if let Some(tooltip) = tree.ids().find(|&id| {
            tree[id].role == Role::Tooltip
                && self.snapshot.view.tree.find_handle(&tree[id].handle).is_none()
        }) {
            let text = Some(tree.text_of(tooltip)).filter(|text| !text.is_empty());
            let line =
                format!("+ tooltip {}", quote_short(text.as_ref().unwrap_or(&tree[tooltip].name)));
            let holds_it = |_: &_, tree: &Tree, id| {
                tree.parent(id).is_none()
                    && tree.children(id).all(|part| tree[part].role == Role::Tooltip)
            };
            return Ok(Postcondition::seen(Verdict::Changed, did, vec![line]).apart_from(holds_it));
        }
        if new_popup.is_none() || tree.ids().len() > self.snapshot.view.tree.ids().len() {
            return Ok(self.gesture_goal(did));
        }
        self.snapshot.view.tree.load([self.target], Fields::DESCRIPTION, &self.call)?;
        let description = Some(&self.element().description).filter(|text| !text.is_empty());
        let hint =
            description.map(|text| format!("; the target's description is {}", quote_short(text)));
        let line = format!("+ a pop-up that the app does not describe{}", hint.unwrap_or_default());
        Ok(Postcondition::seen(Verdict::Changed, did, vec![line]))
    }
}
