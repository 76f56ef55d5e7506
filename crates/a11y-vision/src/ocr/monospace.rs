//! Telling a space of monospaced text, which is as wide as the gap between two labels.

use std::f32::consts::TAU;

use super::Area;

const LETTERS_EACH_SIDE: usize = 6;
const FEWEST_LETTERS: usize = 5;
/// 1 is a perfect grid.
const LEAST_FIT: f32 = 0.88;

/// Whether the letters on both sides of a gap stand in one grid, with one empty cell between.
/// Both lists are sorted from left to right, and `size` is the height of a capital.
pub(super) fn is_one_space(left: &[Area], right: &[Area], size: i32) -> bool {
    let centres = |blobs: &mut dyn Iterator<Item = &Area>| -> Vec<f32> {
        let single = blobs.filter(|blob| blob.width * 10 <= size * 12).take(LETTERS_EACH_SIDE);
        single.map(|blob| blob.x as f32 + blob.width as f32 / 2.0).collect()
    };
    let letters = [centres(&mut left.iter().rev()), centres(&mut right.iter())].concat();
    let (Some(end), Some(start)) = (left.iter().map(|blob| blob.right()).max(), right.first())
    else {
        return false;
    };
    let gap = (start.x - end) as f32;
    let pitches = (60..135).map(|percent| (size * percent) as f32 / 100.0);
    let mut possible = pitches.filter(|&pitch| (pitch * 0.9..pitch * 1.9).contains(&gap));
    letters.len() >= FEWEST_LETTERS && possible.any(|pitch| fit(&letters, pitch) >= LEAST_FIT)
}

/// How nearly all of `centres` are at the same place in their cells.
fn fit(centres: &[f32], pitch: f32) -> f32 {
    let turns = centres.iter().map(|centre| (centre / pitch * TAU).sin_cos());
    let (sin, cos) = turns.fold((0.0_f32, 0.0), |sum, turn| (sum.0 + turn.0, sum.1 + turn.1));
    sin.hypot(cos) / centres.len() as f32
}
