//! Separates text (ink) from its background (paper), whatever their colours.

use a11y_core::{Colour, Pixels};

use super::Area;
use crate::compare::distance;

/// Returns a function that maps a word's colours to greys, with white paper and black ink.
pub(super) fn greyscale_mapping(word: &Pixels) -> impl Fn(Colour) -> u8 + use<> {
    let paper = median_colour(&mut border_pixels(word));
    let from_paper = move |colour: Colour| [0, 1, 2].map(|i| colour[i] as f32 - paper[i] as f32);
    let colours = word.bytes().as_chunks().0.iter().copied();
    // Use the mean colour of the ink, in which the coloured fringes of subpixel text cancel out.
    let ink = colours.clone().filter(|&colour| distance(colour, paper) > 16).map(from_paper);
    let ink = ink.fold([0.0; 3], |sum, colour| [0, 1, 2].map(|i| sum[i] + colour[i]));
    let depth = move |colour| from_paper(colour).iter().zip(ink).map(|(a, b)| a * b).sum::<f32>();
    let deepest = colours.map(depth).fold(1.0, f32::max);
    move |colour| (255.0 * (1.0 - (depth(colour) / deepest).max(0.0))) as u8
}

/// Whether the area contrasts with a uniform background, which the specks of a photograph do not.
pub(super) fn stands_out(area: Area, picture: &Pixels) -> bool {
    let Some(area) = padded(area, picture) else { return false };
    let part = picture.crop(area);
    let mut border_pixels = border_pixels(&part);
    let paper = median_colour(&mut border_pixels);
    let colours = part.bytes().as_chunks().0.iter();
    let contrast = colours.map(|&colour| distance(colour, paper)).max().unwrap_or(0);
    let uniform = border_pixels.iter().filter(|&&colour| distance(colour, paper) <= contrast / 12);
    uniform.count() * 2 > border_pixels.len()
}

/// Adds one pixel of background on each side, within the bounds of the picture.
pub(super) fn padded(area: Area, picture: &Pixels) -> Option<Area> {
    area.inflate(1).intersection(picture.bounds())
}

fn border_pixels(part: &Pixels) -> Vec<Colour> {
    let (last_row, last_column) = (part.height() - 1, part.width() - 1);
    let sides = (0..=last_row).flat_map(|y| [part.row(y)[0], part.row(y)[last_column]]);
    sides.chain([part.row(0), part.row(last_row)].concat()).collect()
}

fn median_colour(colours: &mut [Colour]) -> Colour {
    let brightness = |colour: &Colour| colour.map(u16::from).iter().sum::<u16>();
    *colours.select_nth_unstable_by_key(colours.len() / 2, brightness).1
}
