//! Finds blobs, the marks in a picture that could be letters. A blob is a set of connected edges,
//! with borders and ruled lines removed.

use std::collections::HashSet;
use std::ops::Range;

use a11y_core::{Deadline, Pixels, Point, Result};

use super::edges::{Edges, FAINTEST, Shape, Straight, Way};
use super::run::SHORTEST_TEXT;
use super::{Area, too_much};

/// Text over a texture stands out by its stronger edges, so an oversized shape is retried at each
/// of these contrasts.
const STEPS: [u8; 3] = [FAINTEST, 64, 128];
const TALLEST_LETTER: i32 = 200;
const LONGEST_DASH: i32 = 40;
const THICKEST_DASH: i32 = 9;
const MAX_BLOBS: usize = 100_000;

pub(super) fn find(picture: &Pixels, deadline: &Deadline) -> Result<Vec<Area>> {
    let mut sieve = Sieve { edges: Edges::of(picture), blobs: Vec::new(), deadline };
    sieve.sift_all(0..picture.width() * picture.height(), &STEPS)?;
    Ok(sieve.blobs)
}

struct Sieve<'a> {
    edges: Edges<'a>,
    blobs: Vec<Area>,
    deadline: &'a Deadline,
}

impl Sieve<'_> {
    fn sift_all(&mut self, places: impl Iterator<Item = usize>, steps: &[u8]) -> Result<()> {
        for at in places {
            if let Some(shape) = self.edges.take(at) {
                self.sift(shape, steps)?;
            }
        }
        Ok(())
    }

    /// Keeps the shape, or the parts that remain once its ruled lines are removed.
    fn sift(&mut self, shape: Shape, steps: &[u8]) -> Result<()> {
        self.deadline.check()?;
        let [least, stronger @ ..] = steps else { return Ok(()) };
        let rules = rules(shape.area, self.edges.straights(&shape, *least));
        if rules.is_empty() && shape.area.height <= TALLEST_LETTER {
            return self.keep(&shape);
        }
        self.edges.put_back(&shape, *least, &rules);
        for at in shape.places() {
            let Some(part) = self.edges.take(at) else { continue };
            if part.area.height <= TALLEST_LETTER {
                if !is_crumb(&part, shape.area) {
                    self.keep(&part)?;
                }
            } else if let Some(&next) = stronger.first() {
                self.edges.put_back(&part, next, &[]);
                self.sift_all(part.places(), stronger)?;
            }
        }
        Ok(())
    }

    fn keep(&mut self, shape: &Shape) -> Result<()> {
        if let Some(inside) = inside_ring(shape, &self.edges) {
            self.edges.put_back(&inside, FAINTEST, &[]);
            for at in inside.places() {
                if let Some(part) = self.edges.take(at).filter(|part| !is_crumb(part, inside.area))
                {
                    self.keep_storeys(&part);
                }
            }
        } else if !is_pole(shape.area) {
            self.keep_storeys(shape);
        }
        if self.blobs.len() > MAX_BLOBS { Err(too_much()) } else { Ok(()) }
    }

    fn keep_storeys(&mut self, shape: &Shape) {
        // The last edge of a mark lies on the pixel after it, so its box shrinks by one pixel.
        let Area { x, y, width, height, .. } = shape.area;
        let mut blobs = self.edges.storeys(shape);
        if blobs.iter().filter(|storey| storey.height >= SHORTEST_TEXT).count() < 2 {
            blobs = vec![Area::new(x, y, width, height - 1)];
        }
        let inked = blobs.iter().map(|blob| Area::new(blob.x, blob.y, blob.width - 1, blob.height));
        self.blobs.extend(inked.filter(|blob| !blob.is_empty()));
    }
}

/// Selects the straight edges of a shape that are borders or underlines rather than strokes of
/// letters.
fn rules(area: Area, mut straights: Vec<Straight>) -> Vec<Straight> {
    if area.width <= LONGEST_DASH && area.height <= THICKEST_DASH {
        return Vec::new();
    }
    let has = |way, length: i32, is_placed: &dyn Fn(&Straight) -> bool| {
        straights.iter().any(|edge| edge.way == way && edge.length >= length && is_placed(edge))
    };
    let (wide, tall) = (area.width * 3 / 5, area.height / 2);
    let (rim_x, rim_y) = (2 + area.width / 12, 2 + area.height / 12);
    let is_top = |edge: &Straight| edge.y < area.y + rim_y;
    let is_box = area.width * 4 >= area.height * 3
        && has(Way::Across, wide, &is_top)
        && has(Way::Across, wide, &|edge| edge.y >= area.bottom() - rim_y)
        && has(Way::Down, tall, &|edge| edge.x < area.x + rim_x)
        && has(Way::Down, tall, &|edge| edge.x >= area.right() - rim_x);
    let long = area.height * 5 / 4;
    let is_underlined =
        has(Way::Across, long, &|edge| edge.is_plain && edge.y >= area.bottom() - 2 * rim_y);
    let is_ruled =
        has(Way::Across, long, &|edge| edge.is_plain && edge.y < area.bottom() - 2 * rim_y);
    let is_framed =
        straights.iter().any(|edge| edge.is_plain && edge.is_hairline && edge.way == Way::Down);
    if !(is_box || is_ruled || is_framed || area.height > TALLEST_LETTER) {
        straights.retain(|edge| {
            edge.is_plain && (edge.is_hairline || (is_underlined && edge.way == Way::Across))
        });
    }
    straights
}

/// Whether an area is too slender for a letter, like the vertical line of a tree view.
fn is_pole(area: Area) -> bool {
    area.height > 48 && area.width * 12 < area.height
}

/// Whether `part` is a remnant of a border, such as a crossing or a rounded corner.
fn is_crumb(part: &Shape, border: Area) -> bool {
    let area = part.area;
    let is_at_side = area.x <= border.x + 1 || area.right() >= border.right() - 1;
    let is_at_end = area.y <= border.y + 1 || area.bottom() >= border.bottom() - 1;
    let is_thin = part.pixels.len() as i32 <= 2 * (area.width + area.height);
    let is_tiny = area.height <= 3 || area.width.max(area.height) <= SHORTEST_TEXT + 1;
    is_tiny || (is_at_side && is_at_end && is_thin)
}

/// Returns the edges inside an outline that has no straight segments, such as the dotted line
/// around a focused row.
fn inside_ring(shape: &Shape, edges: &Edges) -> Option<Shape> {
    let Area { x, y, width, height, .. } = shape.area;
    if height < 16 || width < 2 * height {
        return None;
    }
    let area = Area::new(x + 3, y + 3, width - 6, height - 6);
    let is_inside = |&at: &u32| {
        let (x, y) = edges.place(at as usize);
        area.contains(Point::new(x, y))
    };
    let pixels: Vec<_> = shape.pixels.iter().copied().filter(is_inside).collect();
    let is_lined = |rows: Range<i32>| {
        let places = shape.places().map(|at| edges.place(at));
        let columns: HashSet<_> =
            places.filter(|(_, y)| rows.contains(y)).map(|(x, _)| x).collect();
        columns.len() as i32 * 10 >= width * 9
    };
    let is_hollow = pixels.len() * 3 < shape.pixels.len();
    (is_hollow && is_lined(y..area.y) && is_lined(area.bottom()..y + height))
        .then_some(Shape { pixels, area })
}
