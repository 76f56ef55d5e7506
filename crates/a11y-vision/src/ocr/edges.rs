//! Edge detection.
//!
//! Edges look the same whatever the colours, so one pass handles light, dark and mixed pictures.

use a11y_core::{Colour, Pixels};

use super::Area;
use crate::compare::distance;

/// The smallest colour difference that counts as an edge.
pub(super) const FAINTEST: u8 = 24;
const SHORTEST_STRAIGHT: i32 = 12;
/// The ratio of length to thickness from which a line is too thin to be a stroke of a letter.
const HAIRLINE: i32 = 28;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Way {
    Across,
    Down,
}

/// A connected set of edge pixels.
pub(super) struct Shape {
    pub(super) pixels: Vec<u32>,
    pub(super) area: Area,
}

impl Shape {
    pub(super) fn places(&self) -> impl Iterator<Item = usize> {
        self.pixels.iter().map(|&at| at as usize)
    }
}

/// A straight edge with a uniform colour on at least one side.
pub(super) struct Straight {
    pub(super) way: Way,
    start: usize,
    pub(super) x: i32,
    pub(super) y: i32,
    pub(super) length: i32,
    /// Whether each side is mostly one colour, which is not the case along the bottoms of letters.
    pub(super) is_plain: bool,
    pub(super) is_hairline: bool,
}

pub(super) struct Edges<'a> {
    colours: &'a [Colour],
    /// How much each pixel differs from the one above it or to its left. This becomes 0 once the
    /// pixel is taken into a shape.
    steps: Vec<u8>,
    width: usize,
}

impl<'a> Edges<'a> {
    pub(super) fn of(picture: &'a Pixels) -> Self {
        let colours = picture.bytes().as_chunks().0;
        let mut edges = Self { colours, steps: Vec::new(), width: picture.width() };
        edges.steps.reserve(colours.len());
        for y in 0..picture.height() {
            let (row, above) = (picture.row(y), picture.row(y.saturating_sub(1)));
            edges.steps.extend(row.iter().enumerate().map(|(x, &colour)| {
                distance(colour, above[x]).max(distance(colour, row[x.saturating_sub(1)]))
            }));
        }
        edges
    }

    pub(super) fn place(&self, at: usize) -> (i32, i32) {
        ((at % self.width) as i32, (at / self.width) as i32)
    }

    /// The difference in index between consecutive pixels along an edge of this orientation.
    fn stride(&self, way: Way) -> usize {
        if way == Way::Across { 1 } else { self.width }
    }

    /// The colours on the two sides of an edge of this orientation at a pixel.
    fn sides(&self, at: usize, way: Way) -> Option<[Colour; 2]> {
        let other = match way {
            Way::Across => at.checked_sub(self.width)?,
            Way::Down => (!at.is_multiple_of(self.width)).then(|| at - 1)?,
        };
        Some([*self.colours.get(at)?, *self.colours.get(other)?])
    }

    fn step(&self, at: usize, way: Way) -> u8 {
        self.sides(at, way).map_or(0, |[a, b]| distance(a, b))
    }

    /// Removes and returns the shape that contains the pixel `start`, by flood fill.
    pub(super) fn take(&mut self, start: usize) -> Option<Shape> {
        if self.steps[start] < FAINTEST {
            return None;
        }
        self.steps[start] = 0;
        let (width, height) = (self.width as i32, (self.steps.len() / self.width) as i32);
        let (x, y) = self.place(start);
        let mut shape = Shape { pixels: vec![start as u32], area: Area::new(x, y, 1, 1) };
        let mut done = 0;
        while let Some(&at) = shape.pixels.get(done) {
            done += 1;
            let (x, y) = self.place(at as usize);
            shape.area = shape.area.union(Area::new(x, y, 1, 1));
            for row in (y - 1).max(0)..(y + 2).min(height) {
                for column in (x - 1).max(0)..(x + 2).min(width) {
                    let near = (row * width + column) as usize;
                    if self.steps[near] >= FAINTEST {
                        self.steps[near] = 0;
                        shape.pixels.push(near as u32);
                    }
                }
            }
        }
        Some(shape)
    }

    /// Whether a straight edge continues from this pixel to the next.
    fn goes_on(&self, at: usize, way: Way, least: u8) -> bool {
        let next = at + self.stride(way);
        let (Some(here), Some(there)) = (self.sides(at, way), self.sides(next, way)) else {
            return false;
        };
        let is_even = |side: usize| distance(here[side], there[side]) < FAINTEST;
        (way == Way::Down || !next.is_multiple_of(self.width))
            && distance(here[0], here[1]).min(distance(there[0], there[1])) >= least
            && (is_even(0) || is_even(1))
    }

    pub(super) fn straights(&self, shape: &Shape, least: u8) -> Vec<Straight> {
        let mut straights = Vec::new();
        for way in [Way::Across, Way::Down] {
            let stride = self.stride(way);
            for start in shape.places() {
                if start >= stride && self.goes_on(start - stride, way, least) {
                    continue;
                }
                let along = (start..).step_by(stride);
                let length =
                    1 + along.take_while(|&at| self.goes_on(at, way, least)).count() as i32;
                if length >= SHORTEST_STRAIGHT {
                    let (x, y) = self.place(start);
                    let is_plain = self.is_plain(start, way, length);
                    let is_hairline = self.is_hairline(start, way, length);
                    straights.push(Straight { way, start, x, y, length, is_plain, is_hairline });
                }
            }
        }
        straights
    }

    fn is_plain(&self, start: usize, way: Way, length: i32) -> bool {
        let along = (start..).step_by(self.stride(way)).take(length as usize);
        let steps = along.map(|at| self.step(at, way));
        let jumps = steps.clone().zip(steps.skip(1)).filter(|(a, b)| a.abs_diff(*b) >= FAINTEST);
        jumps.count() as i32 * 6 <= length
    }

    /// Whether a straight edge belongs to a thin line, so that the colour is the same a short
    /// distance away on both sides.
    fn is_hairline(&self, start: usize, way: Way, length: i32) -> bool {
        let middle = start + self.stride(way) * (length as usize / 2);
        let aside = self.stride(if way == Way::Across { Way::Down } else { Way::Across });
        let reach = (length / HAIRLINE).min(4) as usize;
        let before = middle.checked_sub(aside * (reach + 1)).and_then(|at| self.colours.get(at));
        let after = self.colours.get(middle + aside * reach);
        before.zip(after).is_some_and(|(&a, &b)| reach > 0 && distance(a, b) < FAINTEST)
    }

    /// Restores the edges of a taken shape that have at least `min_contrast`, except for its ruled
    /// lines.
    pub(super) fn put_back(&mut self, shape: &Shape, least: u8, rules: &[Straight]) {
        for at in shape.places() {
            let step = self.step(at, Way::Across).max(self.step(at, Way::Down));
            self.steps[at] = if step >= least { step } else { 0 };
        }
        for rule in rules {
            for at in (rule.start..).step_by(self.stride(rule.way)).take(rule.length as usize) {
                self.steps[at] = 0;
            }
        }
    }

    /// Splits the shape's box at blank rows, because the edges of letters on two lines of text
    /// touch across a single blank row.
    pub(super) fn storeys(&self, shape: &Shape) -> Vec<Area> {
        let mut rows: Vec<Option<Area>> = vec![None; shape.area.height as usize];
        for at in shape.places().filter(|&at| self.step(at, Way::Down) >= FAINTEST) {
            let (x, y) = self.place(at);
            let (row, pixel) = (&mut rows[(y - shape.area.y) as usize], Area::new(x, y, 1, 1));
            *row = Some(row.map_or(pixel, |row| row.union(pixel)));
        }
        let storeys = rows.split(Option::is_none);
        storeys.filter_map(|rows| rows.iter().flatten().copied().reduce(Area::union)).collect()
    }
}
