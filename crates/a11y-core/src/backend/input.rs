//! The back end for keys and the pointer.

use std::time::Duration;

use super::NativeId;
use crate::keys::{Chord, Modifier};
use crate::{Code, Deadline, Error, OnScreen, Point, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Button {
    #[default]
    Left,
    Middle,
    Right,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Click {
    pub button: Button,
    pub count: u8,
    pub modifiers: Vec<Modifier>,
}

impl Default for Click {
    fn default() -> Self {
        Self { button: Button::Left, count: 1, modifiers: Vec::new() }
    }
}

/// A point of the screen, and the window that must be there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PointerTarget {
    pub window: NativeId,
    pub at: Point<OnScreen>,
}

/// Which way the view moves over what it shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// Towards the start.
    Up,
    /// Towards the end.
    Down,
    /// To the left.
    Left,
    /// To the right.
    Right,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Gesture {
    Click(Click),
    Hover,
    /// So many notches.
    Wheel(Direction, usize),
    Drag {
        to: PointerTarget,
        button: Button,
        duration: Duration,
    },
}

/// Just before each key, a back end checks that `window` would get it, and is otherwise
/// [`Occluded`](Code::Occluded). However a call ends, nothing stays pressed.
pub trait Keyboard {
    fn type_text(
        &self,
        window: NativeId,
        text: &str,
        delay: Duration,
        deadline: &Deadline,
    ) -> Result<()>;

    /// Later chords may go to a dialog of `window` that an earlier one opened.
    fn press(
        &self,
        window: NativeId,
        chords: &[Chord],
        hold: Duration,
        deadline: &Deadline,
    ) -> Result<()>;
}

/// Real input. The pointer's events are checked as keys are.
pub trait Input: Keyboard + Send + Sync {
    /// Gets what real input needs, for which the person may be asked. Returns whether that took time.
    fn prepare(&self, _: &Deadline) -> Result<bool> {
        Ok(false)
    }

    /// Lets go of the keys and buttons that are down, after a process has died while it had them.
    /// Not needed where the back end keeps a record of its own, or the devices go with the process.
    /// Returns whether anything was sent.
    fn release_abandoned(&self) -> bool {
        false
    }

    /// A shortcut besides Delete that deletes the selected file in the system's file manager.
    fn trash_shortcut(&self) -> Option<Chord> {
        None
    }

    /// False if the system would drop some of it.
    fn can_type(&self, _text: &str) -> bool {
        true
    }

    fn pointer(&self, deadline: &Deadline) -> Result<Point<OnScreen>>;

    /// Puts the pointer back afterwards, unless it is to hover.
    fn point(&self, aim: PointerTarget, gesture: &Gesture, deadline: &Deadline) -> Result<()>;

    /// None if this system has no such way.
    fn poster(&self) -> Option<Box<dyn KeyPoster>> {
        None
    }
}

/// Hands keys to one app, which need not be in front.
pub trait KeyPoster: Keyboard {
    /// Why these chords, or plain text if there are none, would not work that way.
    fn obstacle(
        &self,
        window: NativeId,
        chords: &[Chord],
        deadline: &Deadline,
    ) -> Result<Option<&'static str>>;
}

/// For an error from a check of the focus just after a character. No system checks the focus and
/// sends a key in one step, so another window can take the focus between the two.
pub fn with_focus_race(error: Error) -> Error {
    if error.code() != Code::Occluded {
        return error;
    }
    error.with_suffix(", and may have received the last character")
}

/// Says how far the input got.
pub fn with_progress(error: Error, sent: usize, total: usize, unit: &str) -> Error {
    error.with_progress(sent, total, unit)
}

/// [`with_progress`] for a text that is typed in parts, of which `earlier` characters came before this one.
pub fn with_total_progress(mut error: Error, earlier: usize, total: usize) -> Error {
    let sent = error.take_progress();
    error.with_progress(earlier + sent, total, "characters")
}

impl Click {
    pub fn check(&self) -> Result<()> {
        (1..=3)
            .contains(&self.count)
            .then_some(())
            .ok_or_else(|| crate::Error::invalid("count must be 1, 2 or 3"))
    }
}
