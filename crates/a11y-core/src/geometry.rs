//! Points and rectangles that carry their coordinate space in the type.

use std::fmt;
use std::marker::PhantomData;

use serde::Serialize;

/// Device pixels of the whole desktop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OnScreen;

/// The app's own units, from the top left of a window, inside the window manager's border.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InWindow;

/// The pixels of a picture, from its top left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InPicture;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(bound = "")]
pub struct Point<Space> {
    pub x: i32,
    pub y: i32,
    #[serde(skip)]
    space: PhantomData<Space>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(bound = "")]
pub struct Rect<Space> {
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
    #[serde(skip)]
    space: PhantomData<Space>,
}

/// Apps report any number. Within this limit, sums of coordinates cannot overflow.
const LIMIT: i32 = 1 << 26;

impl<Space> Point<Space> {
    pub fn new(x: i32, y: i32) -> Self {
        Self { x: x.clamp(-LIMIT, LIMIT), y: y.clamp(-LIMIT, LIMIT), space: PhantomData }
    }
}

impl<Space: Copy> Rect<Space> {
    pub fn new(x: i32, y: i32, width: i32, height: i32) -> Self {
        let Point { x, y, space } = Point::new(x, y);
        Self { x, y, width: width.clamp(0, LIMIT), height: height.clamp(0, LIMIT), space }
    }

    pub fn right(self) -> i32 {
        self.x + self.width
    }

    pub fn bottom(self) -> i32 {
        self.y + self.height
    }

    pub fn is_empty(self) -> bool {
        self.width == 0 || self.height == 0
    }

    pub fn centre(self) -> Point<Space> {
        Point::new(self.x + self.width / 2, self.y + self.height / 2)
    }

    pub fn contains(self, point: Point<Space>) -> bool {
        (self.x..self.right()).contains(&point.x) && (self.y..self.bottom()).contains(&point.y)
    }

    pub fn intersection(self, other: Self) -> Option<Self> {
        let (x, y) = (self.x.max(other.x), self.y.max(other.y));
        let (right, bottom) = (self.right().min(other.right()), self.bottom().min(other.bottom()));
        Some(Self::new(x, y, right - x, bottom - y)).filter(|shared| !shared.is_empty())
    }

    pub fn union(self, other: Self) -> Self {
        let (x, y) = (self.x.min(other.x), self.y.min(other.y));
        let (right, bottom) = (self.right().max(other.right()), self.bottom().max(other.bottom()));
        Self::new(x, y, right - x, bottom - y)
    }

    /// The gap to `other`, if that lies to the right on the same line.
    pub fn gap_right_to(self, other: Self) -> Option<i32> {
        let shared = self.bottom().min(other.bottom()) - self.y.max(other.y);
        let gap = other.x - self.right();
        (shared * 2 > self.height.min(other.height) && gap >= -2).then_some(gap.max(0))
    }

    /// The gap to `other`, if that lies below in the same column.
    pub fn gap_down_to(self, other: Self) -> Option<i32> {
        let flip = |r: Self| Self::new(r.y, r.x, r.height, r.width);
        flip(self).gap_right_to(flip(other))
    }
}

impl<Space> fmt::Display for Rect<Space> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{},{},{},{}", self.x, self.y, self.width, self.height)
    }
}
