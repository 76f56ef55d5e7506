//! Recognises a space in monospaced text, which is as wide as the gap between two separate labels.

use std::f32::consts::TAU;

use super::Area;

const MAX_BLOBS_PER_SIDE: usize = 8;
const MIN_BLOBS: usize = 6;
/// How well the letters must fit a grid, where 1 is a perfect fit.
const MIN_GRID_FIT: f32 = 0.88;

/// Whether the letters on both sides of a gap stand in one grid, with one empty cell between.
/// Both lists are sorted from left to right, and `size` is the height of the taller text.
pub(super) fn is_single_space(left: &[Area], right: &[Area], size: i32) -> bool {
    let (Some(last), Some(first)) = (left.iter().max_by_key(|blob| blob.right()), right.first())
    else {
        return false;
    };
    let near =
        left.iter().rev().take(MAX_BLOBS_PER_SIDE).chain(right.iter().take(MAX_BLOBS_PER_SIDE));
    let blobs: Vec<_> = near.copied().collect();
    // A cell is narrower than the height of a capital, but wider than the height of a lower-case
    // letter.
    let is_all_lower_case =
        left.iter().chain(right).all(|blob| (blob.y - first.y).abs() * 8 <= size);
    let max_percent = if is_all_lower_case { 125 } else { 95 };
    let pitches = (65..=max_percent).map(|percent| (size * percent) as f32 / 100.0);
    let gap = (first.x - last.right()) as f32;
    let mut possible = pitches.filter(|&pitch| {
        let bearing = |blob: &Area| (cell_count(blob, pitch) * pitch - blob.width as f32) / 2.0;
        (gap - bearing(last) - bearing(first) - pitch).abs() <= pitch / 4.0
    });
    blobs.len() >= MIN_BLOBS && possible.any(|pitch| grid_fit(&blobs, pitch) >= MIN_GRID_FIT)
}

/// The number of cells that a blob spans. It can be several, because letters that touch form one
/// blob.
fn cell_count(blob: &Area, pitch: f32) -> f32 {
    (blob.width as f32 / pitch).round().max(1.0)
}

/// Measures how well the blobs are centred on their cells, from 0 to 1.
fn grid_fit(blobs: &[Area], pitch: f32) -> f32 {
    let phases = blobs.iter().map(|blob| {
        let centre = blob.x as f32 + blob.width as f32 / 2.0;
        ((centre / pitch - cell_count(blob, pitch) / 2.0) * TAU).sin_cos()
    });
    let (sin, cos) = phases.fold((0.0_f32, 0.0), |sum, phase| (sum.0 + phase.0, sum.1 + phase.1));
    sin.hypot(cos) / blobs.len() as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_space_is_one_empty_cell_of_the_grid() {
        let word = |x| [0, 8, 16, 24].map(|offset| Area::new(x + offset, 0, 6, 10));
        assert!(is_single_space(&word(0), &word(40), 10));
        assert!(!is_single_space(&word(0), &word(48), 10));
    }
}
