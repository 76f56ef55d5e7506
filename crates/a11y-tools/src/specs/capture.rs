//! The tools for pixels.

use a11y_core::{Error, Result};
use a11y_engine::{
    CaptureArea, Command, ImageFormat, OutputFile, ScreenshotCommand, TargetSpec, VideoCommand,
};
use a11y_flow::Request;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::spec::{Impact, Spec};
use crate::specs::shared::nonblank;

#[derive(Deserialize, JsonSchema)]
struct AreaArguments {
    /// Only this element
    target: Option<String>,
    /// x,y,width,height in the window or display
    region: Option<String>,
    /// In place of a window: a name, primary or all
    display: Option<String>,
}

impl AreaArguments {
    fn parse(self, window: Option<&str>) -> Result<CaptureArea> {
        Ok(CaptureArea {
            target: TargetSpec::parse(self.target.as_deref(), window)?,
            region: nonblank(self.region).map(|region| region.parse()).transpose()?,
            display: nonblank(self.display),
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
    area: AreaArguments,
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
    const IMPACT: Option<Impact> = Some(Impact::Replaces);
    const ABOUT: &str =
        "Take a picture, for what the tree does not show. Its id (f3) is the frame for x and y.";
    const POSITIONAL: &[&str] = &["window"];

    fn into_request(self) -> Result<Request> {
        let area = self.area.parse(self.window.as_deref())?;
        let command = ScreenshotCommand {
            area,
            annotate: nonblank(self.annotate).map(|selector| selector.parse()).transpose()?,
            max_width: self.max_width,
            format: self.format.map(|format| match format {
                Format::Png => ImageFormat::Png,
                Format::Jpeg => ImageFormat::Jpeg,
            }),
            output: nonblank(self.path).map(|path| OutputFile { path, overwrite: self.overwrite }),
        };
        Ok(Command::Screenshot(command).into())
    }
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Ocr {
    /// As in tree
    window: Option<String>,
    #[serde(flatten)]
    area: AreaArguments,
}

impl Spec for Ocr {
    const ABOUT: &str = "Read the text in pixels, where there is no tree. Each line has a ref to click. It can miss text, so it proves no absence.";
    const POSITIONAL: &[&str] = &["window"];

    fn into_request(self) -> Result<Request> {
        let area = self.area.parse(self.window.as_deref())?;
        Ok(Command::Ocr(area).into())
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
    const IMPACT: Option<Impact> = Some(Impact::Replaces);
    const ABOUT: &str = "Record a video of a window or a display.";
    const POSITIONAL: &[&str] = &["action"];
    const TAKES_CALL_OPTIONS: bool = false;

    fn into_request(self) -> Result<Request> {
        if matches!(self.action, Action::Stop) {
            return Ok(Command::StopVideo.into());
        }
        let path = nonblank(self.path)
            .ok_or_else(|| Error::invalid("start needs path: a .gif or .mp4"))?;
        let target = TargetSpec::parse(None, self.window.as_deref())?;
        // A job that is worth recording often goes on in other windows than the last one used.
        let display =
            nonblank(self.display).or(target.window.is_none().then(|| "primary".to_owned()));
        let area = CaptureArea { target, region: None, display };
        let output = OutputFile { path, overwrite: self.overwrite };
        Ok(Command::StartVideo(VideoCommand { area, output, fps: self.fps }).into())
    }
}
