//! Compares two pictures.

use a11y_core::{Colour, InPicture, Pixels, Rect};

/// A colour difference that is clearly an edge.
const SHARP_EDGE_CONTRAST: u8 = 48;
/// The smallest difference that remains of such an edge after the picture is tinted.
const MIN_TINTED_EDGE_CONTRAST: u8 = 10;

/// The largest difference between two colours in any channel.
pub(crate) fn distance(a: Colour, b: Colour) -> u8 {
    a[0].abs_diff(b[0]).max(a[1].abs_diff(b[1])).max(a[2].abs_diff(b[2]))
}

/// Whether two pictures of one size have their edges in the same places, whatever their colours.
pub fn have_same_shapes(one: &Pixels, other: &Pixels) -> bool {
    let contrasts = |picture: &Pixels, x: usize, y: usize| {
        [picture.row(y)[x - 1], picture.row(y - 1)[x]]
            .map(|before| distance(picture.row(y)[x], before))
    };
    let (width, height) = (one.width().min(other.width()), one.height().min(other.height()));
    let positions = (1..height).flat_map(|y| (1..width).map(move |x| (x, y)));
    let pairs =
        positions.flat_map(|(x, y)| contrasts(one, x, y).into_iter().zip(contrasts(other, x, y)));
    let edges: Vec<_> =
        pairs.filter(|(a, b)| *a.max(b) >= SHARP_EDGE_CONTRAST).map(|(a, b)| a.min(b)).collect();
    edges.iter().filter(|&&fainter| fainter < MIN_TINTED_EDGE_CONTRAST).count() * 10 <= edges.len()
}

/// Returns the bounding box of all pixels that differ by more than `tolerance` in any channel.
pub fn difference(one: &Pixels, other: &Pixels, tolerance: u8) -> Option<Rect<InPicture>> {
    if (one.width(), one.height()) != (other.width(), other.height()) {
        return Some(one.bounds().union(other.bounds()));
    }
    let differs = |(a, b): (&Colour, &Colour)| distance(*a, *b) > tolerance;
    let row_difference = |y: usize| {
        let pairs = Some((one.row(y), other.row(y))).filter(|(a, b)| a != b);
        let mut pairs = pairs.map(|(a, b)| a.iter().zip(b))?;
        let (first, last) = (pairs.clone().position(differs)?, pairs.rposition(differs)?);
        Some(Rect::new(first as i32, y as i32, (last + 1 - first) as i32, 1))
    };
    (0..one.height()).filter_map(row_difference).reduce(Rect::union)
}
