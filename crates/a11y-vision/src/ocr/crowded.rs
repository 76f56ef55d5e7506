//! Finds labels that are crowded by artwork, as in games, so that their edges merge with the
//! artwork's.
//!
//! Such text is much darker or lighter than its surroundings, so thresholding the picture isolates
//! it.

use a11y_core::{Colour, Deadline, Pixels, Result};

use super::run::Run;
use super::{Area, blobs, layout};

const DARK: u8 = 110;
const LIGHT: u8 = 200;
/// A run with fewer letters is too often a fragment of the artwork.
const FEWEST_LETTERS: usize = 3;

/// Finds such runs outside the `known` areas.
pub(super) fn runs(picture: &Pixels, known: &[Area], deadline: &Deadline) -> Result<Vec<Run>> {
    let inks: [fn(&Colour) -> bool; 2] = [
        |colour| colour.iter().all(|&part| part < DARK),
        |colour| colour.iter().all(|&part| part > LIGHT),
    ];
    let mut runs = Vec::new();
    for is_ink in inks {
        let mut stark = picture.clone();
        for colour in stark.bytes_mut().as_chunks_mut().0 {
            *colour = if is_ink(colour) { [0; 3] } else { [u8::MAX; 3] };
        }
        runs.extend(layout::runs(blobs::find(&stark, deadline)?, &stark, deadline)?);
    }
    runs.retain(|run| {
        run.letters() >= FEWEST_LETTERS
            && known.iter().all(|area| area.intersection(run.area).is_none())
    });
    Ok(runs)
}
