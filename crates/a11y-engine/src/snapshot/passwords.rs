//! Notices text that reaches a password field by other means than a11y's own keys, such as a paste
//! through a menu in any language.

use a11y_core::States;
use a11y_core::backend::ClipboardContent;

use crate::runtime::call::Call;
use crate::snapshot::model::Snapshot;
use crate::snapshot::reader::Reader;

/// How many password fields of one app are watched.
const MAX_FIELDS: usize = 20;

/// Makes the clipboard's text a secret if a password field has grown by just its length. Returns the
/// gains in length that no password of a11y's own accounts for.
pub(crate) fn watch_passwords(reader: &Reader, snapshot: &Snapshot) -> Vec<usize> {
    let Reader { call, cache, .. } = reader;
    let app = snapshot.app().id;
    cache.apps.with(app, |app| app.password_fields.forget_plain(snapshot));
    let mut gains = Vec::new();
    for field in snapshot.nodes().filter(|node| node.is(States::PASSWORD)).take(MAX_FIELDS) {
        let details = call.accessibility().details(&field, &call.deadline);
        if let Some(length) = details.ok().and_then(|details| details.password_length) {
            let lengths = cache
                .apps
                .with(app, |app| app.password_fields.update_length(&field.handle, length));
            gains.extend(lengths.into_iter().flatten().filter(|&gain| gain > 0));
        } else if let Some(copied) = cache.secrets.take_copied() {
            // A paste cannot be seen here, so what a caller has copied must be assumed to be a password.
            cache.secrets.add_pasted(&copied, snapshot.tree());
        }
    }
    if gains.is_empty() || cache.secrets.take_written(&gains) {
        return Vec::new();
    }
    if let Some(text) = clipboard_text(call) {
        let line = text.trim_end_matches(['\r', '\n']);
        let lengths = [line, &text].map(|text| [text.chars().count(), text.encode_utf16().count()]);
        // A field may cut a paste short, so a caller's own text counts whatever its length.
        if lengths.as_flattened().iter().any(|length| gains.contains(length))
            || cache.secrets.was_copied(&text)
        {
            cache.secrets.add_pasted(&text, snapshot.tree());
        }
    }
    gains
}

/// Makes the clipboard's text a secret, before a paste that is known to go to a password field.
pub(crate) fn protect_clipboard_text(reader: &Reader, before: &Snapshot) {
    if let Some(text) = clipboard_text(&reader.call) {
        reader.cache.secrets.add_pasted(&text, before.tree());
    }
}

fn clipboard_text(call: &Call) -> Option<String> {
    if call.settings().read_only {
        return None;
    }
    match call.backends.clipboard.read(&call.deadline) {
        Ok(ClipboardContent::Text(text)) => Some(text),
        _ => None,
    }
}
