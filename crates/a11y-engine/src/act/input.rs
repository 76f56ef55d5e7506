//! Real input: bringing the target forward, so that keys reach it and nothing else.

use std::time::Duration;

use a11y_core::backend::{Action, Click, Delivery, NativeId, NativeWindow};
use a11y_core::keys::Chord;
use a11y_core::{Code, Error, Handle, NodeId, Result, Role};

use super::{Act, Via};
use crate::Call;
use crate::look::Look;
use crate::turns::Resource;

impl Call<'_> {
    /// The window that keys with no target go to.
    pub(super) fn window_for_keys(
        &self,
        look: &Look,
        last_used: Option<&Handle>,
    ) -> Result<NodeId> {
        let tree = &look.view.tree;
        // A dialog in a page blocks nothing but that page.
        if let Some(modal) = look.view.modal().filter(|modal| look.view.scope.contains(modal)) {
            return Ok(modal);
        }
        let mut windows = look.view.scope.clone();
        windows.retain(|&id| !look.window_of(id).is_popup());
        let is_main = |&id: &NodeId| look.window_of(id).is_main();
        if windows.iter().filter(|id| is_main(id)).count() > 1 {
            let last = windows.iter().find(|&&id| Some(&tree[id].handle) == last_used);
            let lines = windows.iter().map(|&id| format!("match: {}", self.brief(look, id)));
            return last.copied().ok_or_else(|| {
                Error::new(Code::Ambiguous, "the app has several windows that keys could go to")
                    .seeing(lines)
                    .next("give window as a title or a ref")
            });
        }
        // One window and its dialogs: keys go where the app has put the focus.
        let has_focus =
            |&id: &NodeId| look.window_of(id).native.as_ref().is_some_and(|native| native.focused);
        let chosen = windows
            .iter()
            .copied()
            .find(has_focus)
            .or_else(|| windows.iter().copied().find(is_main));
        chosen
            .or(windows.first().copied())
            .ok_or_else(|| Error::new(Code::NotFound, "the app shows only a pop-up"))
    }
}

impl Act<'_> {
    pub(super) fn native_of(&self, id: NodeId) -> Result<NativeWindow> {
        if let Some(native) = &self.look.window_of(id).native {
            return Ok(native.clone());
        }
        self.call.engine.backends.windows.windows(&self.call.deadline)?;
        let window = self.call.brief(&self.look, self.look.view.tree.root_of(id));
        Err(Error::new(Code::Unsupported, format!("this needs real input, and {window} cannot be told for certain among the display's windows"))
            .next("on Wayland, run the app under XWayland; with two like windows, resize one"))
    }

    /// Takes the keyboard and pointer, and brings the target's window to the front. `raise` does so
    /// even if it has the focus, since it may be covered.
    pub(super) fn bring_forward(&mut self, raise: bool) -> Result<NativeId> {
        let (engine, deadline) = (self.call.engine, &self.call.deadline);
        if self.real_input.is_none() {
            self.real_input = Some(engine.turns.take(Resource::RealInput, deadline)?);
        }
        let native = self.native_of(self.target)?;
        if native.popup {
            let all = engine.backends.windows.windows(deadline)?;
            let owner = all.iter().find(|window| window.focused && window.pid == native.pid);
            return Ok(owner.map_or(native.id, |owner| owner.id));
        }
        // Another action may have had the focus while this one waited its turn.
        let is_focused = |window: &NativeWindow| window.id == native.id && window.focused;
        let focused = engine.backends.windows.windows(deadline)?.iter().any(is_focused);
        if (raise || !focused)
            && engine.backends.windows.activate(native.id, deadline)? == Delivery::Refused
        {
            let window = self.call.brief(&self.look, self.look.view.tree.root_of(self.target));
            return Err(Error::new(
                Code::Occluded,
                format!("the window manager did not give {window} the focus"),
            ));
        }
        if !focused || !native.focused {
            self.start_afresh()?;
        }
        Ok(native.id)
    }

    /// Gives the target the keyboard focus, and returns the window that keys must go to.
    pub(super) fn focus(&mut self) -> Result<NativeId> {
        let window = self.bring_forward(false)?;
        let tree = &self.look.view.tree;
        if tree.parent(self.target).is_none() || tree.focused(tree.subtree(self.target)).is_some() {
            return Ok(window);
        }
        if !self.perform_on(&self.element().clone(), &Action::Focus)? {
            // A click on anything else would do more than focus it.
            if !matches!(self.element().role, Role::Textbox | Role::Spinbutton) {
                return Err(Error::new(
                    Code::Unsupported,
                    format!("{} cannot be given the focus", self.brief()),
                )
                .next("click it, or reach it with Tab, then send the keys with no target"));
            }
            self.pointer(&Click::default(), Some("the app has no other way to focus it"))?;
        }
        let has_focus = |act: &mut Self| {
            let tree = act.call.glance(act.element(), false)?.tree;
            Ok(tree.focused(tree.ids()))
        };
        if self.soon(has_focus)?.is_none() {
            let message = format!("{} did not take the focus, so no key was sent", self.brief());
            return Err(
                Error::new(Code::Occluded, message).next("see whether a menu or pop-up is open")
            );
        }
        self.start_afresh()?;
        Ok(window)
    }

    pub(super) fn press(
        &mut self,
        window: NativeId,
        chords: &[Chord],
        hold: Duration,
    ) -> Result<()> {
        self.call.engine.backends.input.press(window, chords, hold, &self.call.deadline)?;
        self.via = Via::Keys;
        Ok(())
    }

    pub(super) fn type_text(
        &mut self,
        window: NativeId,
        text: &str,
        delay: Duration,
    ) -> Result<()> {
        self.call.engine.backends.input.type_text(window, text, delay, &self.call.deadline)?;
        self.via = Via::Keys;
        Ok(())
    }
}
