//! Edge detection.
//!
//! Edges look the same whatever the colours, so one pass handles light, dark and mixed pictures.

use a11y_core::{Colour, Pixels};

use super::Area;
use crate::compare::distance;

/// The smallest colour difference that counts as an edge.
pub(super) const MIN_EDGE_CONTRAST: u8 = 24;
const MIN_SEGMENT_LENGTH: i32 = 12;
/// The ratio of length to thickness from which a line is too thin to be a stroke of a letter.
const HAIRLINE_RATIO: i32 = 28;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Orientation {
    Horizontal,
    Vertical,
}

/// A connected set of edge pixels.
pub(super) struct Shape {
    pub(super) pixels: Vec<u32>,
    pub(super) area: Area,
}

impl Shape {
    pub(super) fn indices(&self) -> impl Iterator<Item = usize> {
        self.pixels.iter().map(|&index| index as usize)
    }
}

/// A straight edge with a uniform colour on at least one side.
pub(super) struct Segment {
    pub(super) orientation: Orientation,
    start: usize,
    pub(super) x: i32,
    pub(super) y: i32,
    pub(super) length: i32,
    /// Whether each side is mostly one colour, which is not the case along the bottoms of letters.
    pub(super) is_uniform: bool,
    pub(super) is_hairline: bool,
}

pub(super) struct Edges<'a> {
    colours: &'a [Colour],
    /// How much each pixel differs from the one above it or to its left. This becomes 0 once the
    /// pixel is taken into a shape.
    contrasts: Vec<u8>,
    width: usize,
}

impl<'a> Edges<'a> {
    pub(super) fn new(picture: &'a Pixels) -> Self {
        let colours = picture.bytes().as_chunks().0;
        let mut edges = Self { colours, contrasts: Vec::new(), width: picture.width() };
        edges.contrasts.reserve(colours.len());
        for y in 0..picture.height() {
            let (row, above) = (picture.row(y), picture.row(y.saturating_sub(1)));
            edges.contrasts.extend(row.iter().enumerate().map(|(x, &colour)| {
                distance(colour, above[x]).max(distance(colour, row[x.saturating_sub(1)]))
            }));
        }
        edges
    }

    pub(super) fn coordinates(&self, index: usize) -> (i32, i32) {
        ((index % self.width) as i32, (index / self.width) as i32)
    }

    /// The difference in index between consecutive pixels along an edge of this orientation.
    fn stride(&self, orientation: Orientation) -> usize {
        if orientation == Orientation::Horizontal { 1 } else { self.width }
    }

    /// The colours on the two sides of an edge of this orientation at a pixel.
    fn sides(&self, index: usize, orientation: Orientation) -> Option<[Colour; 2]> {
        let other = match orientation {
            Orientation::Horizontal => index.checked_sub(self.width)?,
            Orientation::Vertical => (!index.is_multiple_of(self.width)).then(|| index - 1)?,
        };
        Some([*self.colours.get(index)?, *self.colours.get(other)?])
    }

    fn contrast(&self, index: usize, orientation: Orientation) -> u8 {
        self.sides(index, orientation).map_or(0, |[a, b]| distance(a, b))
    }

    /// Removes and returns the shape that contains the pixel `start`, by flood fill.
    pub(super) fn take(&mut self, start: usize) -> Option<Shape> {
        if self.contrasts[start] < MIN_EDGE_CONTRAST {
            return None;
        }
        self.contrasts[start] = 0;
        let (width, height) = (self.width as i32, (self.contrasts.len() / self.width) as i32);
        let (x, y) = self.coordinates(start);
        let mut shape = Shape { pixels: vec![start as u32], area: Area::new(x, y, 1, 1) };
        let mut visited = 0;
        while let Some(&index) = shape.pixels.get(visited) {
            visited += 1;
            let (x, y) = self.coordinates(index as usize);
            shape.area = shape.area.union(Area::new(x, y, 1, 1));
            for row in (y - 1).max(0)..(y + 2).min(height) {
                for column in (x - 1).max(0)..(x + 2).min(width) {
                    let neighbour = (row * width + column) as usize;
                    if self.contrasts[neighbour] >= MIN_EDGE_CONTRAST {
                        self.contrasts[neighbour] = 0;
                        shape.pixels.push(neighbour as u32);
                    }
                }
            }
        }
        Some(shape)
    }

    /// Whether a straight edge continues from this pixel to the next.
    fn continues(&self, index: usize, orientation: Orientation, min_contrast: u8) -> bool {
        let next = index + self.stride(orientation);
        let (Some(here), Some(there)) =
            (self.sides(index, orientation), self.sides(next, orientation))
        else {
            return false;
        };
        let is_same_colour = |side: usize| distance(here[side], there[side]) < MIN_EDGE_CONTRAST;
        (orientation == Orientation::Vertical || !next.is_multiple_of(self.width))
            && distance(here[0], here[1]).min(distance(there[0], there[1])) >= min_contrast
            && (is_same_colour(0) || is_same_colour(1))
    }

    pub(super) fn segments(&self, shape: &Shape, min_contrast: u8) -> Vec<Segment> {
        let mut segments = Vec::new();
        for orientation in [Orientation::Horizontal, Orientation::Vertical] {
            let stride = self.stride(orientation);
            for start in shape.indices() {
                if start >= stride && self.continues(start - stride, orientation, min_contrast) {
                    continue;
                }
                let along = (start..).step_by(stride);
                let length = 1 + along
                    .take_while(|&index| self.continues(index, orientation, min_contrast))
                    .count() as i32;
                if length >= MIN_SEGMENT_LENGTH {
                    let (x, y) = self.coordinates(start);
                    let is_uniform = self.is_uniform(start, orientation, length);
                    let is_hairline = self.is_hairline(start, orientation, length);
                    segments.push(Segment {
                        orientation,
                        start,
                        x,
                        y,
                        length,
                        is_uniform,
                        is_hairline,
                    });
                }
            }
        }
        segments
    }

    fn is_uniform(&self, start: usize, orientation: Orientation, length: i32) -> bool {
        let along = (start..).step_by(self.stride(orientation)).take(length as usize);
        let contrasts = along.map(|index| self.contrast(index, orientation));
        let jumps = contrasts
            .clone()
            .zip(contrasts.skip(1))
            .filter(|(a, b)| a.abs_diff(*b) >= MIN_EDGE_CONTRAST);
        jumps.count() as i32 * 6 <= length
    }

    /// Whether a straight edge belongs to a thin line, so that the colour is the same a short
    /// distance away on both sides.
    fn is_hairline(&self, start: usize, orientation: Orientation, length: i32) -> bool {
        let middle = start + self.stride(orientation) * (length as usize / 2);
        let cross_stride = self.stride(if orientation == Orientation::Horizontal {
            Orientation::Vertical
        } else {
            Orientation::Horizontal
        });
        let reach = (length / HAIRLINE_RATIO).min(4) as usize;
        let before = middle
            .checked_sub(cross_stride * (reach + 1))
            .and_then(|index| self.colours.get(index));
        let after = self.colours.get(middle + cross_stride * reach);
        before.zip(after).is_some_and(|(&a, &b)| reach > 0 && distance(a, b) < MIN_EDGE_CONTRAST)
    }

    /// Restores the edges of a taken shape that have at least `min_contrast`, except for its ruled
    /// lines.
    pub(super) fn restore(&mut self, shape: &Shape, min_contrast: u8, rules: &[Segment]) {
        for index in shape.indices() {
            let contrast = self
                .contrast(index, Orientation::Horizontal)
                .max(self.contrast(index, Orientation::Vertical));
            self.contrasts[index] = if contrast >= min_contrast { contrast } else { 0 };
        }
        for rule in rules {
            for index in
                (rule.start..).step_by(self.stride(rule.orientation)).take(rule.length as usize)
            {
                self.contrasts[index] = 0;
            }
        }
    }

    /// Splits the shape's box at blank rows, because the edges of letters on two lines of text
    /// touch across a single blank row.
    pub(super) fn split_at_blank_rows(&self, shape: &Shape) -> Vec<Area> {
        let mut rows: Vec<Option<Area>> = vec![None; shape.area.height as usize];
        for index in shape
            .indices()
            .filter(|&index| self.contrast(index, Orientation::Vertical) >= MIN_EDGE_CONTRAST)
        {
            let (x, y) = self.coordinates(index);
            let (row, pixel) = (&mut rows[(y - shape.area.y) as usize], Area::new(x, y, 1, 1));
            *row = Some(row.map_or(pixel, |row| row.union(pixel)));
        }
        let split_at_blank_rows = rows.split(Option::is_none);
        split_at_blank_rows
            .filter_map(|rows| rows.iter().flatten().copied().reduce(Area::union))
            .collect()
    }
}
