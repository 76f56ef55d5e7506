//! Finds blobs, the marks in a picture that could be letters. A blob is a set of connected edges,
//! with borders and ruled lines removed.

use std::collections::HashSet;
use std::ops::Range;

use a11y_core::{Deadline, Pixels, Point, Result};

use super::edges::{Edges, MIN_EDGE_CONTRAST, Orientation, Segment, Shape};
use super::run::MIN_TEXT_HEIGHT;
use super::{Area, too_complex_error};

/// Text over a texture stands out by its stronger edges, so an oversized shape is retried at each
/// of these contrasts.
const CONTRAST_THRESHOLDS: [u8; 3] = [MIN_EDGE_CONTRAST, 64, 128];
const MAX_LETTER_HEIGHT: i32 = 200;
const MAX_DASH_WIDTH: i32 = 40;
const MAX_DASH_HEIGHT: i32 = 9;
const MAX_BLOBS: usize = 100_000;

pub(super) fn find(picture: &Pixels, deadline: &Deadline) -> Result<Vec<Area>> {
    let mut finder = BlobFinder { edges: Edges::new(picture), blobs: Vec::new(), deadline };
    finder.scan(0..picture.width() * picture.height(), &CONTRAST_THRESHOLDS)?;
    Ok(finder.blobs)
}

struct BlobFinder<'a> {
    edges: Edges<'a>,
    blobs: Vec<Area>,
    deadline: &'a Deadline,
}

impl BlobFinder<'_> {
    fn scan(&mut self, positions: impl Iterator<Item = usize>, thresholds: &[u8]) -> Result<()> {
        for index in positions {
            if let Some(shape) = self.edges.take(index) {
                self.add_shape(shape, thresholds)?;
            }
        }
        Ok(())
    }

    /// Keeps the shape, or the parts that remain once its ruled lines are removed.
    fn add_shape(&mut self, shape: Shape, thresholds: &[u8]) -> Result<()> {
        self.deadline.check()?;
        let [min_contrast, stronger @ ..] = thresholds else { return Ok(()) };
        let rules = ruled_lines(shape.area, self.edges.segments(&shape, *min_contrast));
        if rules.is_empty() && shape.area.height <= MAX_LETTER_HEIGHT {
            return self.keep(&shape);
        }
        self.edges.restore(&shape, *min_contrast, &rules);
        for index in shape.indices() {
            let Some(part) = self.edges.take(index) else { continue };
            if part.area.height <= MAX_LETTER_HEIGHT {
                if !is_border_remnant(&part, shape.area) {
                    self.keep(&part)?;
                }
            } else if let Some(&next) = stronger.first() {
                self.edges.restore(&part, next, &[]);
                self.scan(part.indices(), stronger)?;
            }
        }
        Ok(())
    }

    fn keep(&mut self, shape: &Shape) -> Result<()> {
        if let Some(inside) = inside_outline(shape, &self.edges) {
            self.edges.restore(&inside, MIN_EDGE_CONTRAST, &[]);
            for index in inside.indices() {
                if let Some(part) =
                    self.edges.take(index).filter(|part| !is_border_remnant(part, inside.area))
                {
                    self.keep_lines(&part);
                }
            }
        } else if !is_vertical_line(shape.area) {
            self.keep_lines(shape);
        }
        if self.blobs.len() > MAX_BLOBS { Err(too_complex_error()) } else { Ok(()) }
    }

    fn keep_lines(&mut self, shape: &Shape) {
        // The last edge of a mark lies on the pixel after it, so its box shrinks by one pixel.
        let Area { x, y, width, height, .. } = shape.area;
        let mut blobs = self.edges.split_at_blank_rows(shape);
        if blobs.iter().filter(|line| line.height >= MIN_TEXT_HEIGHT).count() < 2 {
            blobs = vec![Area::new(x, y, width, height - 1)];
        }
        let inked = blobs.iter().map(|blob| Area::new(blob.x, blob.y, blob.width - 1, blob.height));
        self.blobs.extend(inked.filter(|blob| !blob.is_empty()));
    }
}

/// Selects the straight edges of a shape that are borders or underlines rather than strokes of
/// letters.
fn ruled_lines(area: Area, mut segments: Vec<Segment>) -> Vec<Segment> {
    if area.width <= MAX_DASH_WIDTH && area.height <= MAX_DASH_HEIGHT {
        return Vec::new();
    }
    let has = |orientation, length: i32, is_placed: &dyn Fn(&Segment) -> bool| {
        segments
            .iter()
            .any(|edge| edge.orientation == orientation && edge.length >= length && is_placed(edge))
    };
    let (wide, tall) = (area.width * 3 / 5, area.height / 2);
    let (margin_x, margin_y) = (2 + area.width / 12, 2 + area.height / 12);
    let is_top = |edge: &Segment| edge.y < area.y + margin_y;
    let is_box = area.width * 4 >= area.height * 3
        && has(Orientation::Horizontal, wide, &is_top)
        && has(Orientation::Horizontal, wide, &|edge| edge.y >= area.bottom() - margin_y)
        && has(Orientation::Vertical, tall, &|edge| edge.x < area.x + margin_x)
        && has(Orientation::Vertical, tall, &|edge| edge.x >= area.right() - margin_x);
    let long = area.height * 5 / 4;
    let is_underlined = has(Orientation::Horizontal, long, &|edge| {
        edge.is_uniform && edge.y >= area.bottom() - 2 * margin_y
    });
    let is_ruled = has(Orientation::Horizontal, long, &|edge| {
        edge.is_uniform && edge.y < area.bottom() - 2 * margin_y
    });
    let is_framed = segments.iter().any(|edge| {
        edge.is_uniform && edge.is_hairline && edge.orientation == Orientation::Vertical
    });
    if !(is_box || is_ruled || is_framed || area.height > MAX_LETTER_HEIGHT) {
        segments.retain(|edge| {
            edge.is_uniform
                && (edge.is_hairline
                    || (is_underlined && edge.orientation == Orientation::Horizontal))
        });
    }
    segments
}

/// Whether an area is too slender for a letter, like the vertical line of a tree view.
fn is_vertical_line(area: Area) -> bool {
    area.height > 48 && area.width * 12 < area.height
}

/// Whether `part` is a remnant of a border, such as a crossing or a rounded corner.
fn is_border_remnant(part: &Shape, border: Area) -> bool {
    let area = part.area;
    let is_at_side = area.x <= border.x + 1 || area.right() >= border.right() - 1;
    let is_at_end = area.y <= border.y + 1 || area.bottom() >= border.bottom() - 1;
    let is_thin = part.pixels.len() as i32 <= 2 * (area.width + area.height);
    let is_tiny = area.height <= 3 || area.width.max(area.height) <= MIN_TEXT_HEIGHT + 1;
    is_tiny || (is_at_side && is_at_end && is_thin)
}

/// Returns the edges inside an outline that has no straight segments, such as the dotted line
/// around a focused row.
fn inside_outline(shape: &Shape, edges: &Edges) -> Option<Shape> {
    let Area { x, y, width, height, .. } = shape.area;
    if height < 16 || width < 2 * height {
        return None;
    }
    let area = Area::new(x + 3, y + 3, width - 6, height - 6);
    let is_inside = |&index: &u32| {
        let (x, y) = edges.coordinates(index as usize);
        area.contains(Point::new(x, y))
    };
    let pixels: Vec<_> = shape.pixels.iter().copied().filter(is_inside).collect();
    let is_lined = |rows: Range<i32>| {
        let positions = shape.indices().map(|index| edges.coordinates(index));
        let columns: HashSet<_> =
            positions.filter(|(_, y)| rows.contains(y)).map(|(x, _)| x).collect();
        columns.len() as i32 * 10 >= width * 9
    };
    let is_hollow = pixels.len() * 3 < shape.pixels.len();
    (is_hollow && is_lined(y..area.y) && is_lined(area.bottom()..y + height))
        .then_some(Shape { pixels, area })
}
