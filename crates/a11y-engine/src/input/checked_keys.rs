//! A caller's keys, checked against what they will reach.
//!
//! A key may move the focus or open a dialog, so the keys are sent in runs, and the app is read again
//! before any run that could write or press something.

use std::time::Duration;

use a11y_core::backend::NativeId;
use a11y_core::keys::{Chord, Key, Modifier};
use a11y_core::{Code, Error, Fields, Handle, NodeId, Result, Role, States, Traits, Tree, Unread};

use crate::input::operation::Operation;
use crate::policy::record::record_of;
use crate::policy::rules::{dialog_of, is_destructive, is_nameless_icon, is_text};
use crate::recording::step::Secrecy;
use crate::secrets::store::{asks_for_password, part_of_length};
use crate::snapshot::read::Snapshot;
use crate::snapshot::windows::app_label;

/// For an app to say where a key has taken the focus.
const TO_TELL: Duration = Duration::from_millis(120);

/// Whether it may do something, and not only move about.
fn may_reach(chord: &Chord) -> bool {
    edits(chord)
        || is_shortcut(chord)
        || is_paste(chord)
        || chord.key.on_main_block() == Key::Enter
        || is_purge(chord)
}

fn edits(chord: &Chord) -> bool {
    chord.is_letter()
        || (matches!(chord.key, Key::Backspace | Key::Delete) && chord.modifiers.is_empty())
}

/// It may change the tab or the page.
fn is_shortcut(chord: &Chord) -> bool {
    chord.modifiers.iter().any(|&modifier| modifier != Modifier::Shift)
}

fn is_paste(chord: &Chord) -> bool {
    matches!(chord.key, Key::Char('v') | Key::Insert)
        && !chord.modifiers.is_empty()
        && !chord.is_letter()
}

/// Outside a text, it deletes past the trash.
fn is_purge(chord: &Chord) -> bool {
    chord.key == Key::Delete && chord.modifiers == [Modifier::Shift]
}

/// On a selected file or row, it deletes that. Finder takes Cmd+Backspace for it.
fn is_delete(chord: &Chord) -> bool {
    let is_finders = cfg!(target_os = "macos") && chord.modifiers == [Modifier::Cmd];
    chord.key == Key::Delete || (chord.key == Key::Backspace && is_finders)
}

/// Whether Delete, with the focus on `holder`, may be about an item and not about text.
fn may_delete_item(tree: &Tree, holder: NodeId) -> bool {
    let element = &tree[holder];
    let is_selected = |id: NodeId| {
        let is_option = || tree.ancestors(id).any(|outer| tree[outer].role == Role::Combobox);
        (tree[id].role.is_item() || tree[id].role.is_cell())
            && tree[id].is(States::SELECTED)
            && !is_option()
    };
    match element.role {
        _ if element.traits.intersects(Traits::SHEET | Traits::TERMINAL | Traits::TEXT_SHAPE) => {
            false
        }
        role if role.is_item() || role.is_cell() => true,
        role if is_text(element) || role.has_value() && role != Role::Listbox => false,
        // A file manager's icons, a long list or a window with no tree may have a selection that is not read.
        _ if matches!(element.unread, Some(Unread::NotExposed | Unread::NoTree))
            || element.size.is_some() && tree.is_truncated(holder) =>
        {
            true
        }
        _ => tree.subtree(tree.root_of(holder)).any(is_selected),
    }
}

/// What the chords spell.
fn spelt(chords: &[Chord]) -> String {
    let letter = |chord: &Chord| match chord.key.on_main_block() {
        Key::Char(letter) if chord.modifiers.is_empty() => Some(letter),
        Key::Char(letter) if chord.is_letter() => letter.to_uppercase().next(),
        Key::Tab => Some('\t'),
        Key::Enter => Some('\n'),
        _ => None,
    };
    chords.iter().filter_map(letter).collect()
}

/// The password field, or terminal at a prompt for one, that `holder` is.
fn password_field(snapshot: &Snapshot, holder: NodeId) -> Option<Handle> {
    let element = &snapshot.view.tree[holder];
    let is_at_prompt =
        || element.value.as_deref().is_some_and(|text| text.trim_end().ends_with(':'));
    let is_one = element.is(States::PASSWORD) || (asks_for_password(element) && is_at_prompt());
    is_one.then(|| element.handle.clone())
}

fn runs(chords: &[Chord]) -> impl Iterator<Item = &[Chord]> {
    chords.chunk_by(|last, next| edits(last) && edits(next) || !may_reach(next) && !edits(last))
}

pub(crate) fn first_chords(chords: &[Chord]) -> &[Chord] {
    runs(chords).next().unwrap_or_default()
}

/// Each key that `text` has, up to the first that may move the focus.
pub(crate) fn first_strokes(text: &str) -> Vec<Chord> {
    let mut keys: Vec<_> =
        text.split_inclusive(['\t', '\n']).next().unwrap_or_default().chars().collect();
    keys.sort_unstable();
    keys.dedup();
    let key = |c| match c {
        '\n' => Key::Enter,
        '\t' => Key::Tab,
        c => Key::Char(c),
    };
    keys.into_iter().map(|c| key(c).into()).collect()
}

/// What has the keys in the window `root`: in an open menu, that is its selected entry.
fn holder(snapshot: &Snapshot, root: NodeId) -> Option<NodeId> {
    let tree = &snapshot.view.tree;
    let is_current = |&id: &NodeId| {
        tree[id].role.is_menu_item() && tree[id].is(States::FOCUSED | States::SELECTED)
    };
    tree.ids().rev().find(is_current).or_else(|| tree.focused(tree.subtree(root)))
}

fn after(error: Error, sent: usize, unit: &str) -> Error {
    let message = format!(
        "{}; {} had been sent before that",
        error.message(),
        a11y_core::text::pluralize(sent, unit)
    );
    if sent == 0 { error } else { error.with_message(message).after_sending() }
}

impl Operation<'_> {
    /// For keys that go to the target, or to what has the focus in it.
    pub(crate) fn check_strokes(&mut self, chords: &[Chord]) -> Result<()> {
        let (tree, id) = (&self.snapshot.view.tree, self.target);
        let holder = if tree.parent(id).is_none() {
            holder(&self.snapshot, id)
        } else {
            tree.focused(tree.subtree(id))
        };
        self.password_field = password_field(&self.snapshot, holder.unwrap_or(id));
        self.check_strokes_at(&self.snapshot, holder.unwrap_or(id), chords)
    }

    pub(crate) fn check_denied_keys(&self, chords: &[Chord]) -> Result<()> {
        let Some(at) = self.call.settings().denies_chord(chords) else { return Ok(()) };
        let which = if chords.len() == 1 {
            "that key".to_owned()
        } else {
            format!("key {} of these", at + 1)
        };
        Err(Error::new(Code::Denied, format!("the settings deny {which}; none was sent")))
    }

    /// Takes what is about to be typed for a secret, if it goes into a password field.
    fn note_keys(&mut self, text: &str) {
        self.spelt.push_str(text);
        if let Some(field) = &self.password_field {
            let own = text.split(['\t', '\n']).next().unwrap_or_default();
            self.call.engine.secrets.note_typed(field, own, &self.snapshot);
        }
    }

    /// Takes for a secret what the keys so far have put into a field that has turned out to be masked.
    /// Returns whether such a field has grown.
    pub(crate) fn note_spelt_passwords(&self, now: &Snapshot) -> bool {
        let gains = self.call.watch_passwords(now);
        for password in gains.iter().filter_map(|&gain| part_of_length(&self.spelt, gain)) {
            self.call.engine.secrets.note_password(password, &self.snapshot);
            self.call.trace(|trace| trace.secrecy = Secrecy::Password);
        }
        !gains.is_empty()
    }

    fn check_strokes_at(
        &self,
        snapshot: &Snapshot,
        holder: NodeId,
        chords: &[Chord],
    ) -> Result<()> {
        let (tree, role) = (&snapshot.view.tree, snapshot.view.tree[holder].role);
        let takes_letters = is_text(&tree[holder]) || role.is_item() || role == Role::Combobox;
        let is_in_menu = role.is_menu_item() || role == Role::Menu;
        // What a mnemonic or Enter could press, besides what has the focus.
        let around = if is_in_menu {
            tree.parent(holder).map(|menu| tree.subtree(menu))
        } else {
            dialog_of(tree, holder).map(|dialog| tree.subtree(dialog))
        };
        let is_near = |&id: &NodeId| {
            tree[id].role != Role::Link
                && !is_nameless_icon(tree, id)
                && !tree.ancestors(id).any(|outer| tree[outer].role.is_item())
        };
        let near = || {
            around
                .clone()
                .unwrap_or_default()
                .filter(is_near)
                .filter(|&id| is_destructive(self.call.settings(), tree, id))
        };
        for chord in chords.iter().filter(|chord| may_reach(chord)) {
            let is_plain = chord.is_letter();
            match chord.key.on_main_block() {
                _ if is_purge(chord) && !is_text(&tree[holder]) => {
                    let message = format!(
                        "Shift+Delete in {} needs confirmation: it may destroy something",
                        app_label(&snapshot.scope.app)
                    );
                    self.call.require_consent(message)?;
                }
                _ if is_delete(chord) && may_delete_item(tree, holder) => {
                    self.confirm_destruction("the Delete key", "Delete", record_of(tree, holder))?;
                }
                _ if (edits(chord) || is_paste(chord) || chord.key == Key::Char('x'))
                    && tree[holder].is(States::PASSWORD) =>
                {
                    self.check_password_in(snapshot, holder)?
                }
                Key::Char(' ') => self.check_control_in(snapshot, holder)?,
                Key::Enter if is_in_menu || matches!(role, Role::Button | Role::Link) => {
                    self.check_control_in(snapshot, holder)?
                }
                // No system says which button is the default.
                Key::Enter if !tree[holder].is(States::MULTILINE) => {
                    near().try_for_each(|id| self.check_control_in(snapshot, id))?
                }
                Key::Char(letter)
                    if chord.modifiers == [Modifier::Alt] || (is_plain && !takes_letters) =>
                {
                    let (letter, name) = (letter.to_lowercase().to_string(), |id: NodeId| {
                        tree[id].name.to_lowercase()
                    });
                    // No system says which letter it is, but a first one is the likeliest.
                    let is_taken = around.clone().unwrap_or_default().any(|id| {
                        (tree[id].role == Role::Button || tree[id].role.is_menu_item())
                            && name(id).starts_with(&letter)
                            && !near().any(|other| other == id)
                    });
                    let has_it = |&id: &NodeId| {
                        name(id).starts_with(&letter) || (!is_taken && name(id).contains(&letter))
                    };
                    near().filter(has_it).try_for_each(|id| self.check_control_in(snapshot, id))?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Reads where the keys go by now, checks `chords` against that, and returns its window.
    fn check_again(&mut self, window: NativeId, chords: &[Chord]) -> Result<NativeId> {
        if !self.snapshot.window_of(self.target).has_tree() {
            return Ok(window);
        }
        self.waiter.heard(&self.call.deadline.within(TO_TELL));
        let mut now = self.call.refresh(&self.snapshot)?;
        // Its value may tell that the field is masked.
        let focused = now.view.tree.focused(now.view.tree.ids());
        now.view.tree.load(focused, Fields::VALUE, &self.call)?;
        self.note_spelt_passwords(&now);
        let (tree, first) = (&now.view.tree, &self.snapshot.window_of(self.target).element.handle);
        let native = |root: NodeId| now.window_of(root).native.as_ref();
        let has_focus = |&root: &NodeId| {
            self.poster.is_none()
                && now.window_of(root).is_covered_by(first)
                && native(root).is_some_and(|own| own.focused)
        };
        let Some(root) = tree.roots().find(has_focus).or_else(|| tree.find_handle(first)) else {
            return Ok(window);
        };
        let holder = holder(&now, root).unwrap_or(root);
        self.call.check_place(&now, holder, self.stakes)?;
        self.password_field = password_field(&now, holder);
        self.check_strokes_at(&now, holder, chords)?;
        Ok(native(root).filter(|own| own.focused).map_or(window, |own| own.id))
    }

    pub(crate) fn press_checked(
        &mut self,
        mut window: NativeId,
        chords: &[Chord],
        hold: Duration,
    ) -> Result<()> {
        // With no tree there is nothing to check, and the back end lets later chords into a dialog.
        if !self.snapshot.window_of(self.target).has_tree() {
            return self.press(window, chords, hold);
        }
        let mut sent = 0;
        // A field may hand the focus on to a password field after any key.
        let tree = &self.snapshot.view.tree;
        let is_near_password = self.password_field.is_none()
            && tree.subtree(tree.root_of(self.target)).any(|id| tree[id].is(States::PASSWORD));
        let longest = if is_near_password { 1 } else { usize::MAX };
        for run in runs(chords)
            .flat_map(|run| run.chunks(if edits(&run[0]) { longest } else { usize::MAX }))
        {
            let mut send = |act: &mut Self| {
                window = if sent == 0 { window } else { act.check_again(window, run)? };
                act.note_keys(&spelt(run));
                if act.password_field.is_some() && run.iter().any(is_paste) {
                    act.call.note_pasted_password(&act.snapshot);
                }
                act.press(window, run, hold)
            };
            // A dialog may have opened just after the read.
            let is_late =
                |error: &Error| sent > 0 && error.code() == Code::Occluded && !error.was_sent();
            send(self)
                .or_else(|error| if is_late(&error) { send(self) } else { Err(error) })
                .map_err(|error| after(error, sent, "chord"))?;
            sent += run.len();
        }
        Ok(())
    }

    pub(crate) fn type_checked(
        &mut self,
        window: NativeId,
        text: &str,
        delay: Duration,
    ) -> Result<()> {
        let element = self.element();
        let keeps_all = element.has(Traits::TERMINAL)
            || element.has(Traits::SHEET)
            || !self.snapshot.window_of(self.target).has_tree();
        let ends: &[char] = match (keeps_all, element.is(States::MULTILINE)) {
            (true, _) => &[],
            (false, true) => &['\t'],
            (false, false) => &['\t', '\n'],
        };
        let (field, mut sent, mut rest) = (element.clone(), 0, text);
        while !rest.is_empty() {
            // Where one Tab has stayed in a text, they all will.
            let has_stayed = |act: &Self| {
                field.is(States::MULTILINE)
                    && !field.has(Traits::WEB)
                    && act
                        .call
                        .read_subtree(&field, false)
                        .is_ok_and(|now| now.tree[0].is(States::FOCUSED))
            };
            let is_free = sent > 0 && has_stayed(self);
            let ends = if sent == 0 { ends } else { &['\t', '\n'] };
            let run =
                if is_free { rest } else { rest.split_inclusive(ends).next().unwrap_or(rest) };
            if sent > 0 && !is_free {
                self.check_again(window, &first_strokes(run))
                    .map_err(|error| after(error, sent, "character"))?;
            }
            // An empty field may show that it is masked only now, and Enter may close it before it is read.
            let line = run.trim_end_matches(['\t', '\n']);
            let is_unknown = !keeps_all
                && !field.is(States::MULTILINE)
                && self.password_field.is_none()
                && (sent > 0 || field.value.as_deref() == Some(""));
            let run = if is_unknown && !line.is_empty() { line } else { run };
            self.note_keys(run);
            self.type_in_field(window, run, delay)
                .map_err(|error| after(error, sent, "character"))?;
            (sent, rest) = (sent + run.chars().count(), &rest[run.len()..]);
        }
        Ok(())
    }
}
