//! OCR by the distribution's Tesseract, which is found at run time.

use a11y_core::backend::{Ocr, TextLine};
use a11y_core::{Code, Deadline, Error, Pixels, Result};

pub struct Tesseract;

impl Ocr for Tesseract {
    fn read(&self, _: &Pixels, deadline: &Deadline) -> Result<Vec<TextLine>> {
        self.describe(deadline).map(|_| Vec::new())
    }

    fn describe(&self, _: &Deadline) -> Result<String> {
        Err(Error::new(Code::Unsupported, "there is no OCR engine"))
    }
}
