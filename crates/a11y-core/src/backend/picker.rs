//! The back-end trait with which a person points at an element.

use crate::{Deadline, OnScreen, Point, Rect, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PickEvent {
    Moved(Point<OnScreen>),
    /// The main button has been pressed here, and released.
    Clicked(Point<OnScreen>),
    /// The person has pressed Escape or another button.
    Dismissed,
}

/// For as long as it exists, no app gets the pointer's events or the keys.
pub trait Picker {
    /// Returns None if nothing has happened by the deadline. Of several moves, it gives the last.
    fn next_event(&mut self, deadline: &Deadline) -> Result<Option<PickEvent>>;

    /// Draws a frame around this area, in place of any earlier one.
    fn highlight(&mut self, area: Option<Rect<OnScreen>>) -> Result<()>;
}
