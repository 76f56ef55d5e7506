//! OCR with the system's Tesseract, which is found at run time.
//!
//! Tesseract expects a printed page, and misses much of the text in a screenshot. So this module
//! finds the labels itself, and gives Tesseract each one as a separate page.

mod blobs;
mod crowded;
mod edges;
mod ink;
mod labels;
mod languages;
mod layout;
mod monospace;
mod page;
mod program;
mod recognise;
mod run;
mod tsv;

use a11y_core::backend::{Ocr, TextLine};
use a11y_core::{Code, Deadline, Error, InPicture, Pixels, Rect, Result};

use labels::Label;
use languages::languages;
use run::Run;

type Area = Rect<InPicture>;

/// A little more than an 8K display has.
const MAX_PIXELS: usize = 36_000_000;

pub struct Tesseract;

impl Ocr for Tesseract {
    fn read(&self, picture: &Pixels, deadline: &Deadline) -> Result<Vec<TextLine>> {
        let languages = languages(deadline)?;
        if picture.width() * picture.height() > MAX_PIXELS {
            return Err(too_complex_error());
        }
        let read = |runs: Vec<Run>| {
            recognise::words(&runs, picture, &languages, deadline)
                .map(|words| labels::read(&runs, words))
        };
        let mut found = read(layout::runs(blobs::find(picture, deadline)?, picture, deadline)?)?;
        let known: Vec<_> = found.iter().filter_map(Label::confident_area).collect();
        match crowded::runs(picture, &known, deadline).and_then(read) {
            Ok(mut more) => {
                more.retain(|label| {
                    label.confident_area().is_some() || label.is_word_missing_from(&found)
                });
                found.extend(more);
            }
            // A texture can break into too many blobs. That is no reason to discard the labels that
            // were already found.
            Err(_) => deadline.check()?,
        }
        Ok(labels::lines(found))
    }

    fn describe(&self, deadline: &Deadline) -> Result<String> {
        let about = program::tesseract(&["--version"], Vec::new(), deadline)?;
        let version = about.split_whitespace().nth(1).unwrap_or("of unknown version");
        Ok(format!("Tesseract {version}, {}", languages(deadline)?))
    }
}

fn too_complex_error() -> Error {
    Error::new(Code::Unsupported, "the picture has too much in it to read at once")
        .with_hint("read a smaller region")
}
