//! Groups single presses and keys into gestures.

use std::time::Instant;

use a11y_core::backend::{Button, Click};
use a11y_core::keys::{Chord, Key, Modifier};
use a11y_core::{OnScreen, Point};

use crate::timing::MULTI_CLICK_TIME;

/// A hand moves the pointer this far without meaning to drag.
const SLIP: u32 = 8;
const MAX_CLICKS: u8 = 3;
/// A key that is held down must not make a gesture that no command could repeat.
const MAX_TYPED_KEYS: usize = 1000;

#[derive(Clone, PartialEq)]
pub(super) enum GestureKind {
    Click(Point<OnScreen>, Click),
    Drag(Point<OnScreen>, Point<OnScreen>, Button),
    Wheel(Point<OnScreen>),
    /// Keys that would only edit a field's text, or move its caret.
    Typing(Vec<Chord>),
    Key(Chord),
    /// Keys for another app or for the desktop, of which nothing is kept.
    Elsewhere,
}

#[derive(Clone)]
pub(super) struct Gesture {
    pub(super) kind: GestureKind,
    pub(super) began: Instant,
    pub(super) ended: Instant,
}

pub(super) fn is_near(a: Point<OnScreen>, b: Point<OnScreen>) -> bool {
    a.x.abs_diff(b.x).max(a.y.abs_diff(b.y)) <= SLIP
}

fn is_typing(chord: &Chord) -> bool {
    let holds_only =
        |allowed: &[Modifier]| chord.modifiers.iter().all(|held| allowed.contains(held));
    match chord.key {
        _ if chord.types_character() => true,
        Key::Char('a' | 'v' | 'x') => chord.modifiers == [Modifier::Ctrl],
        Key::Backspace | Key::Delete | Key::Left | Key::Right | Key::Home | Key::End => {
            holds_only(&[Modifier::Ctrl, Modifier::Shift])
        }
        _ => false,
    }
}

/// Whether the desktop takes it for itself, as it does Alt+Tab.
fn is_for_desktop(Chord { modifiers, key }: &Chord) -> bool {
    let holds = |modifier| modifiers.contains(&modifier);
    holds(Modifier::Super)
        || (holds(Modifier::Alt) && *key == Key::Tab)
        || matches!(key, Key::Media(_) | Key::PrintScreen)
}

impl Gesture {
    pub(super) fn new(kind: GestureKind, at: Instant) -> Self {
        Self { kind, began: at, ended: at }
    }

    pub(super) fn of_key(chord: Chord, at: Instant) -> Self {
        let kind = match chord {
            _ if is_for_desktop(&chord) => GestureKind::Elsewhere,
            _ if is_typing(&chord) => GestureKind::Typing(vec![chord]),
            _ => GestureKind::Key(chord),
        };
        Self::new(kind, at)
    }

    /// Ends a click, or makes a drag of it.
    pub(super) fn release(&mut self, button: Button, to: Point<OnScreen>, at: Instant) {
        if let GestureKind::Click(from, click) = &self.kind
            && click.button == button
        {
            self.ended = at;
            if !is_near(*from, to) {
                self.kind = GestureKind::Drag(*from, to, button);
            }
        }
    }

    /// Makes `next` a part of this gesture, if it continues it.
    pub(super) fn absorb(&mut self, next: &Self) -> bool {
        let is_soon = next.began.saturating_duration_since(self.ended) < MULTI_CLICK_TIME;
        match (&mut self.kind, &next.kind) {
            (GestureKind::Typing(keys), GestureKind::Typing(more))
                if keys.len() < MAX_TYPED_KEYS =>
            {
                keys.extend_from_slice(more)
            }
            (GestureKind::Click(point, click), GestureKind::Click(again, other))
                if is_soon
                    && is_near(*point, *again)
                    && click.button == other.button
                    && click.count < MAX_CLICKS =>
            {
                click.count += 1
            }
            (GestureKind::Wheel(point), GestureKind::Wheel(again)) if is_near(*point, *again) => {}
            (GestureKind::Elsewhere, GestureKind::Elsewhere) => {}
            _ => return false,
        }
        self.ended = next.ended;
        true
    }

    /// Where the pointer was pressed or its wheel turned.
    pub(super) fn point(&self) -> Option<Point<OnScreen>> {
        match self.kind {
            GestureKind::Click(point, _)
            | GestureKind::Drag(point, ..)
            | GestureKind::Wheel(point) => Some(point),
            GestureKind::Typing(_) | GestureKind::Key(_) | GestureKind::Elsewhere => None,
        }
    }

    pub(super) fn is_typing(&self) -> bool {
        matches!(self.kind, GestureKind::Typing(_))
    }

    /// Whether it is this key, alone or with Shift.
    pub(super) fn is_key(&self, key: Key) -> bool {
        let is_it = |chord: &Chord| {
            chord.key == key && chord.modifiers.iter().all(|&held| held == Modifier::Shift)
        };
        match &self.kind {
            GestureKind::Key(chord) => is_it(chord),
            GestureKind::Typing(chords) => matches!(&chords[..], [only] if is_it(only)),
            _ => false,
        }
    }
}

pub(super) enum Piece {
    Text(String),
    Keys(Vec<String>),
}

/// Splits typing into texts and other keys. What was typed and at once deleted is left out.
pub(super) fn pieces(chords: &[Chord]) -> Vec<Piece> {
    let mut pieces = Vec::new();
    for chord in chords {
        match (pieces.last_mut(), chord.key) {
            (Some(Piece::Text(text)), Key::Char(typed)) if chord.types_character() => {
                text.push(typed)
            }
            (_, Key::Char(typed)) if chord.types_character() => {
                pieces.push(Piece::Text(typed.into()))
            }
            (Some(Piece::Text(text)), Key::Backspace)
                if chord.modifiers.is_empty() && text.chars().count() > 1 =>
            {
                _ = text.pop()
            }
            (Some(Piece::Keys(keys)), _) => keys.push(chord.to_string()),
            _ => pieces.push(Piece::Keys(vec![chord.to_string()])),
        }
    }
    pieces
}

#[cfg(test)]
mod tests {
    use a11y_core::keys::parse_chords;

    use super::*;

    fn grouped(keys: &str) -> Vec<String> {
        let mut gestures = Vec::<Gesture>::new();
        for chord in parse_chords(keys).unwrap() {
            let next = Gesture::of_key(chord, Instant::now());
            if !gestures.last_mut().is_some_and(|last| last.absorb(&next)) {
                gestures.push(next);
            }
        }
        let describe = |gesture: Gesture| match gesture.kind {
            GestureKind::Typing(chords) => format!("{} typed", chords.len()),
            GestureKind::Key(chord) => chord.to_string(),
            _ => "elsewhere".to_owned(),
        };
        gestures.into_iter().map(describe).collect()
    }

    #[test]
    fn typing_ends_at_a_key_that_may_leave_the_field() {
        assert_eq!(
            grouped("Ctrl+A a b Backspace Shift+Home Tab c Ctrl+S Alt+Tab"),
            ["5 typed", "Tab", "1 typed", "Ctrl+S", "elsewhere"]
        );
    }

    #[test]
    fn a_second_click_counts_only_if_it_is_soon_and_near() {
        let start = Instant::now();
        let click =
            |x, at| Gesture::new(GestureKind::Click(Point::new(x, 0), Click::default()), at);
        assert!(click(0, start).absorb(&click(2, start)));
        assert!(!click(0, start).absorb(&click(40, start)));
        assert!(!click(0, start).absorb(&click(0, start + MULTI_CLICK_TIME)));
    }
}
