//! Where two pictures differ.

use a11y_core::{Colour, InPicture, Pixels, Rect};

/// What holds every pixel that is more than `tolerance` apart in some colour.
pub fn difference(one: &Pixels, other: &Pixels, tolerance: u8) -> Option<Rect<InPicture>> {
    if (one.width(), one.height()) != (other.width(), other.height()) {
        return Some(one.bounds().union(other.bounds()));
    }
    let differs =
        |(a, b): (&Colour, &Colour)| a.iter().zip(b).any(|(a, b)| a.abs_diff(*b) > tolerance);
    let in_row = |y: usize| {
        let pairs = Some((one.row(y), other.row(y))).filter(|(a, b)| a != b);
        let mut pairs = pairs.map(|(a, b)| a.iter().zip(b))?;
        let (first, last) = (pairs.clone().position(differs)?, pairs.rposition(differs)?);
        Some(Rect::new(first as i32, y as i32, (last + 1 - first) as i32, 1))
    };
    (0..one.height()).filter_map(in_row).reduce(Rect::union)
}
