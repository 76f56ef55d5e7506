//! The back ends that deal in pixels.

use super::NativeWindow;
use crate::{Deadline, InPicture, OnScreen, Pixels, Point, Rect, Result};

/// Who a picture is for. Only a person is shown the agent's [`Cursor`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    Model,
    Person,
}

pub trait Capture: Send + Sync {
    /// Those of `windows` that are on the screen, from the back to the front.
    fn stack(&self, windows: Vec<NativeWindow>, deadline: &Deadline) -> Result<Vec<NativeWindow>>;

    /// What the displays show in `area`, which does not reach beyond them.
    fn screen(
        &self,
        area: Rect<OnScreen>,
        audience: Audience,
        deadline: &Deadline,
    ) -> Result<Pixels>;

    /// A window's own pixels, whatever covers it. None if they cannot be had for certain.
    fn surface(
        &self,
        window: &NativeWindow,
        deadline: &Deadline,
    ) -> Result<Option<Box<dyn Surface>>>;

    /// False if a picture flashes or asks the person, so that none is taken unless a caller wants it.
    fn is_unobtrusive(&self, _: &Deadline) -> bool {
        true
    }
}

/// The system keeps the window's pixels up to date until this is dropped.
pub trait Surface: Send {
    /// `area` is from the top left of [`NativeWindow::client`], and inside it.
    fn read(&self, area: Rect<InPicture>) -> Result<Pixels>;
}

/// A marker for a person who is watching. It takes no input, and is no window to any other back end.
pub trait Cursor: Send + Sync {
    /// Shows it for a moment. Returns at once.
    fn show(&self, at: Point<OnScreen>);
}

/// Words that stand together on one line. Two labels side by side are two of these.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextLine {
    pub text: String,
    pub bounds: Rect<InPicture>,
    /// From 0 to 100.
    pub confidence: u8,
}

impl TextLine {
    /// Row by row, each from the left.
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
    /// In reading order.
    fn read(&self, picture: &Pixels, deadline: &Deadline) -> Result<Vec<TextLine>>;

    /// The engine and its languages, or why there is none.
    fn describe(&self, deadline: &Deadline) -> Result<String>;
}
