//! Points and rectangles that carry their coordinate space in the type.

use std::fmt;
use std::marker::PhantomData;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize};

use crate::text::quote_short;
use crate::{Error, Result};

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

/// Apps can report any number, so coordinates are clamped to this limit to keep their sums from
/// overflowing.
const MAX_COORDINATE: i32 = 1 << 26;

impl<Space> Point<Space> {
    pub fn new(x: i32, y: i32) -> Self {
        Self {
            x: x.clamp(-MAX_COORDINATE, MAX_COORDINATE),
            y: y.clamp(-MAX_COORDINATE, MAX_COORDINATE),
            space: PhantomData,
        }
    }
}

impl<Space: Copy> Rect<Space> {
    pub fn new(x: i32, y: i32, width: i32, height: i32) -> Self {
        let Point { x, y, space } = Point::new(x, y);
        Self {
            x,
            y,
            width: width.clamp(0, MAX_COORDINATE),
            height: height.clamp(0, MAX_COORDINATE),
            space,
        }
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

    pub fn encloses(self, other: Self) -> bool {
        other.subtract(self).is_empty()
    }

    /// Expands the rectangle by `margin` on each side.
    pub fn inflate(self, margin: i32) -> Self {
        let (width, height) = (self.width + 2 * margin, self.height + 2 * margin);
        Self::new(self.x - margin, self.y - margin, width, height)
    }

    /// Returns the parts of the rectangle that `other` does not cover.
    pub fn subtract(self, other: Self) -> Vec<Self> {
        let Some(hole) = self.intersection(other) else { return vec![self] };
        let parts = [
            Self::new(self.x, self.y, self.width, hole.y - self.y),
            Self::new(self.x, hole.bottom(), self.width, self.bottom() - hole.bottom()),
            Self::new(self.x, hole.y, hole.x - self.x, hole.height),
            Self::new(hole.right(), hole.y, self.right() - hole.right(), hole.height),
        ];
        parts.into_iter().filter(|part| !part.is_empty()).collect()
    }

    /// Converts the rectangle to the coordinates of a picture of `outer`.
    pub fn relative_to(self, outer: Self) -> Rect<InPicture> {
        Rect::new(self.x - outer.x, self.y - outer.y, self.width, self.height)
    }

    /// The gap to `other`, if that lies to the right on the same line.
    pub(crate) fn gap_right_to(self, other: Self) -> Option<i32> {
        let shared = self.bottom().min(other.bottom()) - self.y.max(other.y);
        let gap = other.x - self.right();
        (shared * 2 > self.height.min(other.height) && gap >= -2).then_some(gap.max(0))
    }

    /// The gap to `other`, if that lies below in the same column.
    pub(crate) fn gap_down_to(self, other: Self) -> Option<i32> {
        let flip = |r: Self| Self::new(r.y, r.x, r.height, r.width);
        flip(self).gap_right_to(flip(other))
    }
}

impl<Space: Copy> Default for Rect<Space> {
    fn default() -> Self {
        Self::new(0, 0, 0, 0)
    }
}

/// It is not derived, because the coordinates must be clamped.
impl<'de, Space: Copy> Deserialize<'de> for Rect<Space> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Unclamped {
            x: i32,
            y: i32,
            width: i32,
            height: i32,
        }
        let Unclamped { x, y, width, height } = Unclamped::deserialize(deserializer)?;
        Ok(Self::new(x, y, width, height))
    }
}

/// Maps one coordinate space to another, given the same area in both. Neither area may be empty.
#[derive(Clone, Copy, Debug)]
pub struct Projection<From, To> {
    pub from: Rect<From>,
    pub to: Rect<To>,
}

impl<From: Copy, To: Copy> Projection<From, To> {
    fn exact(self, x: f64, y: f64) -> (f64, f64) {
        let Self { from, to } = self;
        let along = |at: f64, [start, length, new_start, new_length]: [i32; 4]| {
            let travelled = (at - f64::from(start)) * f64::from(new_length) / f64::from(length);
            f64::from(new_start) + travelled
        };
        (
            along(x, [from.x, from.width, to.x, to.width]),
            along(y, [from.y, from.height, to.y, to.height]),
        )
    }

    /// Returns the target pixel that contains the centre of the source pixel.
    pub fn point(self, point: Point<From>) -> Point<To> {
        let (x, y) = self.exact(f64::from(point.x) + 0.5, f64::from(point.y) + 0.5);
        Point::new(x.floor() as i32, y.floor() as i32)
    }

    pub fn rect(self, rect: Rect<From>) -> Rect<To> {
        let corner = |x: i32, y: i32| {
            let (x, y) = self.exact(x.into(), y.into());
            Point::<To>::new(x.round() as i32, y.round() as i32)
        };
        let (start, end) = (corner(rect.x, rect.y), corner(rect.right(), rect.bottom()));
        Rect::new(start.x, start.y, end.x - start.x, end.y - start.y)
    }

    pub fn inverse(self) -> Projection<To, From> {
        Projection { from: self.to, to: self.from }
    }
}

impl<Space> fmt::Display for Point<Space> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{},{}", self.x, self.y)
    }
}

/// Parses the format in which bounds are printed: `x,y,width,height`.
impl<Space: Copy> FromStr for Rect<Space> {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match parse_integers(text.trim().trim_start_matches("at=")).as_deref() {
            Some(&[x, y, width, height]) if width > 0 && height > 0 => {
                Ok(Self::new(x, y, width, height))
            }
            _ => Err(Error::invalid(format!(
                "{} is not x,y,width,height in whole numbers, with a width and height over 0",
                quote_short(text)
            ))),
        }
    }
}

/// Parses comma-separated integers, with or without surrounding brackets.
pub fn parse_integers(text: &str) -> Option<Vec<i32>> {
    let inner = text.trim().trim_start_matches(['(', '[']).trim_end_matches([')', ']']);
    inner.split(',').map(|number| number.trim().parse().ok()).collect()
}

impl<Space> fmt::Display for Rect<Space> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{},{},{},{}", self.x, self.y, self.width, self.height)
    }
}
