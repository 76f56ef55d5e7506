//! The back-end trait that reports what a person does with the pointer and the keyboard.

use std::time::Instant;

use super::Button;
use crate::keys::{Chord, Modifier};
use crate::{OnScreen, Point, Rect, Result};

/// It has no `Debug`, because a key may be a part of a password.
#[derive(Clone)]
pub enum UserInput {
    Moved(Point<OnScreen>),
    Pressed(Button, Point<OnScreen>, Vec<Modifier>),
    Released(Button, Point<OnScreen>),
    Wheel(Point<OnScreen>),
    /// A key other than a modifier. A character is the one that the layout gives.
    Key {
        chord: Chord,
        /// The process that had the keyboard then. None if a pop-up of an unknown one had taken it.
        pid: Option<u32>,
    },
    /// A window has appeared here, so a point in it no longer means what it did.
    WindowShown(Rect<OnScreen>),
}

/// Watches input without holding it up or changing it.
pub trait InputTap {
    /// What has happened since the last call, in order, each with its time.
    fn take_input(&mut self) -> Result<Vec<(Instant, UserInput)>>;

    /// Draws the frame that shows which window is being recorded, in place of any earlier one.
    fn frame_window(&mut self, area: Option<Rect<OnScreen>>) -> Result<()>;

    /// Draws a frame around the element that a click would be recorded on.
    fn highlight(&mut self, area: Option<Rect<OnScreen>>) -> Result<()>;
}
