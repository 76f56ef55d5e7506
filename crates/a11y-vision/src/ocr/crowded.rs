//! Labels that artwork crowds, as in games, where their edges run into its edges.
//!
//! Such text is far darker or lighter than what is around it, so it stands alone once all the
//! shades between are taken out.

use a11y_core::{Colour, Deadline, Pixels, Result};

use super::run::Run;
use super::{Area, blobs, layout};

const DARK: u8 = 110;
const LIGHT: u8 = 200;
/// Fewer are too often scraps of the artwork.
const FEWEST_LETTERS: usize = 3;

/// The runs that this finds outside the areas that are `known`.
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
