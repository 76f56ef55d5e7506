//! `set` on a field. It is focused, changed and left as by a person, since many apps take a value
//! only when the focus leaves, or only if it was typed.

use std::time::Duration;

use a11y_core::backend::{Action, NativeId};
use a11y_core::keys::{Chord, Key, Modifier};
use a11y_core::text::quote_short;
use a11y_core::{Code, Element, Error, Fields, NodeId, Result, Role, States, Traits, Tree};

use crate::actions::typing::check_typable;
use crate::input::operation::Operation;
use crate::verify::postcondition::Postcondition;
use crate::verify::same_value::{DateMatch, compare_dates, same_number};

/// How a field is reached.
pub(crate) enum Access {
    /// It has the focus, in this window.
    Focused(NativeId),
    /// Only through its setter, for this reason.
    Setter(String),
}

pub(crate) fn holds_text(element: &Element, wanted: &str) -> bool {
    let Some(value) = element.value.as_deref() else { return false };
    match element.length {
        Some(length) => wanted.starts_with(value) && wanted.chars().count() == length,
        None if value == wanted || compare_dates(value, wanted) != DateMatch::Other => true,
        None if element.role == Role::Spinbutton => same_number(value, wanted),
        // A field for amounts may add zeros to a number, but no field may drop any.
        None => value.starts_with(wanted) && same_number(value, wanted),
    }
}

/// Whether leaving the field would do more than commit it. An editor in a list or a pop-up closes,
/// and a search or address bar drops its suggestions; their text counts once Enter is pressed.
fn must_keep_focus(tree: &Tree, id: NodeId) -> bool {
    let is_web = tree[id].has(Traits::WEB);
    let is_transient = |outer: &Element| match outer.role {
        Role::Search | Role::Menu => true,
        Role::Toolbar => tree[id].role == Role::Textbox,
        Role::Table | Role::Tree | Role::List | Role::Listbox => {
            !is_web && tree.parent(id).is_some_and(|parent| tree[parent].handle == outer.handle)
        }
        _ => outer.traits.intersects(Traits::SURFACE | Traits::FILE_DIALOG | Traits::ITEM_EDITOR),
    };
    tree.ancestors(id).any(|outer| is_transient(&tree[outer]))
}

/// Elements near the field that do nothing with the focus, best first. Not every system gives
/// the focus to a button.
fn resting_places(tree: &Tree, field: NodeId) -> Vec<Element> {
    let is_page = |&id: &NodeId| tree[id].is_page();
    let is_dialog = |&id: &NodeId| tree[id].role == Role::Dialog;
    let around = tree.ancestors(field).find(|id| is_page(id) || is_dialog(id));
    let is_idle = |&id: &NodeId| {
        let element = &tree[id];
        element.is(States::FOCUSABLE)
            && !element.is(States::DISABLED | States::OFFSCREEN | States::HIDDEN)
            && !tree.ancestors(id).any(|outer| outer == field || tree[outer].role.is_item())
    };
    let inside = tree.descendants(around.unwrap_or(tree.root_of(field)));
    let nearest = |roles: &[Role]| {
        let alike = inside.clone().filter(|&id| roles.contains(&tree[id].role)).filter(is_idle);
        alike.min_by_key(|id| id.abs_diff(field))
    };
    let places = [
        nearest(&[Role::Button, Role::Checkbox]),
        nearest(&[Role::Textbox]),
        around.filter(is_page),
    ];
    places.into_iter().flatten().map(|id| tree[id].clone()).collect()
}

impl Operation<'_> {
    pub(crate) fn set_text(&mut self, text: &str) -> Result<Postcondition> {
        let element = self.element();
        self.check_lines(text)?;
        if element.length.is_some() || element.value.as_deref() != Some(text) {
            let access = self.enter_field()?;
            self.write_text(&access, text)?;
            self.commit(access)?;
            self.check_past_value(text)?;
        }
        Ok(self.text_goal(text))
    }

    pub(crate) fn check_lines(&self, text: &str) -> Result<()> {
        if text.contains('\n') && !self.element().is(States::MULTILINE) {
            return Err(Error::invalid(format!(
                "{} holds one line, and the value has a line break",
                self.brief()
            ))
            .with_hint("leave it out, and press Enter with key"));
        }
        Ok(())
    }

    pub(crate) fn text_goal(&self, text: &str) -> Postcondition {
        let did = format!("set {}", self.brief());
        if self.element().is(States::PASSWORD) {
            return Postcondition::blind(did);
        }
        let wanted = text.to_owned();
        let holds = move |tree: &Tree, id| holds_text(&tree[id], &wanted);
        Postcondition::state(did, quote_short(text), holds)
    }

    /// Gives the target the focus, unless that is ruled out and it has a setter.
    pub(crate) fn enter_field(&mut self) -> Result<Access> {
        let has_setter = self.element().traits.intersects(Traits::SET_TEXT | Traits::NUMBER);
        match self.focus_for(&[]) {
            Ok(window) => Ok(Access::Focused(window)),
            Err(error) if has_setter => self.why_ruled_out(error).map(Access::Setter),
            Err(error) => Err(error),
        }
    }

    /// Why the target can get no real input. Any other `error` is returned as it is.
    pub(crate) fn why_ruled_out(&self, error: Error) -> Result<String> {
        match error.code() {
            _ if error.was_sent() || self.would.is_some() => Err(error),
            Code::Denied if self.call.settings().background_only => {
                Ok("that needs real input and a11y is background-only".to_owned())
            }
            Code::Unsupported | Code::PermissionDenied | Code::NoDesktop | Code::UserActive => {
                Ok(format!("that needs real input and {}", error.message()))
            }
            _ => Err(error),
        }
    }

    pub(crate) fn write_text(&mut self, access: &Access, text: &str) -> Result<()> {
        let is_silent = self.element().has(Traits::SILENT_ACTION);
        let must_type = is_silent && matches!(access, Access::Focused(_)) && !text.contains('\t');
        if !must_type && self.own_action(&Action::SetText(text.to_owned()))? {
            return Ok(());
        }
        self.retype(text)
    }

    pub(crate) fn retype(&mut self, text: &str) -> Result<()> {
        // As keys, a line break may submit, and a tab moves the focus.
        let must_paste = text.contains(['\n', '\t']);
        if must_paste && self.element().is(States::PASSWORD) {
            return Err(Error::invalid("a password cannot hold a tab or a line break"));
        }
        if !must_paste {
            check_typable(text)?;
        }
        let window = self.focus()?;
        if !must_paste {
            self.notes.push("used the keyboard, as the app has no other sure way".to_owned());
            return self.replace_by_keys(window, text);
        }
        self.notes.push("pasted, as a typed line break or tab may do more".to_owned());
        self.select_all(window)?;
        // A page inserts it some time after it has fetched it, wherever the focus is by then.
        let has_arrived = |act: &mut Self| {
            let mut now = act.call.read_subtree(act.element(), false)?.tree;
            now.load([0], Fields::VALUE, &act.call)?;
            Ok((now[0].value != act.element().value).then_some(()))
        };
        if self.paste(window, text)? {
            self.poll_until(has_arrived)?;
        }
        Ok(())
    }

    /// Takes the focus out of the target and gives it back.
    pub(crate) fn commit(&mut self, access: Access) -> Result<()> {
        let window = match access {
            Access::Focused(window) => window,
            Access::Setter(why) => {
                self.doubt = Some(why);
                return Ok(());
            }
        };
        let (tree, field) = (&self.snapshot.view.tree, self.element().clone());
        let places = resting_places(tree, self.target);
        if places.is_empty() || must_keep_focus(tree, self.target) {
            self.note_uncommitted();
            return Ok(());
        }
        // A field that hands the focus on by itself has been left already.
        if !self.has_focus(&field) {
            return Ok(());
        }
        let windows = self.window_count();
        let mut by_action = false;
        for place in &places {
            by_action = by_action || self.perform_on(place, &Action::Focus)?;
        }
        // A text takes Tab as a character.
        if !by_action && field.is(States::MULTILINE) {
            self.note_uncommitted();
            return Ok(());
        } else if !by_action {
            self.press(window, &[Key::Tab.into()], Duration::ZERO)?;
        }
        // A field may keep the focus until its text is valid.
        if !self.focus_becomes(&field, false)? {
            self.note_uncommitted();
            return Ok(());
        }
        // The app may have closed the field, or opened a dialog to object.
        if self.call.read_subtree(&field, false).is_err() || self.window_count() > windows {
            return Ok(());
        }
        if by_action {
            self.perform_on(&field, &Action::Focus)?;
        } else {
            let back = Chord { modifiers: vec![Modifier::Shift], key: Key::Tab };
            self.press(window, &[back], Duration::ZERO)?;
        }
        // Taking the focus selects all of a native field, which the next key would then replace.
        let selects_all = !field.is(States::MULTILINE) && !field.has(Traits::WEB);
        if self.focus_becomes(&field, true)? && selects_all && field.role == Role::Textbox {
            let end = self.call.accessibility().text(&field, 0..0, &self.call.deadline);
            // A password does not give its length.
            let is_placed = match end.map(|text| text.length) {
                Ok(end) => self.perform_on(&field, &Action::SelectText(end..end))?,
                Err(_) => false,
            };
            if !is_placed {
                self.press(window, &[Key::End.into()], Duration::ZERO)?;
            }
        }
        Ok(())
    }

    /// Makes the next click a real one, which takes the focus from the target if a person's would.
    pub(crate) fn note_uncommitted(&self) {
        let mut memory = self.call.engine.memory.lock();
        memory.of(self.snapshot.scope.app.id).uncommitted = Some(self.element().handle.clone());
    }

    pub(crate) fn has_focus(&self, field: &Element) -> bool {
        self.call
            .read_subtree(field, false)
            .is_ok_and(|now| now.tree.focused(now.tree.ids()).is_some())
    }

    fn focus_becomes(&mut self, field: &Element, wanted: bool) -> Result<bool> {
        Ok(self.poll_until(|act| Ok((act.has_focus(field) == wanted).then_some(())))?.is_some())
    }

    /// An element's value is only the start of a long text, so this compares the rest.
    fn check_past_value(&mut self, text: &str) -> Result<()> {
        let (length, field) = (text.chars().count(), self.element().clone());
        if length <= Element::VALUE_LIMIT {
            return Ok(());
        }
        let holds = |act: &mut Self| {
            let now = act.call.accessibility().text(&field, 0..length + 1, &act.call.deadline)?;
            Ok((now.text == text).then_some(()))
        };
        self.poll_until(holds)?.ok_or_else(|| {
            Error::new(
                Code::Mismatch,
                format!("{} holds another text than was given", self.brief()),
            )
        })
    }
}
