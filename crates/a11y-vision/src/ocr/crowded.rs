//! Finds labels that are crowded by artwork, as in games, so that their edges merge with the
//! artwork's.
//!
//! Such text is much darker or lighter than its surroundings, so thresholding the picture isolates
//! it.

use a11y_core::{Colour, Deadline, Pixels, Result};

use super::run::Run;
use super::{Area, blobs, layout};

const DARK_THRESHOLD: u8 = 110;
const LIGHT_THRESHOLD: u8 = 200;
/// A run with fewer letters is too often a fragment of the artwork.
const MIN_LETTERS: usize = 3;

/// Finds such runs outside the `known` areas.
pub(super) fn runs(picture: &Pixels, known: &[Area], deadline: &Deadline) -> Result<Vec<Run>> {
    let ink_tests: [fn(&Colour) -> bool; 2] = [
        |colour| colour.iter().all(|&channel| channel < DARK_THRESHOLD),
        |colour| colour.iter().all(|&channel| channel > LIGHT_THRESHOLD),
    ];
    let mut runs = Vec::new();
    for is_ink in ink_tests {
        let mut thresholded = picture.clone();
        for colour in thresholded.bytes_mut().as_chunks_mut().0 {
            *colour = if is_ink(colour) { [0; 3] } else { [u8::MAX; 3] };
        }
        runs.extend(layout::runs(blobs::find(&thresholded, deadline)?, &thresholded, deadline)?);
    }
    runs.retain(|run| {
        run.letter_count() >= MIN_LETTERS
            && known.iter().all(|area| area.intersection(run.area).is_none())
    });
    Ok(runs)
}
