//! Decides whether two pictures of a cell show the same text, whatever their colours.

use a11y_core::{Colour, Pixels};

use crate::compare::distance;

/// Anything fainter, such as a focus ring in an empty cell, does not count as text.
const MIN_CONTRAST: u8 = 128;
/// A pair of adjacent pixels differs if a glyph covers this much of it in one picture, and almost
/// none of it in the other. Pairs are compared because a stem may fall between two pixels, and
/// anti-aliasing depends on the colours.
const MIN_INK_COVERAGE: f32 = 0.65;
const MAX_BLANK_COVERAGE: f32 = 0.15;
const MIN_DIFFERING_PAIRS: usize = 3;

/// How much of each pixel a line of text covers, from 0 to 1, row by row.
struct Coverage<'a>(&'a [Vec<f32>]);

fn background(picture: &Pixels) -> Colour {
    let mut colours = picture.bytes().as_chunks().0.to_vec();
    colours.sort_unstable();
    let most_common = colours.chunk_by(|a, b| a == b).max_by_key(|run| run.len());
    most_common.map_or([0; 3], |run| run[0])
}

fn coverage(picture: &Pixels) -> Vec<Vec<f32>> {
    let background = background(picture);
    let row = |y| picture.row(y).iter().map(move |&pixel| distance(pixel, background));
    let contrast = (0..picture.height()).flat_map(row).fold(MIN_CONTRAST, u8::max);
    let share = |distance| f32::from(distance) / f32::from(contrast);
    (0..picture.height()).map(|y| row(y).map(share).collect()).collect()
}

impl Coverage<'_> {
    /// The distance from the first column that has text to the last.
    fn width(&self) -> usize {
        let ends = self.0.iter().flat_map(|row| {
            let is_covered = |share: &f32| *share >= MIN_INK_COVERAGE / 2.0;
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
            row.split(|&share| share < MIN_INK_COVERAGE / 2.0)
                .any(|unbroken| unbroken.len() >= length)
        })
    }

    /// Bold text is much heavier than the same text in regular, and a little wider unless it is cut off.
    fn may_be_bold_of(&self, regular: &Self) -> bool {
        let weight = |text: &Self| text.0.iter().flatten().sum::<f32>();
        let growth = self.width() as f32 / regular.width() as f32;
        (0.97..1.3).contains(&growth) && weight(self) >= 1.3 * growth * weight(regular)
    }

    fn differs_from(&self, other: &Self) -> bool {
        let is_ruled = self.ruled_rows().zip(other.ruled_rows()).map(|(a, b)| a || b);
        let rows = self.0.iter().zip(other.0).zip(is_ruled).filter(|(_, is_ruled)| !is_ruled);
        let pairs = rows.flat_map(|((a, b), _)| a.windows(2).zip(b.windows(2)));
        let sums = pairs.map(|(a, b)| (a[0] + a[1], b[0] + b[1]));
        sums.filter(|&(a, b)| a.max(b) >= MIN_INK_COVERAGE && a.min(b) <= MAX_BLANK_COVERAGE)
            .count()
            >= MIN_DIFFERING_PAIRS
            && !self.may_be_bold_of(other)
            && !other.may_be_bold_of(self)
    }
}

/// Whether two pictures of one size show different texts. A change of colour, a line's change to or
/// from bold, and a rule under or through the text do not count.
pub fn show_different_texts(one: &Pixels, other: &Pixels) -> bool {
    if one == other {
        return false;
    }
    let (one, other) = (coverage(one), coverage(other));
    let has_text =
        |y: &usize| one[*y].iter().chain(&other[*y]).any(|&share| share > MAX_BLANK_COVERAGE);
    let rows: Vec<_> = (0..one.len().min(other.len())).filter(has_text).collect();
    rows.chunk_by(|above, below| above + 1 == *below).any(|line| {
        let line = line[0]..line[0] + line.len();
        Coverage(&one[line.clone()]).differs_from(&Coverage(&other[line]))
    })
}
