//! Whether two pictures of a cell show the same text, whatever their colours.

use a11y_core::{Colour, Pixels};

use crate::compare::distance;

/// Anything fainter, such as a focus ring in an empty cell, does not count as text.
const MIN_CONTRAST: u8 = 128;
/// A pixel differs if a glyph covers this much of it in one picture, and next to none in the other.
/// Smoothing depends on the colours, so smaller differences mean nothing.
const COVERED: f32 = 0.6;
const BLANK: f32 = 0.12;
const MIN_DIFFERING_PIXELS: usize = 2;

/// How much of each pixel the text covers, from 0 to 1, row by row.
struct Coverage(Vec<Vec<f32>>);

fn background(picture: &Pixels) -> Colour {
    let mut colours = picture.bytes().as_chunks().0.to_vec();
    colours.sort_unstable();
    let most_common = colours.chunk_by(|a, b| a == b).max_by_key(|run| run.len());
    most_common.map_or([0; 3], |run| run[0])
}

impl Coverage {
    fn of(picture: &Pixels) -> Self {
        let background = background(picture);
        let row = |y| picture.row(y).iter().map(move |&pixel| distance(pixel, background));
        let contrast = (0..picture.height()).flat_map(row).fold(MIN_CONTRAST, u8::max);
        let share = |distance| f32::from(distance) / f32::from(contrast);
        Self((0..picture.height()).map(|y| row(y).map(share).collect()).collect())
    }

    /// From the first column that has text to the last.
    fn width(&self) -> usize {
        let ends = self.0.iter().flat_map(|row| {
            let is_covered = |share: &f32| *share >= COVERED;
            [row.iter().position(is_covered), row.iter().rposition(is_covered)]
        });
        let ends: Vec<_> = ends.flatten().collect();
        ends.iter().max().zip(ends.iter().min()).map_or(0, |(last, first)| last + 1 - first)
    }

    /// Whether each row is an underline or a strike-through, which runs the length of the text.
    fn ruled_rows(&self) -> impl Iterator<Item = bool> {
        const MIN_LENGTH: usize = 16;
        let length = (self.width() * 9 / 10).max(MIN_LENGTH);
        self.0.iter().map(move |row| {
            row.split(|&share| share < COVERED / 2.0).any(|unbroken| unbroken.len() >= length)
        })
    }

    /// Bold text is a little wider than the same text in regular, and much heavier.
    fn may_be_bold_of(&self, regular: &Self) -> bool {
        let weight = |text: &Self| text.0.iter().flatten().sum::<f32>();
        let growth = self.width() as f32 / regular.width() as f32;
        (1.02..1.25).contains(&growth) && weight(self) >= 1.25 * growth * weight(regular)
    }
}

/// Whether two pictures of one size show different texts. A change of colour, a change to or from
/// bold, and a line under or through the text do not count.
pub fn show_different_texts(one: &Pixels, other: &Pixels) -> bool {
    if one == other {
        return false;
    }
    let (one, other) = (Coverage::of(one), Coverage::of(other));
    let is_ruled = one.ruled_rows().zip(other.ruled_rows()).map(|(a, b)| a || b);
    let rows = one.0.iter().zip(&other.0).zip(is_ruled).filter(|(_, is_ruled)| !is_ruled);
    let pixels = rows.flat_map(|((a, b), _)| a.iter().zip(b));
    let differing = pixels.filter(|&(a, &b)| a.max(b) >= COVERED && a.min(b) <= BLANK);
    differing.count() >= MIN_DIFFERING_PIXELS
        && !one.may_be_bold_of(&other)
        && !other.may_be_bold_of(&one)
}
