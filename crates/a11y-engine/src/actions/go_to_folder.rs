//! Giving a path to a file dialog that takes one only in a sheet of its own.

use std::path::Path;
use std::time::Duration;

use a11y_core::backend::NativeId;
use a11y_core::keys::{Chord, Key, Modifier};
use a11y_core::text::quote_short;
use a11y_core::{Code, Error, Handle, Result, States, Traits};

use crate::actions::file_dialog::TO_ENABLE;
use crate::input::operation::Operation;

impl Operation<'_> {
    pub(crate) fn go_to_folder(&mut self, window: NativeId, path: &Path) -> Result<()> {
        let (tree, dialog) = (&self.snapshot.view.tree, self.element().handle.clone());
        let name_field = tree.subtree(self.target).find(|&id| tree[id].has(Traits::FILE_NAME));
        let name_field = name_field.map(|id| tree[id].handle.clone());
        let place = path.parent().filter(|_| name_field.is_some()).unwrap_or(path);
        // The sheet would offer something like it instead.
        if !place.exists() {
            let message = format!("there is no {}", quote_short(&place.to_string_lossy()));
            return Err(Error::new(Code::NotFound, message).with_hint("correct the path"));
        }
        let chord = Chord { modifiers: vec![Modifier::Cmd, Modifier::Shift], key: Key::Char('g') };
        self.press(window, &[chord], Duration::ZERO)?;
        self.enter_in_sheet(&dialog, &place.to_string_lossy())?;
        match name_field {
            Some(field) => {
                self.retarget(&field)?;
                self.fill_in(&path.file_name().unwrap_or_default().to_string_lossy())?;
            }
            // It has yet to select the file.
            None => self.call.deadline.sleep(TO_ENABLE / 2),
        }
        // Some take the file at once.
        if self.native_now(window)?.is_some() {
            self.press(window, &[Key::Enter.into()], Duration::ZERO)?;
        }
        Ok(())
    }

    fn enter_in_sheet(&mut self, dialog: &Handle, place: &str) -> Result<()> {
        let field = self.poll_until(|act| {
            act.follow()?;
            let (tree, sheet) = (&act.snapshot.view.tree, act.snapshot.sheet_on(act.target));
            Ok(sheet
                .and_then(|sheet| tree.subtree(sheet).find(|&id| tree[id].is(States::EDITABLE))))
        })?;
        self.target = field.ok_or_else(|| {
            Error::new(Code::Unsupported, format!("{} did not ask for a folder", self.brief()))
                .with_hint("read it, and click the file")
        })?;
        let sheet = self.fill_in(place)?;
        // Enter takes the first suggestion, which must be for the whole path by then.
        self.call.deadline.sleep(TO_ENABLE / 2);
        self.press(sheet, &[Key::Enter.into()], Duration::ZERO)?;
        if self.poll_until(|act| Ok(act.native_now(sheet)?.is_none().then_some(())))?.is_none() {
            self.press(sheet, &[Key::Escape.into()], Duration::ZERO)?;
            let message = format!("the dialog did not go to {}", quote_short(place));
            return Err(Error::new(Code::Mismatch, message).with_hint("read the dialog"));
        }
        let snapshot = self.call.refresh(&self.snapshot)?;
        if let Some(id) = snapshot.view.tree.find_handle(dialog) {
            (self.snapshot, self.target) = (snapshot, id);
        }
        Ok(())
    }
}
