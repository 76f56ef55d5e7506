//! Writes a cell through the editor that F2 opens, so that the app's own checks see the value.

use std::time::Duration;

use a11y_core::backend::{Button, Click, NativeId};
use a11y_core::keys::Key;
use a11y_core::{Code, Error, Fields, Handle, NodeId, Result, Role, States};

use crate::actions::cells::cell_at;
use crate::input::operation::Operation;

/// What the app has answered with.
enum Response {
    Menu,
    Control(Handle),
}

impl Operation<'_> {
    /// The target is the table, and is so again afterwards.
    pub(crate) fn write_in_editor(
        &mut self,
        window: NativeId,
        (row, column): (usize, usize),
        text: &str,
    ) -> Result<()> {
        let (before, table) = (self.snapshot.clone(), self.target);
        let written =
            self.open_editor(window, row, column).and_then(|()| self.submit(window, text));
        (self.snapshot, self.target) = (before, table);
        written
    }

    /// Types into the editor, which is the target, and closes it.
    fn submit(&mut self, window: NativeId, text: &str) -> Result<()> {
        let (editor, popups) = (self.element().clone(), self.popups()?.len());
        self.replace_by_keys(window, text)?;
        // The first Enter may only close a list of completions.
        for _ in 0..2 {
            let has_list = self.popups()?.len() > popups;
            self.press(window, &[Key::Enter.into()], Duration::ZERO)?;
            self.poll_until(|act| {
                let is_done =
                    if has_list { act.popups()?.len() <= popups } else { !act.has_focus(&editor) };
                Ok(is_done.then_some(()))
            })?;
            if !self.has_focus(&editor) {
                return Ok(());
            }
        }
        // Left open, it would commit the text whenever the focus next moved.
        self.press(window, &[Key::Escape.into()], Duration::ZERO)?;
        Err(Error::new(Code::Mismatch, "its editor did not take the value, and was cancelled"))
    }

    /// Makes the cell's editor the target.
    fn open_editor(&mut self, window: NativeId, row: usize, column: usize) -> Result<()> {
        let table = self.element().handle.clone();
        self.follow()?;
        self.show_row(row)?;
        self.target = cell_at(&self.snapshot.view.tree, self.target, row, column)
            .ok_or_else(|| self.stale_error())?;
        // A widget that the tree does not show may cover the cell, and the left button would operate it.
        let (popups, is_current) = (self.popups()?, self.element().is(States::FOCUSED));
        if !is_current || !self.has_keys(&table) {
            self.pointer(&Click { button: Button::Right, ..Click::default() }, None)?;
        }
        for _ in 0..2 {
            self.press(window, &[Key::Function(2).into()], Duration::ZERO)?;
            match self.poll_until(|act| act.response(&popups))? {
                Some(Response::Menu) => {
                    self.press(window, &[Key::Escape.into()], Duration::ZERO)?;
                    self.poll_until(|act| Ok((act.popups()?.len() <= popups.len()).then_some(())))?;
                }
                Some(Response::Control(editor)) => {
                    self.follow_to(&editor)?;
                    if matches!(self.element().role, Role::Textbox | Role::Spinbutton) {
                        return Ok(());
                    }
                    let message = format!("it holds {}, and no text to write", self.brief());
                    return Err(
                        Error::new(Code::Unsupported, message).with_hint("set that control")
                    );
                }
                None => break,
            }
        }
        Err(Error::new(Code::ReadOnly, "the app opened no editor for it")
            .with_hint("if a double click opens one, set the field that shows"))
    }

    fn has_keys(&self, table: &Handle) -> bool {
        let tree = &self.snapshot.view.tree;
        tree.find_handle(table).is_some_and(|table| tree[table].is(States::FOCUSED))
    }

    fn follow_to(&mut self, handle: &Handle) -> Result<()> {
        let snapshot = self.read_when_free()?;
        self.target = snapshot.view.tree.find_handle(handle).ok_or_else(|| self.stale_error())?;
        self.snapshot = snapshot;
        Ok(())
    }

    fn response(&mut self, popups: &[NativeId]) -> Result<Option<Response>> {
        if self.popups()?.iter().any(|popup| !popups.contains(popup)) {
            return Ok(Some(Response::Menu));
        }
        // F2 may be the app's own shortcut, so only a control that lies over the cell counts.
        // The view may have scrolled to show all of that.
        self.snapshot.view.tree[self.target].known -= Fields::BOUNDS;
        let cell = self.loaded(Fields::BOUNDS)?.bounds;
        let mut now = self.read_when_free()?.view.tree;
        let window = now.find_handle(&self.snapshot.window_of(self.target).element.handle);
        let is_control = |&id: &NodeId| {
            (now[id].role.has_value() || now[id].role.is_toggle()) && now[id].is(States::FOCUSED)
        };
        let Some(id) = window.and_then(|window| now.descendants(window).find(is_control)) else {
            return Ok(None);
        };
        now.load([id], Fields::BOUNDS, &self.call)?;
        let covers =
            now[id].bounds.zip(cell).is_some_and(|(own, cell)| own.intersection(cell).is_some());
        Ok(covers.then(|| Response::Control(now[id].handle.clone())))
    }
}
