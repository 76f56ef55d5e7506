//! Pads an image and scales it up for the OCR engine.

use a11y_core::Pixels;

/// Extends a non-empty image to the right and downwards, in its corner's colour, until each side has
/// `least` pixels.
pub(super) fn pad(picture: &Pixels, least: usize) -> Pixels {
    let (width, height) = (picture.width().max(least), picture.height().max(least));
    let mut padded = Pixels::filled(width, height, picture.row(0)[0]);
    padded.paste(picture, 0, 0);
    padded
}

/// For each new pixel, the two source pixels that it lies between and the weight of the second in
/// 256ths.
fn sample_positions(old: usize, new: usize) -> Vec<(usize, usize, u32)> {
    let sample = |at: usize| {
        let exact = ((at as f64 + 0.5) * old as f64 / new as f64 - 0.5).max(0.0);
        let first = (exact as usize).min(old - 1);
        (first, (first + 1).min(old - 1), (exact.fract() * 256.0) as u32)
    };
    (0..new).map(sample).collect()
}

/// Resizes a non-empty image with bilinear interpolation, and converts it to opaque BGRA.
pub(super) fn to_bgra(picture: &Pixels, width: usize, height: usize) -> Vec<u8> {
    let mix = |a: u8, b: u8, weight: u32| {
        ((u32::from(a) * (256 - weight) + u32::from(b) * weight) >> 8) as u8
    };
    let columns = sample_positions(picture.width(), width);
    let mut bytes = Vec::with_capacity(width * height * 4);
    for (above, below, y_weight) in sample_positions(picture.height(), height) {
        let (above, below) = (picture.row(above), picture.row(below));
        for &(left, right, x_weight) in &columns {
            let [blue, green, red] = [2, 1, 0].map(|channel| {
                let [upper, lower] = [above, below]
                    .map(|row| mix(row[left][channel], row[right][channel], x_weight));
                mix(upper, lower, y_weight)
            });
            bytes.extend([blue, green, red, 0xff]);
        }
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    /// microsoft/PowerToys does the same for its Text Extractor, in `ImageMethods.PadImage`.
    #[test]
    fn a_small_image_is_padded_and_its_pixels_stay_in_place() {
        let mut picture = Pixels::filled(4, 1, [9; 3]);
        picture.row_mut(0)[1] = [0; 3];
        let padded = pad(&picture, 2);
        assert_eq!([padded.row(0), padded.row(1)], [picture.row(0), &[[9; 3]; 4]]);
    }

    #[test]
    fn an_edge_is_smoothed_and_the_channels_are_reversed() {
        let mut picture = Pixels::filled(2, 1, [0; 3]);
        picture.row_mut(0)[1] = [200, 0, 0];
        let expected = [0, 50, 150, 200].map(|red| [0, 0, red, 0xff]);
        assert_eq!(to_bgra(&picture, 4, 1), expected.concat());
    }
}
