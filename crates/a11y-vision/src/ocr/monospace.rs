//! Recognises a space in monospaced text, which is as wide as the gap between two separate labels.

use std::f32::consts::TAU;

use super::Area;

const BLOBS_EACH_SIDE: usize = 8;
const FEWEST_BLOBS: usize = 6;
/// How well the letters must fit a grid, where 1 is a perfect fit.
const LEAST_FIT: f32 = 0.88;

/// Whether the letters on both sides of a gap stand in one grid, with one empty cell between.
/// Both lists are sorted from left to right, and `size` is the height of the taller text.
pub(super) fn is_one_space(left: &[Area], right: &[Area], size: i32) -> bool {
    let (Some(last), Some(first)) = (left.iter().max_by_key(|blob| blob.right()), right.first())
    else {
        return false;
    };
    let near = left.iter().rev().take(BLOBS_EACH_SIDE).chain(right.iter().take(BLOBS_EACH_SIDE));
    let blobs: Vec<_> = near.copied().collect();
    // A cell is narrower than the height of a capital, but wider than the height of a lower-case
    // letter.
    let are_all_small = left.iter().chain(right).all(|blob| (blob.y - first.y).abs() * 8 <= size);
    let widest = if are_all_small { 125 } else { 95 };
    let pitches = (65..=widest).map(|percent| (size * percent) as f32 / 100.0);
    let gap = (first.x - last.right()) as f32;
    let mut possible = pitches.filter(|&pitch| {
        let bearing = |blob: &Area| (cells(blob, pitch) * pitch - blob.width as f32) / 2.0;
        (gap - bearing(last) - bearing(first) - pitch).abs() <= pitch / 4.0
    });
    blobs.len() >= FEWEST_BLOBS && possible.any(|pitch| fit(&blobs, pitch) >= LEAST_FIT)
}

/// The number of cells that a blob spans. It can be several, because letters that touch form one
/// blob.
fn cells(blob: &Area, pitch: f32) -> f32 {
    (blob.width as f32 / pitch).round().max(1.0)
}

/// Measures how well the blobs are centred on their cells, from 0 to 1.
fn fit(blobs: &[Area], pitch: f32) -> f32 {
    let turns = blobs.iter().map(|blob| {
        let centre = blob.x as f32 + blob.width as f32 / 2.0;
        ((centre / pitch - cells(blob, pitch) / 2.0) * TAU).sin_cos()
    });
    let (sin, cos) = turns.fold((0.0_f32, 0.0), |sum, turn| (sum.0 + turn.0, sum.1 + turn.1));
    sin.hypot(cos) / blobs.len() as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_space_is_one_empty_cell_of_the_grid() {
        let word = |x| [0, 8, 16, 24].map(|offset| Area::new(x + offset, 0, 6, 10));
        assert!(is_one_space(&word(0), &word(40), 10));
        assert!(!is_one_space(&word(0), &word(48), 10));
    }
}
