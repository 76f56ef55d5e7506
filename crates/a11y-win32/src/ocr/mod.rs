//! The system's own text recognition, `Windows.Media.Ocr`.

mod enlarge;
mod lines;

use a11y_core::backend::{Ocr, TextLine};
use a11y_core::{Code, Deadline, Error, InPicture, Pixels, Projection, Rect, Result};
use windows::Graphics::Imaging::{BitmapPixelFormat, SoftwareBitmap};
use windows::Media::Ocr::{OcrEngine, OcrWord};
use windows::Security::Cryptography::CryptographicBuffer;

use crate::system::os_error;
use crate::wait::WorkerPool;
use lines::Word;

/// Images are enlarged by this factor, because the engine misses text of the size that user
/// interfaces use.
const ZOOM: f64 = 2.0;
/// The engine finds nothing in a very small image, such as that of one label.
const MIN_SIDE: usize = 64;

pub(crate) struct MediaOcr;

fn with_engine<T: Send + 'static>(
    deadline: &Deadline,
    work: impl FnOnce(&OcrEngine) -> windows::core::Result<T> + Send + 'static,
) -> Result<T> {
    static WORKERS: WorkerPool = WorkerPool::new();
    let outcome =
        WORKERS.run(deadline, move || work(&engine()?).map_err(os_error("recognise text")))?;
    outcome.ok_or_else(|| Error::new(Code::Timeout, "text recognition did not end in time"))?
}

fn engine() -> Result<OcrEngine> {
    let languages = OcrEngine::AvailableRecognizerLanguages().map_err(|_| {
        Error::new(Code::Unsupported, "this system has no text recognition (Windows.Media.Ocr)")
            .with_hint("use screenshot")
    })?;
    let first_language = |_| OcrEngine::TryCreateFromLanguage(&languages.GetAt(0)?);
    OcrEngine::TryCreateFromUserProfileLanguages().or_else(first_language).map_err(|_| {
        Error::new(Code::Unsupported, "no language for text recognition is installed")
            .with_hint("in Settings, add optical character recognition to a language")
    })
}

fn read(engine: &OcrEngine, picture: &Pixels) -> windows::core::Result<Vec<TextLine>> {
    let longest = picture.width().max(picture.height()) as f64;
    let zoom = ZOOM.min(f64::from(OcrEngine::MaxImageDimension()?) / longest);
    let [width, height] =
        [picture.width(), picture.height()].map(|n| ((n as f64 * zoom) as usize).max(1));
    let buffer =
        CryptographicBuffer::CreateFromByteArray(&enlarge::to_bgra(picture, width, height))?;
    let (width, height) = (width as i32, height as i32);
    let bitmap =
        SoftwareBitmap::CreateCopyFromBuffer(&buffer, BitmapPixelFormat::Bgra8, width, height)?;
    let to_original = Projection::<InPicture, InPicture> {
        from: Rect::new(0, 0, width, height),
        to: picture.bounds(),
    };
    let result = engine.RecognizeAsync(&bitmap)?.join()?;
    // The engine rotates the image about its centre to straighten the text, and reports bounds in
    // the rotated image.
    let (sine, cosine) = (result.TextAngle().and_then(|angle| angle.Value()).unwrap_or(0.0) as f32)
        .to_radians()
        .sin_cos();
    let word = |word: OcrWord| {
        let mut at = word.BoundingRect()?;
        let (x, y) =
            (at.X + (at.Width - width as f32) / 2.0, at.Y + (at.Height - height as f32) / 2.0);
        at.X += x * cosine - y * sine - x;
        at.Y += x * sine + y * cosine - y;
        let bounds =
            Rect::new(at.X as i32, at.Y as i32, at.Width.ceil() as i32, at.Height.ceil() as i32);
        Ok(Word { text: word.Text()?.to_string_lossy(), bounds: to_original.rect(bounds) })
    };
    let mut rows = Vec::new();
    for line in result.Lines()? {
        rows.push(line.Words()?.into_iter().map(word).collect::<windows::core::Result<_>>()?);
    }
    Ok(lines::regroup(rows))
}

impl Ocr for MediaOcr {
    fn read(&self, picture: &Pixels, deadline: &Deadline) -> Result<Vec<TextLine>> {
        if picture.bytes().is_empty() {
            return Ok(Vec::new());
        }
        let picture = enlarge::pad(picture, MIN_SIDE);
        with_engine(deadline, move |engine| read(engine, &picture))
    }

    fn describe(&self, deadline: &Deadline) -> Result<String> {
        with_engine(deadline, |engine| {
            Ok(format!("Windows.Media.Ocr, {}", engine.RecognizerLanguage()?.LanguageTag()?))
        })
    }
}
