//! Notices text that reaches a password field by another way than a11y's own keys, such as a paste
//! through a menu in any language.

use a11y_core::backend::ClipboardContent;
use a11y_core::{Branch, Element, Handle, Role, States, Traits};
use foldhash::{HashMap, HashSet};

use crate::Call;
use crate::snapshot::read::Snapshot;

/// Of the password fields of one app.
const MAX_FIELDS: usize = 20;

/// Those of one app.
#[derive(Default)]
pub(crate) struct PasswordFields {
    /// How many characters each held when it was last read.
    lengths: HashMap<Handle, usize>,
    /// Those that were filled in while a11y watched. They stay password fields after a Show button,
    /// which covers what cannot be masked: a short password, or one from a password manager.
    filled: HashSet<Handle>,
}

impl PasswordFields {
    pub(crate) fn keep_hidden(&self, branch: &mut Branch) {
        if self.filled.is_empty() {
            return;
        }
        if self.filled.contains(&branch.element.handle) {
            branch.element.states |= States::PASSWORD;
            branch.element.value = None;
            branch.children.retain(|part| part.element.role.is_control());
        }
        branch.children.iter_mut().for_each(|child| self.keep_hidden(child));
    }

    /// Returns the lengths that a text which has arrived since may have: the field's, or its gain.
    fn note_length(&mut self, field: &Handle, length: usize) -> Option<[usize; 2]> {
        if self.lengths.len() > 10 * MAX_FIELDS {
            *self = Self::default();
        }
        let before = self.lengths.insert(field.clone(), length);
        if before.is_some_and(|before| before != length) {
            self.filled.insert(field.clone());
        }
        (length > 0 && before != Some(length))
            .then(|| [length, length.saturating_sub(before.unwrap_or(0))])
    }
}

/// A field that gives only bullets for its text is a password field, as one that a page's style masks.
/// While it is empty, neither a page nor GTK 4 tells, and its label is all there is to go by.
pub(crate) fn mark_if_masked(element: &mut Element) {
    let is_masked = |text: &str| match text {
        "" => a11y_policy::names_password(&element.name),
        _ => text.chars().all(|own| "•●".contains(own)),
    };
    let is_line = element.role == Role::Textbox && !element.is(States::MULTILINE);
    if is_line && element.value.as_deref().is_some_and(is_masked) {
        (element.states, element.value) = (element.states | States::PASSWORD, None);
    }
}

/// What of the lines that were `sent` can have made a field gain `length` characters: a whole line,
/// or else the end of the last that is longer, after a field has handed the focus on.
pub(crate) fn part_of_length(sent: &str, length: usize) -> Option<&str> {
    let mut lines = sent.split(['\t', '\n']);
    let whole = lines.clone().find(|line| line.chars().count() == length);
    let start = |line: &str| line.char_indices().nth_back(length.checked_sub(1)?).map(|(at, _)| at);
    whole.or_else(|| lines.by_ref().rev().find_map(|line| Some(&line[start(line)?..])))
}

/// A password field, or a terminal whose last line asks for one.
pub(crate) fn asks_for_password(element: &Element) -> bool {
    let text = element.value.as_deref().filter(|_| element.has(Traits::TERMINAL));
    let prompt = text.and_then(|text| text.trim_end().lines().next_back());
    let prompt = prompt.unwrap_or_default().to_lowercase();
    element.is(States::PASSWORD) || prompt.contains("passw") || prompt.contains("passphrase")
}

impl Call<'_> {
    /// Takes the clipboard's text for a secret if a password field has grown by just that much.
    /// Returns the gains in length that no password of a11y's own accounts for.
    pub(crate) fn watch_passwords(&self, snapshot: &Snapshot) -> Vec<usize> {
        let (tree, secrets) = (&snapshot.view.tree, &self.engine.secrets);
        let fields = tree.ids().map(|id| &tree[id]).filter(|element| element.is(States::PASSWORD));
        // A GTK 4 field that has been emptied looks like an ordinary one.
        let is_plain = |field: &Handle| {
            tree.find_handle(field).is_some_and(|id| !tree[id].is(States::PASSWORD))
        };
        let mut memory = self.engine.memory.lock();
        memory
            .of(snapshot.scope.app.id)
            .password_fields
            .lengths
            .retain(|field, _| !is_plain(field));
        drop(memory);
        let mut gains = Vec::new();
        for field in fields.take(MAX_FIELDS) {
            let details = self.accessibility().details(field, &self.deadline);
            let Some(length) = details.ok().and_then(|details| details.password_length) else {
                // With no way to see a paste, what a caller has copied must be taken to be one.
                let copied = secrets.0.lock().copied.take();
                copied.inspect(|text| secrets.note_pasted(text, snapshot));
                continue;
            };
            let mut memory = self.engine.memory.lock();
            let fields = &mut memory.of(snapshot.scope.app.id).password_fields;
            gains.extend(fields.note_length(&field.handle, length).into_iter().flatten());
        }
        gains.retain(|&gain| gain > 0);
        if gains.is_empty() || self.take_written_password(&gains) {
            return Vec::new();
        }
        if let Some(text) = self.clipboard_text() {
            let is_callers = secrets.0.lock().copied.as_ref() == Some(&text);
            let line = text.trim_end_matches(['\r', '\n']);
            let lengths =
                [line, &text].map(|own| [own.chars().count(), own.encode_utf16().count()]);
            // A field may cut a paste short, so the length of a caller's own text proves nothing.
            if lengths.as_flattened().iter().any(|length| gains.contains(length)) || is_callers {
                secrets.note_pasted(&text, snapshot);
            }
        }
        gains
    }

    /// Whether a password that a11y wrote itself accounts for one of these gains in length.
    fn take_written_password(&self, gains: &[usize]) -> bool {
        let written = &mut self.engine.secrets.0.lock().written;
        let is_written = written.iter().any(|length| gains.contains(length));
        if is_written {
            written.clear();
        }
        is_written
    }

    /// For a paste that is known to go to a password field.
    pub(crate) fn note_pasted_password(&self, snapshot: &Snapshot) {
        if let Some(text) = self.clipboard_text() {
            self.engine.secrets.note_pasted(&text, snapshot);
        }
    }

    fn clipboard_text(&self) -> Option<String> {
        let clipboard = &self.engine.backends.clipboard;
        let is_allowed = !self.settings().read_only;
        match is_allowed.then(|| clipboard.read(&self.deadline))? {
            Ok(ClipboardContent::Text(text)) => Some(text),
            _ => None,
        }
    }
}
