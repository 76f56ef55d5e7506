//! The tools for pixels.

use a11y_core::{Error, Result};
use a11y_engine::{
    CaptureArea, ImageFormat, OutputFile, RecordOptions, ScreenshotOptions, TargetSpec,
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::actions::given;
use crate::{Job, Reach, Reply, Spec};

#[derive(Deserialize, JsonSchema)]
struct Part {
    /// Only this element
    target: Option<String>,
    /// x,y,width,height in the window or display
    region: Option<String>,
    /// In place of a window: a name, primary or all
    display: Option<String>,
}

impl Part {
    fn of(self, window: Option<&str>) -> Result<CaptureArea> {
        Ok(CaptureArea {
            place: TargetSpec::new(self.target.as_deref(), window)?,
            region: given(self.region).map(|region| region.parse()).transpose()?,
            display: given(self.display),
        })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Format {
    Png,
    Jpeg,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Screenshot {
    /// As in tree
    window: Option<String>,
    #[serde(flatten)]
    part: Part,
    /// A selector: box its matches, tagged with refs
    annotate: Option<String>,
    /// In pixels
    max_width: Option<usize>,
    /// Default: png
    format: Option<Format>,
    /// Save it, and do not show it
    path: Option<String>,
    /// Replace the file
    #[serde(default)]
    overwrite: bool,
}

impl Spec for Screenshot {
    const NAME: &str = "screenshot";
    const REACH: Reach = Reach::Replaces;
    const ABOUT: &str =
        "Take a picture, for what the tree does not show. Its id (f3) is the frame for x and y.";
    const POSITIONAL: &[&str] = &["window"];

    fn prepare(self) -> Result<Job> {
        let extent = self.part.of(self.window.as_deref())?;
        let options = ScreenshotOptions {
            annotate: given(self.annotate).map(|selector| selector.parse()).transpose()?,
            max_width: self.max_width,
            format: self.format.map(|format| match format {
                Format::Png => ImageFormat::Png,
                Format::Jpeg => ImageFormat::Jpeg,
            }),
            output: given(self.path).map(|path| OutputFile { path, overwrite: self.overwrite }),
        };
        Ok(Box::new(move |call| call.screenshot(&extent, &options).map(Reply::of_picture)))
    }
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Ocr {
    /// As in tree
    window: Option<String>,
    #[serde(flatten)]
    part: Part,
}

impl Spec for Ocr {
    const NAME: &str = "ocr";
    const ABOUT: &str =
        "Read the text in pixels, where there is no tree. Each line has a ref to click.";
    const POSITIONAL: &[&str] = &["window"];

    fn prepare(self) -> Result<Job> {
        let extent = self.part.of(self.window.as_deref())?;
        Ok(Box::new(move |call| call.ocr(&extent).map(Reply::of)))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    Start,
    Stop,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Record {
    /// What to do
    action: Action,
    /// A .gif or .mp4
    path: Option<String>,
    /// As in tree. Default: the display
    window: Option<String>,
    /// As in screenshot
    display: Option<String>,
    /// Default: 10
    fps: Option<u32>,
    /// Replace the file
    #[serde(default)]
    overwrite: bool,
}

impl Spec for Record {
    const NAME: &str = "record";
    const REACH: Reach = Reach::Replaces;
    const ABOUT: &str = "Record a video of a window or a display.";
    const POSITIONAL: &[&str] = &["action"];
    const MUTATES: bool = true;
    const SHOWS_RESULT: bool = false;
    const IS_STEP: bool = false;

    fn prepare(self) -> Result<Job> {
        if matches!(self.action, Action::Stop) {
            return Ok(Box::new(|call| call.stop_recording().map(Reply::of_action)));
        }
        let path =
            given(self.path).ok_or_else(|| Error::invalid("start needs path: a .gif or .mp4"))?;
        let place = TargetSpec::new(None, self.window.as_deref())?;
        // A job that is worth recording often goes on in other windows than the last one used.
        let display = given(self.display).or(place.window.is_none().then(|| "primary".to_owned()));
        let extent = CaptureArea { place, region: None, display };
        let options =
            RecordOptions { output: OutputFile { path, overwrite: self.overwrite }, fps: self.fps };
        Ok(Box::new(move |call| call.start_recording(&extent, &options).map(Reply::of_action)))
    }
}
