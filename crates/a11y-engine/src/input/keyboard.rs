//! Keys: posting them, or bringing the target forward so that real ones reach it and nothing else.

use std::time::Duration;

use a11y_core::backend::{Action, Click, Delivery, Keyboard, NativeId, NativeWindow};
use a11y_core::keys::{Chord, Key};
use a11y_core::{Code, Deadline, Error, NodeId, Result, Role, States, Traits, Unread};

use crate::Call;
use crate::input::operation::{Operation, Via};
use crate::snapshot::read::Snapshot;

const MAX_FOCUS_RETRIES: usize = 2;

impl Call<'_> {
    /// The window that an action with no target is for.
    pub(crate) fn main_window(&self, snapshot: &Snapshot) -> Result<NodeId> {
        self.meant_window(snapshot).map(|window| snapshot.sheet_on(window).unwrap_or(window))
    }

    fn meant_window(&self, snapshot: &Snapshot) -> Result<NodeId> {
        let tree = &snapshot.view.tree;
        // A dialog in a page blocks nothing but that page.
        if let Some(modal) =
            snapshot.view.modal().filter(|modal| snapshot.view.scope.contains(modal))
        {
            return Ok(modal);
        }
        let mut windows = snapshot.view.scope.clone();
        windows.retain(|&id| !snapshot.window_of(id).is_popup());
        let is_main = |&id: &NodeId| snapshot.window_of(id).is_main();
        if windows.iter().filter(|id| is_main(id)).count() > 1 {
            let last =
                windows.iter().find(|&&id| Some(&tree[id].handle) == self.last_window.as_ref());
            let lines = windows.iter().map(|&id| format!("match: {}", self.brief(snapshot, id)));
            return last.copied().ok_or_else(|| {
                Error::new(Code::Ambiguous, "the app has several windows that could be meant")
                    .with_details(lines)
                    .with_hint("give window as a title or a ref")
            });
        }
        // One window and its dialogs: keys go where the app has put the focus.
        let has_focus = |&id: &NodeId| {
            snapshot.window_of(id).native.as_ref().is_some_and(|native| native.focused)
        };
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

impl Operation<'_> {
    pub(crate) fn take_input(&mut self) -> Result<()> {
        if self.real_input.is_some() {
            return Ok(());
        }
        if self.call.settings().background_only {
            let message = format!(
                "{} needs the real keyboard, pointer or focus, and a11y is background-only",
                self.brief()
            );
            return Err(
                Error::new(Code::Denied, message).with_hint("try set, or click with no button")
            );
        }
        self.unless_dry("use real input on")?;
        self.real_input = Some(self.call.take_real_input(self.patience())?);
        // They may have changed anything meanwhile.
        let has_waited = self.call.await_real_input(self.patience())?;
        if self
            .call
            .as_own_input_if(|| self.call.engine.backends.input.prepare(&self.call.deadline))?
            || has_waited
        {
            self.call.require_unlocked()?;
            self.start_afresh()?;
            self.call.check_as_shown(self.reference, &self.snapshot)?;
        }
        Ok(())
    }

    /// Takes the keyboard and pointer, and brings the target's window to the front. `raise` does so
    /// even if it has the focus, since it may be covered.
    pub(crate) fn bring_forward(&mut self, raise: bool) -> Result<NativeId> {
        let (engine, deadline) = (self.call.engine, &self.call.deadline.clone());
        self.take_input()?;
        self.poster = None;
        // An app lists a new window a moment before the system does.
        if self.snapshot.window_of(self.target).native.is_none() && self.call.natives().is_ok() {
            self.poll_until(|act| {
                act.start_afresh().map(|()| act.snapshot.window_of(act.target).native.clone())
            })?;
        }
        let native = self.call.native_of(&self.snapshot, self.target)?;
        // A panel is always in front, and takes no focus.
        if native.shell.is_some() {
            return Ok(native.id);
        }
        if native.popup {
            let all = self.call.natives()?;
            let owner = all.iter().find(|window| window.focused && window.pid == native.pid);
            return Ok(owner.map_or(native.id, |owner| owner.id));
        }
        // Another action may have had the focus while this one waited its turn.
        let is_focused = |window: &NativeWindow| window.id == native.id && window.focused;
        let focused = self.call.natives()?.iter().any(is_focused);
        if (raise || !focused)
            && self.call.as_own_input(|| engine.backends.windows.activate(native.id, deadline))?
                == Delivery::Refused
        {
            let window =
                self.call.brief(&self.snapshot, self.snapshot.view.tree.root_of(self.target));
            return Err(Error::new(
                Code::Occluded,
                format!("the window manager did not give {window} the focus"),
            ));
        }
        self.has_moved_focus |= !focused;
        if !focused || !native.focused {
            self.start_afresh()?;
        }
        Ok(native.id)
    }

    /// Gives the target the keyboard focus, and returns the window that keys must go to.
    pub(crate) fn focus(&mut self) -> Result<NativeId> {
        let window = self.bring_forward(false)?;
        self.focus_in(window)
    }

    /// Like [`Self::focus`], but if `chords` can be posted to it, its window stays where it is.
    pub(crate) fn focus_for(&mut self, chords: &[Chord]) -> Result<NativeId> {
        let (Some(poster), Some(native)) = (
            self.call.engine.backends.input.poster(),
            &self.snapshot.window_of(self.target).native,
        ) else {
            return self.focus();
        };
        let (tree, window) = (&self.snapshot.view.tree, native.id);
        let focused = tree.focused(tree.subtree(self.target)).unwrap_or(self.target);
        let obstacle = match () {
            () if native.focused => Some("its window is in front"),
            () if !self.snapshot.window_of(self.target).has_tree() => {
                Some("posted keys could not be seen to arrive")
            }
            () if tree[focused].has(Traits::WEB) => Some("a page may ignore posted keys"),
            () => poster.obstacle(window, chords, &self.call.deadline)?,
        };
        if let Some(why) = obstacle {
            self.notes.push(format!("used real keys, as {why}"));
            return self.focus();
        }
        self.poster = Some(poster);
        self.focus_in(window)
    }

    fn focus_in(&mut self, window: NativeId) -> Result<NativeId> {
        let tree = &self.snapshot.view.tree;
        if tree.parent(self.target).is_none() || tree.focused(tree.subtree(self.target)).is_some() {
            return Ok(window);
        }
        let is_edited =
            |id: NodeId| tree[id].has(Traits::TEXT_SHAPE) && tree[id].is(States::FOCUSED);
        if let Some(other) =
            tree.ids().find(|&id| self.element().has(Traits::TEXT_SHAPE) && is_edited(id))
        {
            let message = format!(
                "the keys would go to {}, which is being edited",
                self.call.brief(&self.snapshot, other)
            );
            return Err(Error::new(Code::Occluded, message).with_hint("press Escape first"));
        }
        // Of a combo box that can be typed into, only the field may take the focus.
        let field = match self.element().role {
            Role::Combobox => {
                let mut parts = tree.descendants(self.target).map(|id| &tree[id]);
                parts.find(|part| part.role == Role::Textbox).cloned()
            }
            _ => None,
        };
        let mut has_focus_action = self.perform_on(&self.element().clone(), &Action::Focus)?;
        if let Some(field) = field.filter(|_| !has_focus_action) {
            has_focus_action = self.perform_on(&field, &Action::Focus)?;
        }
        if !has_focus_action {
            // A click on anything else would do more than focus it.
            if !matches!(self.element().role, Role::Textbox | Role::Spinbutton) {
                return Err(Error::new(
                    Code::Unsupported,
                    format!("{} cannot be given the focus", self.brief()),
                )
                .with_hint("click it, or reach it with Tab, then send the keys with no target"));
            }
            self.pointer(&Click::default(), Some("the app has no other way to focus it"))?;
        }
        // Only the paragraph with the caret is focused, and that may be out of view.
        if self.element().unread == Some(Unread::OutOfView) && self.element().role == Role::Document
        {
            self.start_afresh()?;
            let tree = &self.snapshot.view.tree;
            if tree.focused(tree.subtree(tree.root_of(self.target))).is_none() {
                return Ok(window);
            }
        }
        let has_focus = |act: &mut Self| {
            let tree = act.call.read_subtree(act.element(), false)?.tree;
            let is_selected_shape = tree[0].has(Traits::TEXT_SHAPE) && tree[0].is(States::SELECTED);
            Ok(tree.focused(tree.ids()).or(is_selected_shape.then_some(0)))
        };
        let mut is_focused = self.poll_until(has_focus)?.is_some();
        // An app that has just started may put the focus where it wants it after our request.
        for _ in 0..if has_focus_action { MAX_FOCUS_RETRIES } else { 0 } {
            if is_focused {
                break;
            }
            self.start_afresh()?;
            is_focused = self.perform_on(&self.element().clone(), &Action::Focus)?
                && self.poll_until(has_focus)?.is_some();
        }
        if !is_focused {
            let message = format!("{} did not take the focus, so no key was sent", self.brief());
            return Err(Error::new(Code::Occluded, message)
                .with_hint("see whether a menu or pop-up is open"));
        }
        self.start_afresh()?;
        Ok(window)
    }

    pub(crate) fn press(
        &mut self,
        window: NativeId,
        chords: &[Chord],
        hold: Duration,
    ) -> Result<()> {
        self.send_keys(|keyboard, deadline| keyboard.press(window, chords, hold, deadline))
    }

    fn send_keys(
        &mut self,
        send: impl FnOnce(&dyn Keyboard, &Deadline) -> Result<()>,
    ) -> Result<()> {
        self.unless_dry("post keys to")?;
        self.before_sending();
        let (keyboard, via): (&dyn Keyboard, _) = match &self.poster {
            Some(poster) => (&**poster, Via::Posted),
            None => (&*self.call.engine.backends.input, Via::Keys),
        };
        let send = || send(keyboard, &self.call.deadline);
        if via == Via::Keys { self.call.as_own_input(send) } else { send() }?;
        self.via = via;
        Ok(())
    }

    /// Types over all that the focused field holds.
    pub(crate) fn replace_by_keys(&mut self, window: NativeId, text: &str) -> Result<()> {
        self.select_all(window)?;
        if text.is_empty() {
            return self.press(window, &[Key::Backspace.into()], Duration::ZERO);
        }
        self.type_in_field(window, text, Duration::ZERO)?;
        // A field may add a completion, which it selects.
        let now = self.call.accessibility().text(self.element(), 0..0, &self.call.deadline);
        let selection = now.ok().and_then(|now| now.selection).filter(|range| !range.is_empty());
        if selection.is_some_and(|range| range.start == text.chars().count()) {
            self.press(window, &[Key::Delete.into()], Duration::ZERO)?;
        }
        Ok(())
    }

    pub(crate) fn type_text(
        &mut self,
        window: NativeId,
        text: &str,
        delay: Duration,
    ) -> Result<()> {
        let input = &self.call.engine.backends.input;
        let (tree, has_tree) =
            (&self.snapshot.view.tree, self.snapshot.window_of(self.target).has_tree());
        let holder = tree.focused(tree.subtree(self.target)).unwrap_or(self.target);
        // What may be a password stays off the clipboard, so the keyboard refuses it whole.
        let may_paste = has_tree
            && holder == self.target
            && self.password_field.is_none()
            && self.call.secret.is_none()
            && !tree[holder].is(States::PASSWORD)
            && tree[holder].has(Traits::TEXT);
        if input.can_type(text) || !may_paste {
            return self
                .send_keys(|keyboard, deadline| keyboard.type_text(window, text, delay, deadline));
        }
        let note = "pasted what keys could not give".to_owned();
        self.notes.retain(|earlier| *earlier != note);
        self.notes.push(note);
        for line in text.split_inclusive(['\t', '\n']) {
            let (words, end) = line.split_at(line.trim_end_matches(['\t', '\n']).len());
            if !words.is_empty() && !self.paste(window, words)? {
                return Err(Error::new(
                    Code::Mismatch,
                    format!("{} did not take a paste of what keys could not give", self.brief()),
                )
                .with_hint("use set"));
            }
            if !end.is_empty() {
                self.type_text(window, end, delay)?;
            }
        }
        Ok(())
    }
}
