//! `screenshot`, and the small picture that an action can add to its report.

use std::time::Duration;

use a11y_core::backend::Audience;
use a11y_core::selector::Selector;
use a11y_core::{Error, Projection, Result};
use a11y_vision::{ImageFormat, annotate, encode, fit_size, resized};

use crate::capture::annotation::find_boxes;
use crate::capture::frames::add_frame;
use crate::capture::subject::{Subject, WindowChoice};
use crate::command::capture::ScreenshotCommand;
use crate::report::capture::ScreenshotReport;
use crate::runtime::files::{PendingFile, write_temporary};
use crate::screen::camera::Shot;
use crate::snapshot::reader::Reader;
use crate::snapshot::survey::DesktopState;
use crate::snapshot::window::Scope;

/// Models shrink a picture that is longer or larger than this, and would then be wrong about its pixels.
const MAX_SIDE: usize = 1568;
const MAX_AREA: usize = 1_190_000;
/// Clients refuse a result of over a megabyte, and Base64 adds a third.
const MAX_PNG_BYTES: usize = 720_000;
const MIN_WIDTH: usize = 16;
const RESULT_SIDE: usize = 640;

const EXTENSIONS: [(&str, ImageFormat); 3] =
    [(".png", ImageFormat::Png), (".jpg", ImageFormat::Jpeg), (".jpeg", ImageFormat::Jpeg)];

/// How a shot is to be turned into a screenshot.
#[derive(Default)]
struct Encoding<'a> {
    size: (usize, usize),
    annotate: Option<&'a Selector>,
    format: Option<ImageFormat>,
    file: Option<PendingFile>,
}

pub(crate) fn take_screenshot(
    reader: &Reader,
    command: &ScreenshotCommand,
) -> Result<ScreenshotReport> {
    if command.max_width.is_some_and(|width| width < MIN_WIDTH) {
        return Err(Error::invalid(format!("max_width must be {MIN_WIDTH} or more")));
    }
    let (mut format, mut file) = (command.format, None);
    if let Some(output) = &command.output {
        let by_extension = output.format(&EXTENSIONS)?;
        if *format.get_or_insert(by_extension) != by_extension {
            return Err(Error::invalid("format does not agree with the ending of path"));
        }
        file = Some(PendingFile::create(&reader.call, output)?);
    }
    let reader = &reader.allowing(reader.call.target_timeout())?;
    let mut subject = Subject::resolve(reader, &command.area, Audience::Model)?;
    let shot = subject.shoot(&reader.call)?;
    let is_saved = file.is_some() || reader.call.profile.is_in_shell();
    let size = match command.max_width {
        None => fit_size(&shot.pixels, MAX_SIDE, MAX_SIDE, MAX_AREA),
        Some(width) if is_saved => fit_size(&shot.pixels, width, usize::MAX, usize::MAX),
        Some(width) => fit_size(&shot.pixels, width.min(MAX_SIDE), MAX_SIDE, usize::MAX),
    };
    encode_screenshot(
        reader,
        subject,
        shot,
        Encoding { size, annotate: command.annotate.as_ref(), format, file },
    )
}

/// A small picture of the window that was acted on, or of the dialog that it now shows.
pub(crate) fn screenshot_of_result(reader: &Reader, scope: &Scope) -> Result<ScreenshotReport> {
    let reader = &reader.allowing(Duration::ZERO)?;
    let desktop = DesktopState::read(reader)?;
    let mut subject =
        Subject::of_window(reader, scope, &desktop, WindowChoice::Frontmost, Audience::Model)?;
    let shot = subject.shoot(&reader.call)?;
    let shot = subject.camera.retake_until_still(&reader.call, shot)?;
    let size = fit_size(&shot.pixels, RESULT_SIDE, RESULT_SIDE, usize::MAX);
    encode_screenshot(reader, subject, shot, Encoding { size, ..Encoding::default() })
}

fn encode_screenshot(
    reader: &Reader,
    subject: Subject,
    shot: Shot,
    encoding: Encoding,
) -> Result<ScreenshotReport> {
    let mut picture = resized(&shot.pixels, encoding.size)?;
    let (bounds, label) = (picture.bounds(), subject.label.clone());
    let mut legend = Vec::new();
    if let Some(selector) = encoding.annotate {
        let (marks, entries) = find_boxes(
            reader,
            subject,
            &shot,
            Projection { from: shot.area, to: bounds },
            selector,
        )?;
        annotate(picture.to_mut(), &marks);
        legend = entries;
    }
    let mut format = encoding.format.unwrap_or(ImageFormat::Png);
    let mut bytes = encode(&picture, format)?;
    // A client refuses a reply that is too large, whatever format was asked for.
    let is_inline = encoding.file.is_none() && !reader.call.profile.is_in_shell();
    if (encoding.format.is_none() || is_inline) && bytes.len() > MAX_PNG_BYTES {
        format = ImageFormat::Jpeg;
        bytes = encode(&picture, format)?;
    }
    let extension = EXTENSIONS
        .iter()
        .find(|(_, known)| *known == format)
        .map_or("", |(extension, _)| extension);
    let path = match encoding.file {
        Some(file) => Some(file.write(&bytes)?),
        None if is_inline => None,
        None => Some(write_temporary(&reader.call, extension, &bytes)?),
    };
    Ok(ScreenshotReport {
        subject: label,
        size: encoding.size,
        scaled_from: (shot.area.width != bounds.width)
            .then_some((shot.area.width, shot.area.height)),
        format,
        path,
        bytes,
        caveats: shot.caveats(),
        legend,
        frame: add_frame(reader, shot, bounds, Vec::new(), 0..0),
    })
}
