//! Back-end traits for keyboard and pointer input.

use std::time::Duration;

use super::{Delivery, InputTap, NativeId, Picker};
use crate::keys::{Chord, Modifier};
use crate::{Code, Deadline, Error, OnScreen, Point, Result};

/// A button of the pointer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Button {
    /// The main button.
    #[default]
    Left,
    /// The wheel's button.
    Middle,
    /// The button that opens a context menu.
    Right,
}

/// A click with the real pointer. The default is one click with the left button.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Click {
    /// The button to press.
    pub button: Button,
    /// 2 for a double click.
    pub count: u8,
    /// The keys to hold meanwhile.
    pub modifiers: Vec<Modifier>,
}

impl Default for Click {
    fn default() -> Self {
        Self { button: Button::Left, count: 1, modifiers: Vec::new() }
    }
}

/// A point on the screen, and the window that must be at that point.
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
    /// Turns the wheel by this many notches.
    Wheel(Direction, usize),
    Drag {
        to: PointerTarget,
        button: Button,
        duration: Duration,
    },
}

/// Sends keys. Just before each key, a back end checks that `window` would receive it, and
/// otherwise fails with [`Occluded`](Code::Occluded). No key stays pressed, however a call ends.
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

/// Sends real input. The target of each pointer event is checked in the same way as that of a key.
pub trait Input: Keyboard + Send + Sync {
    /// Acquires whatever real input needs, which may prompt the user. Returns whether that involved
    /// a wait.
    fn prepare(&self, _: &Deadline) -> Result<bool> {
        Ok(false)
    }

    /// Takes the pointer away from the apps, so that the person can point at an element.
    fn picker(&self, _: &Deadline) -> Result<Box<dyn Picker>> {
        Err(Error::new(
            Code::Unsupported,
            "pick must keep the click from the app, which it can do only on X11",
        )
        .with_hint("use find with at, as in `a11y find --at 120,45 -w NAME`")
        .with_program_hint("use find_at"))
    }

    /// Starts to watch the person's input.
    fn tap(&self) -> Result<Box<dyn InputTap>> {
        let message = "codegen works only on X11: it must see each click and key, and accessibility events do not tell a person's action from the app's own";
        Err(Error::new(Code::Unsupported, message)
            .with_hint("do the job with a11y's commands or an agent, then use save_flow"))
    }

    /// Releases the keys and buttons that a process left pressed when it died. A back end need not
    /// implement this if it tracks them itself, or if its devices disappear with the process.
    /// Returns whether anything was sent.
    fn release_abandoned(&self) -> bool {
        false
    }

    /// A shortcut besides Delete that deletes the selected file in the system's file manager.
    fn trash_shortcut(&self) -> Option<Chord> {
        None
    }

    /// Returns false if the system would drop part of the text.
    fn can_type(&self, _text: &str) -> bool {
        true
    }

    fn pointer(&self, deadline: &Deadline) -> Result<Point<OnScreen>>;

    /// Performs a gesture, and then moves the pointer back unless the gesture is a hover.
    fn point(&self, target: PointerTarget, gesture: &Gesture, deadline: &Deadline) -> Result<()>;

    /// Returns `None` if this system cannot send text to a control that lacks the focus. Each
    /// `window` that this poster takes is the control's own.
    fn control_poster(&self) -> Option<Box<dyn KeyPoster>> {
        None
    }

    /// Returns `None` if this system cannot send keys to a background app.
    fn poster(&self) -> Option<Box<dyn KeyPoster>> {
        None
    }

    fn can_post_clicks(&self) -> bool {
        false
    }

    /// Sends one plain click directly to a window, which may be covered, without moving the pointer.
    /// [`Delivery::Refused`] means that nothing was sent. An app is free to ignore a click that was
    /// sent, so only a read can tell whether it had an effect.
    fn post_click(&self, _: PointerTarget, _: &Deadline) -> Result<Delivery> {
        Ok(Delivery::Refused)
    }
}

/// Sends keys directly to one app, which need not be in the foreground.
pub trait KeyPoster: Keyboard {
    /// Returns the reason why these chords cannot be posted, if there is one. Empty `chords` stand
    /// for plain text.
    fn obstacle(
        &self,
        window: NativeId,
        chords: &[Chord],
        deadline: &Deadline,
    ) -> Result<Option<&'static str>>;
}

/// Adds a warning to an error from the focus check that follows a character. No system checks the
/// focus and sends a key atomically, so another window can take the focus in between.
pub fn with_focus_race(error: Error) -> Error {
    if error.code() != Code::Occluded {
        return error;
    }
    error.with_suffix(", and may have received the last character")
}

/// Adds to an error how much of the input was sent.
pub fn with_progress(error: Error, sent: usize, total: usize, unit: &str) -> Error {
    error.with_progress(sent, total, unit)
}

/// Like [`with_progress`], for a text that is typed in parts. `earlier` is the number of characters
/// in the preceding parts.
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
