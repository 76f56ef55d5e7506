//! Works out what keys leave in a field, for when the field is gone before it can be read.

use std::ops::Range;

use a11y_core::keys::{Chord, Key, Modifier};

#[derive(Clone)]
pub(super) struct Draft {
    /// None for as long as it is not known.
    state: Option<(Vec<char>, Range<usize>)>,
}

impl Draft {
    pub(super) fn new(text: Option<&str>, selection: Option<Range<usize>>) -> Self {
        let state = text.and_then(|text| {
            let chars: Vec<_> = text.chars().collect();
            let selection = if chars.is_empty() { 0..0 } else { selection? };
            (selection.start <= selection.end && selection.end <= chars.len())
                .then_some((chars, selection))
        });
        Self { state }
    }

    pub(super) fn text(&self) -> Option<String> {
        self.state.as_ref().map(|(chars, _)| chars.iter().collect())
    }

    pub(super) fn selection(&self) -> Option<Range<usize>> {
        self.state.as_ref().map(|(_, selection)| selection.clone())
    }

    pub(super) fn press_all(&mut self, chords: &[Chord]) {
        let select_all = Chord { modifiers: vec![Modifier::Ctrl], key: Key::Char('a') };
        for (at, chord) in chords.iter().enumerate() {
            let is_replaced = chords.get(at + 1).is_some_and(|next| {
                next.types_character() || matches!(next.key, Key::Backspace | Key::Delete)
            });
            self.state = match self.state.take() {
                _ if *chord == select_all && is_replaced => Some((Vec::new(), 0..0)),
                Some((chars, _)) if *chord == select_all => Some((chars.clone(), 0..chars.len())),
                Some(state) if chord.modifiers.is_empty() => press(state, chord.key),
                _ => None,
            };
        }
    }
}

fn press(
    (mut chars, selection): (Vec<char>, Range<usize>),
    key: Key,
) -> Option<(Vec<char>, Range<usize>)> {
    let (Range { start, end }, length) = (selection.clone(), chars.len());
    let (before, after) =
        if start < end { (start, end) } else { (start.saturating_sub(1), length.min(end + 1)) };
    let caret = match key {
        Key::Char(typed) => {
            chars.splice(selection, [typed]);
            start + 1
        }
        Key::Backspace => {
            chars.drain(before..end);
            before
        }
        Key::Delete => {
            chars.drain(start..after);
            start
        }
        Key::Left => before,
        Key::Right => after,
        Key::Home if !chars.contains(&'\n') => 0,
        Key::End if !chars.contains(&'\n') => length,
        _ => return None,
    };
    Some((chars, caret..caret))
}

#[cfg(test)]
mod tests {
    use a11y_core::keys::parse_chords;

    use super::*;

    fn after(text: Option<&str>, selection: Option<Range<usize>>, keys: &str) -> Option<String> {
        let mut draft = Draft::new(text, selection);
        draft.press_all(&parse_chords(keys).unwrap());
        draft.text()
    }

    #[test]
    fn keys_edit_at_the_caret() {
        assert_eq!(after(Some("old"), Some(0..3), "Z o x Backspace ë").unwrap(), "Zoë");
        assert_eq!(after(Some("ac"), Some(2..2), "Left b Home Delete End d").unwrap(), "bcd");
        assert_eq!(after(None, None, "Ctrl+A n e w").unwrap(), "new");
    }

    #[test]
    fn nothing_is_guessed() {
        assert_eq!(after(Some("old"), None, "a"), None);
        assert_eq!(after(Some(""), None, "a Ctrl+V b"), None);
    }
}
