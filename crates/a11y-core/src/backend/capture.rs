//! Back-end traits for screen capture, the on-screen cursor and OCR.

use super::NativeWindow;
use crate::{Deadline, InPicture, OnScreen, Pixels, Point, Rect, Result};

/// Who will see a capture. The agent's [`Cursor`] appears only in captures meant for a person.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    Model,
    Person,
}

pub trait Capture: Send + Sync {
    /// Returns the `windows` that are on the screen, ordered from back to front.
    fn stacking_order(
        &self,
        windows: Vec<NativeWindow>,
        deadline: &Deadline,
    ) -> Result<Vec<NativeWindow>>;

    /// Captures `area`, which must lie within the displays.
    fn screen(
        &self,
        area: Rect<OnScreen>,
        audience: Audience,
        deadline: &Deadline,
    ) -> Result<Pixels>;

    /// Gives access to a window's own pixels, even where other windows cover it. Returns `None` if
    /// they cannot be captured reliably.
    fn surface(
        &self,
        window: &NativeWindow,
        deadline: &Deadline,
    ) -> Result<Option<Box<dyn Surface>>>;

    /// Returns false if a capture flashes the screen or prompts the user. Captures are then taken
    /// only when a caller asks for one.
    fn is_unobtrusive(&self, _: &Deadline) -> bool {
        true
    }
}

/// A window's pixels, which the system keeps up to date until this value is dropped.
pub trait Surface: Send {
    /// Reads `area`, which is relative to the top left of [`NativeWindow::client`] and must lie
    /// inside it.
    fn read(&self, area: Rect<InPicture>) -> Result<Pixels>;
}

/// An on-screen marker that shows a watching user where the agent acts. It receives no input, and
/// the other back ends do not report it as a window.
pub trait Cursor: Send + Sync {
    /// Shows the marker briefly, without blocking.
    fn show(&self, at: Point<OnScreen>);
}

/// A group of adjacent words on one line. Two labels side by side are two separate `TextLine`s.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextLine {
    pub text: String,
    pub bounds: Rect<InPicture>,
    /// The engine's confidence, from 0 to 100.
    pub confidence: u8,
}

impl TextLine {
    /// Sorts lines into rows from top to bottom, and each row from left to right.
    pub fn in_reading_order(mut lines: Vec<Self>) -> Vec<Self> {
        lines.sort_by_key(|line| line.bounds.centre().y);
        let mut rest = &mut lines[..];
        while let Some(bottom) = rest.first().map(|first| first.bounds.bottom()) {
            let count = rest.iter().take_while(|line| line.bounds.centre().y <= bottom).count();
            let (row, later) = rest.split_at_mut(count.max(1));
            row.sort_by_key(|line| line.bounds.x);
            rest = later;
        }
        lines
    }
}

/// Reads the text in a picture of the screen.
pub trait Ocr: Send + Sync {
    /// Returns the recognised lines in reading order. A line with no text is a place that looks like
    /// words, but could not be read.
    fn read(&self, picture: &Pixels, deadline: &Deadline) -> Result<Vec<TextLine>>;

    /// Describes the engine and its languages. The error explains why no engine is available.
    fn describe(&self, deadline: &Deadline) -> Result<String>;
}
