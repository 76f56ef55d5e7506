//! Text recognition through Vision.

use a11y_core::backend::{Ocr, TextLine};
use a11y_core::{Code, Deadline, Error, InPicture, Pixels, Rect, Result};
use parking_lot::Mutex;

use crate::Mac;
use crate::host::RecognizedLine;

fn to_text_line(line: RecognizedLine, picture: Rect<InPicture>) -> TextLine {
    let [x, y, width, height] = line.bounds;
    let [total_width, total_height] = [picture.width, picture.height].map(f64::from);
    let [x, y, width, height] = [
        x * total_width,
        (1.0 - y - height) * total_height,
        width * total_width,
        height * total_height,
    ]
    .map(|number| number.round() as i32);
    TextLine {
        text: line.text,
        bounds: Rect::new(x, y, width, height),
        confidence: (line.confidence.clamp(0.0, 1.0) * 100.0).round() as u8,
    }
}

impl Ocr for Mac {
    fn read(&self, picture: &Pixels, deadline: &Deadline) -> Result<Vec<TextLine>> {
        static OCR_LOCK: Mutex<()> = Mutex::new(());
        let copy = picture.clone();
        let read = self.run_exclusive(&OCR_LOCK, deadline, move |host| host.recognize(&copy))?;
        let read =
            read.ok_or_else(|| Error::new(Code::Timeout, "the text was not read in time"))?;
        Ok(TextLine::in_reading_order(
            read.into_iter().map(|read| to_text_line(read, picture.bounds())).collect(),
        ))
    }

    fn describe(&self, _: &Deadline) -> Result<String> {
        Ok(format!("Vision, for {}", self.host.languages()?.join(" ")))
    }
}
