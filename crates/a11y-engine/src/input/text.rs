//! Typing that stays in its field. An app may move the focus on any key, and the rest of the text
//! would then go into another field, or work as shortcuts.

use std::time::Duration;

use a11y_core::backend::{NativeId, with_total_progress};
use a11y_core::keys::{Chord, Key, Modifier};
use a11y_core::{Code, Element, Error, Result, Role, States, Traits};

use crate::input::operation::Operation;

/// The focus is checked after each of the first characters, where fields hand it on, and after each
/// run of this many from then on.
const CHECKED_RUN: usize = 64;
/// How long a field gets to show that it has taken a key.
const ECHO: Duration = Duration::from_millis(300);
/// A field that has shown nothing so often is not waited for any more.
const MAX_MISSED_ECHOES: usize = 3;

fn runs(text: &str) -> Vec<String> {
    let characters: Vec<_> = text.chars().collect();
    let (first, rest) = characters.split_at(characters.len().min(CHECKED_RUN));
    first.chunks(1).chain(rest.chunks(CHECKED_RUN)).map(String::from_iter).collect()
}

impl Operation<'_> {
    /// The target, if it is a field that says that it has the focus.
    fn watched_field(&self) -> Option<Element> {
        let field = self.element();
        let is_field = matches!(field.role, Role::Textbox | Role::Spinbutton | Role::Combobox);
        let is_watched = is_field && !field.has(Traits::TERMINAL) && self.has_focus(field);
        is_watched.then(|| field.clone())
    }

    /// Sends keys that insert `count` characters, and waits for the field to show that. Qt and
    /// browsers answer other calls before they have handled a key. Returns whether it did show.
    fn with_echo(
        &mut self,
        field: &Element,
        count: usize,
        send: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<bool> {
        let state = |act: &Self| {
            let text = act.call.accessibility().text(field, 0..0, &act.call.deadline);
            text.ok().map(|text| (text.length, text.selection))
        };
        let before = state(self);
        send(self)?;
        let Some(mut last) = before.clone() else { return Ok(false) };
        let goal = last.1.as_ref().filter(|_| count > 1).map(|caret| caret.start + count);
        let mut until = self.call.deadline.within(ECHO);
        while let Some(now) = state(self).filter(|_| !until.is_expired()) {
            let has_all = goal.zip(now.1.as_ref()).is_none_or(|(goal, caret)| caret.end >= goal);
            if (has_all && Some(&now) != before.as_ref()) || !self.has_focus(field) {
                return Ok(true);
            }
            if now != last {
                (last, until) = (now, self.call.deadline.within(ECHO));
            }
            until.sleep(Duration::from_millis(2));
        }
        Ok(false)
    }

    /// `progress` says what has been sent.
    fn require_focus(&mut self, field: &Element, progress: &str) -> Result<()> {
        if self.has_focus(field) {
            return Ok(());
        }
        let now = self.call.refresh(&self.snapshot)?;
        let tree = &now.view.tree;
        let same = tree.find_handle(&field.handle);
        let holder = tree.ids().rev().find(|&id| tree[id].is(States::FOCUSED));
        // A suggestion borrows the focus while the keys still go to the field, and an app may make
        // the field anew.
        let keeps_keys = |id| {
            let other: &Element = &tree[id];
            let is_rebuilt =
                same.is_none() && (other.role, &other.name) == (field.role, &field.name);
            other.role == Role::Option
                || is_rebuilt
                || same.is_some_and(|own| tree.subtree(own).contains(&id))
        };
        if holder.is_some_and(keeps_keys) {
            return Ok(());
        }
        let holder = holder.map(|id| format!(" for {}", self.call.brief(&now, id)));
        let message =
            format!("the focus left {}{} {progress}", self.brief(), holder.unwrap_or_default());
        Err(Error::new(Code::Occluded, message)
            .with_hint("read the window before you send the rest")
            .after_sending())
    }

    pub(crate) fn select_all(&mut self, window: NativeId) -> Result<()> {
        let all = [Chord { modifiers: vec![Modifier::Cmd], key: Key::Char('a') }];
        let Some(field) = self.watched_field() else {
            return self.press(window, &all, Duration::ZERO);
        };
        if field.value.as_deref() == Some("") && !field.is(States::PASSWORD) {
            return Ok(());
        }
        self.with_echo(&field, 0, |act| act.press(window, &all, Duration::ZERO))?;
        self.require_focus(&field, "as its text was selected; none of the new text was sent")
    }

    /// Types `text`, and stops if the focus leaves the target.
    pub(crate) fn type_in_field(
        &mut self,
        window: NativeId,
        text: &str,
        delay: Duration,
    ) -> Result<()> {
        let field = self.watched_field().filter(|_| self.call.engine.backends.input.can_type(text));
        let Some(field) = field else { return self.type_text(window, text, delay) };
        let (mut sent, mut missed, total) = (0, 0, text.chars().count());
        for run in runs(text) {
            if sent > 0 {
                let progress = format!("after {sent} of {total} characters were sent");
                self.require_focus(&field, &progress)?;
            }
            let (count, send) =
                (run.chars().count(), |act: &mut Self| act.type_text(window, &run, delay));
            let is_submit = run == "\n" && !field.is(States::MULTILINE);
            let has_echoed = match missed < MAX_MISSED_ECHOES && !is_submit {
                true => self.with_echo(&field, count, send),
                false => send(self).map(|()| true),
            };
            missed +=
                usize::from(!has_echoed.map_err(|error| with_total_progress(error, sent, total))?);
            sent += count;
        }
        Ok(())
    }
}
