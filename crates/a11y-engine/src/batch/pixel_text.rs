//! `ocr_text`: a step's target is a line of text in its window's pixels.

use std::time::Duration;

use a11y_core::outline::DEFAULT_BUDGET;
use a11y_core::text::{filter_by_name, quote_short};
use a11y_core::{Code, Error, Result};

use crate::capture::ocr::read_pixels;
use crate::command::capture::CaptureArea;
use crate::command::target::{Target, TargetSpec};
use crate::command::window_spec::WindowSpec;
use crate::query::retry::retry;
use crate::render::capture::ocr_lines;
use crate::snapshot::reader::Reader;
use crate::timing::WAIT_TIMEOUT;

const MAX_LISTED_LINES: usize = 20;

/// Waits for exactly one line to read `text`, and returns its ref.
pub(crate) fn wait_for_pixel_text(
    reader: &Reader,
    window: Option<WindowSpec>,
    text: &str,
    timeout: Option<Duration>,
) -> Result<Target> {
    let timeout = reader.call.timeout_or(timeout, WAIT_TIMEOUT);
    let reader = &reader.allowing(timeout)?;
    let area = CaptureArea { target: TargetSpec::of_window(window), ..CaptureArea::default() };
    let quoted = quote_short(text);
    retry(&reader.call, timeout, |_| {
        let report = read_pixels(reader, &area)?;
        match filter_by_name(text, &report.text.iter().collect::<Vec<_>>(), |line| &line.text)[..] {
            [only] => only.reference.parse(),
            [] => {
                let (lines, _) = ocr_lines(&report, DEFAULT_BUDGET);
                Err(Error::new(Code::NotFound, format!("no line of pixels reads {quoted}"))
                    .with_details(lines.into_iter().take(MAX_LISTED_LINES)))
            }
            ref several => Err(Error::new(
                Code::Ambiguous,
                format!("{} lines of pixels read {quoted}", several.len()),
            )),
        }
    })
}
