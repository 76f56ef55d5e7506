//! `screenshot`, and the picture of what came of an action.

use std::path::PathBuf;
use std::time::Duration;

use a11y_core::backend::Audience;
use a11y_core::selector::Selector;
use a11y_core::{Error, Projection, Result};
use a11y_vision::{ImageFormat, annotate, encode, fitted, resized};
use serde::Serialize;

use crate::capture::exports::{CaptureArea, Shot};
use crate::capture::subject::Subject;
use crate::files::{self, PendingFile};
use crate::{Call, DEFAULT_WAIT, OutputFile};

/// Models shrink a picture that is longer or larger, and would then be wrong about its pixels.
const LONGEST_SIDE: usize = 1568;
const LARGEST_AREA: usize = 1_190_000;
/// Clients refuse a result of over a megabyte, and Base64 adds a third.
const LARGEST_PNG: usize = 720_000;
const NARROWEST: usize = 16;
const SMALL_SIDE: usize = 640;

const ENDINGS: [(&str, ImageFormat); 3] =
    [(".png", ImageFormat::Png), (".jpg", ImageFormat::Jpeg), (".jpeg", ImageFormat::Jpeg)];

#[derive(Clone, Debug, Default)]
pub struct ScreenshotOptions {
    pub annotate: Option<Selector>,
    pub max_width: Option<usize>,
    pub format: Option<ImageFormat>,
    pub output: Option<OutputFile>,
}

/// A picture. It prints as the text of `a11y screenshot`.
#[derive(Clone, Serialize)]
#[non_exhaustive]
pub struct Screenshot {
    /// Its id, such as `f3`. For 30 seconds, its pixels can be pointed at.
    pub frame: String,
    /// In pixels.
    pub width: usize,
    /// In pixels.
    pub height: usize,
    /// `image/png` or `image/jpeg`.
    pub mime_type: &'static str,
    /// The file that it was saved in, if it was.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<PathBuf>,
    /// The encoded picture.
    #[serde(skip)]
    pub bytes: Vec<u8>,
    /// What it is of, what covers that, and the legend.
    pub lines: Vec<String>,
}

impl std::fmt::Debug for Screenshot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Screenshot").field("lines", &self.lines).finish_non_exhaustive()
    }
}

impl Call<'_> {
    pub fn screenshot(
        &self,
        extent: &CaptureArea,
        options: &ScreenshotOptions,
    ) -> Result<Screenshot> {
        if options.max_width.is_some_and(|width| width < NARROWEST) {
            return Err(Error::invalid(format!("max_width must be {NARROWEST} or more")));
        }
        let named = options.output.as_ref().map(|output| output.kind(&ENDINGS)).transpose()?;
        if named.zip(options.format).is_some_and(|(named, format)| named != format) {
            return Err(Error::invalid("format does not agree with the ending of path"));
        }
        let draft = options.output.as_ref().map(|output| output.begin(self)).transpose()?;
        let call = self.allowing(DEFAULT_WAIT)?;
        let mut subject = call.subject(extent, Audience::Model)?;
        let shot = subject.shoot(&call)?;
        let size = match options.max_width {
            None => fitted(&shot.pixels, LONGEST_SIDE, LONGEST_SIDE, LARGEST_AREA),
            Some(width) if draft.is_some() || self.caller.in_shell => {
                fitted(&shot.pixels, width, usize::MAX, usize::MAX)
            }
            Some(width) => fitted(&shot.pixels, width.min(LONGEST_SIDE), LONGEST_SIDE, usize::MAX),
        };
        call.develop(
            subject,
            shot,
            size,
            options.annotate.as_ref(),
            named.or(options.format),
            draft,
        )
    }

    /// A small picture of the window that this call last acted on, or of the dialog that it now shows.
    pub fn screenshot_of_result(&self) -> Result<Screenshot> {
        let call = self.allowing(Duration::ZERO)?;
        let scope = self.acted_on.lock().clone();
        let scope = scope.ok_or_else(|| Error::invalid("no window was acted on"))?;
        let mut subject = call.window_in(&scope, call.survey()?, true, Audience::Model)?;
        let shot = subject.shoot(&call)?;
        let shot = subject.camera.at_rest(shot, &call.deadline)?;
        let size = fitted(&shot.pixels, SMALL_SIDE, SMALL_SIDE, usize::MAX);
        call.develop(subject, shot, size, None, None, None)
    }

    fn develop(
        &self,
        subject: Subject,
        shot: Shot,
        (width, height): (usize, usize),
        boxed: Option<&Selector>,
        format: Option<ImageFormat>,
        draft: Option<PendingFile>,
    ) -> Result<Screenshot> {
        let mut lines = shot.caveats();
        let mut picture = resized(&shot.pixels, (width, height))?;
        let (bounds, label) = (picture.bounds(), subject.label.clone());
        if let Some(selector) = boxed {
            let (marks, legend) =
                self.marks(subject, &shot, Projection { from: shot.area, to: bounds }, selector)?;
            annotate(picture.to_mut(), &marks);
            lines.extend(legend);
        }
        let mut chosen = format.unwrap_or(ImageFormat::Png);
        let mut bytes = encode(&picture, chosen)?;
        // A client refuses a reply that is too large, whatever format was asked for.
        let is_inline = draft.is_none() && !self.caller.in_shell;
        if (format.is_none() || is_inline) && bytes.len() > LARGEST_PNG {
            chosen = ImageFormat::Jpeg;
            bytes = encode(&picture, chosen)?;
        }
        let ending =
            ENDINGS.iter().find(|(_, format)| *format == chosen).map_or("", |(ending, _)| ending);
        let path = match draft {
            Some(draft) => Some(draft.write(&bytes)?),
            None => {
                self.caller.in_shell.then(|| self.write_temporary(ending, &bytes)).transpose()?
            }
        };
        let scaled = match shot.area {
            area if area.width == bounds.width => String::new(),
            area => format!(", scaled from {}x{}", area.width, area.height),
        };
        let saved = path.as_ref().map(|path| format!(", saved as {}", files::shown(path)));
        let frame = self.add_frame(shot, bounds, Vec::new(), 0..0);
        lines.insert(
            0,
            format!(
                "screenshot [{frame}] {width}x{height} of {label}{scaled}{}",
                saved.unwrap_or_default()
            ),
        );
        Ok(Screenshot {
            frame: frame.to_string(),
            width,
            height,
            mime_type: chosen.mime_type(),
            path,
            bytes,
            lines,
        })
    }
}
