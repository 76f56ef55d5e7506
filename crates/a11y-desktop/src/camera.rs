use std::path::Path;

use a11y_core::Rect;
use a11y_engine::{
    CaptureArea, Command, ImageFormat, Outcome, OutputFile, Recognition, Screenshot,
    ScreenshotCommand, VideoCommand,
};

use crate::client::{Client, path_to_string};
use crate::{Locator, Result};

/// The pixels of a display, a window or an element, which are looked up afresh on each use.
///
/// ```no_run
/// let game = a11y_desktop::Desktop::new().window("game");
/// let read = game.camera().ocr()?;
/// if let Some(start) = read.text.iter().find(|line| line.text == "Start") {
///     println!("{}", game.locator(&start.reference).click()?);
/// }
/// let picture = game.camera().save("game.png")?;
/// println!("{}", game.point(&picture.frame, 120, 40).click()?);
/// # Ok::<(), a11y_desktop::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Camera {
    client: Client,
    subject: Subject,
    region: Option<[i32; 4]>,
    annotate: Option<String>,
    max_width: Option<usize>,
    format: Option<ImageFormat>,
    fps: Option<u32>,
    overwrite: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Subject {
    Display(String),
    Element(Locator),
}

impl Camera {
    pub(crate) fn new(client: Client, subject: Subject) -> Self {
        let (region, annotate, max_width, format, fps, overwrite) = Default::default();
        Self { client, subject, region, annotate, max_width, format, fps, overwrite }
    }

    /// Only this part of a window or a display, in the units of [`Bounds`](crate::Bounds).
    #[must_use]
    pub fn region(self, x: i32, y: i32, width: i32, height: i32) -> Self {
        Self { region: Some([x, y, width, height]), ..self }
    }

    /// Draws a box, tagged with its ref, around each match of `selector`.
    #[must_use]
    pub fn annotate(self, selector: impl Into<String>) -> Self {
        Self { annotate: Some(selector.into()), ..self }
    }

    /// Shrinks a screenshot to this width, in place of the size that models accept.
    #[must_use]
    pub fn max_width(self, pixels: usize) -> Self {
        Self { max_width: Some(pixels), ..self }
    }

    /// By default a screenshot is a PNG, unless that would be too large for a model.
    #[must_use]
    pub fn format(self, format: ImageFormat) -> Self {
        Self { format: Some(format), ..self }
    }

    /// The pictures that a recording takes each second: 10 by default.
    #[must_use]
    pub fn fps(self, fps: u32) -> Self {
        Self { fps: Some(fps), ..self }
    }

    /// Lets it replace a file.
    #[must_use]
    pub fn overwrite(self) -> Self {
        Self { overwrite: true, ..self }
    }

    /// Takes a picture.
    pub fn screenshot(&self) -> Result<Screenshot> {
        self.capture(None)
    }

    /// Takes a picture, and saves it as a `.png` or a `.jpg`.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<Screenshot> {
        self.capture(Some(self.output(path.as_ref())?))
    }

    /// Reads the text in it.
    pub fn ocr(&self) -> Result<Recognition> {
        self.client.execute(Command::Ocr(self.area()?))
    }

    /// Records a whole window or display as a `.gif` or an `.mp4`, until [`Desktop::stop_recording`](crate::Desktop::stop_recording),
    /// or until the last clone of the desktop is dropped.
    pub fn record(&self, path: impl AsRef<Path>) -> Result<Outcome> {
        let output = self.output(path.as_ref())?;
        self.client.execute(Command::StartVideo(VideoCommand {
            area: self.area()?,
            output,
            fps: self.fps,
        }))
    }

    fn capture(&self, output: Option<OutputFile>) -> Result<Screenshot> {
        let annotate =
            self.annotate.as_deref().map(|text| self.client.parse(text, str::parse)).transpose()?;
        let Self { max_width, format, .. } = *self;
        self.client.execute(Command::Screenshot(ScreenshotCommand {
            area: self.area()?,
            annotate,
            max_width,
            format,
            output,
        }))
    }

    fn output(&self, path: &Path) -> Result<OutputFile> {
        Ok(OutputFile { path: path_to_string(path)?, overwrite: self.overwrite })
    }

    fn area(&self) -> Result<CaptureArea> {
        let region = self.region.map(|[x, y, width, height]| Rect::new(x, y, width, height));
        Ok(match &self.subject {
            Subject::Display(name) => {
                CaptureArea { display: Some(name.clone()), region, ..CaptureArea::default() }
            }
            Subject::Element(locator) => {
                CaptureArea { target: locator.target()?, region, display: None }
            }
        })
    }
}
