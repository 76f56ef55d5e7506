//! The replies to `screenshot` and `ocr`.

use std::fmt;
use std::path::PathBuf;

use a11y_core::outline::DEFAULT_BUDGET;
use a11y_core::text::{pluralize, quote};
use a11y_core::{InWindow, Rect};
use serde::Serialize;

use crate::render::label::{quote_path, to_lines};
use crate::report::capture::{
    LegendEntry, NoBox, OcrReport, PictureCaveat, ScreenshotReport, TextLine,
};
use crate::report::element::Bounds;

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

impl fmt::Debug for Screenshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Screenshot").field("lines", &self.lines).finish_non_exhaustive()
    }
}

pub(crate) fn render_screenshot(report: ScreenshotReport) -> Screenshot {
    let ScreenshotReport { frame, subject, size: (width, height), path, bytes, .. } = report;
    let mut heading = format!("screenshot [{frame}] {width}x{height} of {subject}");
    heading.extend(
        report.scaled_from.map(|(width, height)| format!(", scaled from {width}x{height}")),
    );
    heading.extend(path.as_ref().map(|path| format!(", saved as {}", quote_path(path))));
    let lines = [vec![heading], to_lines(report.caveats), to_lines(report.legend)].concat();
    Screenshot {
        frame: frame.to_string(),
        width,
        height,
        mime_type: report.format.mime_type(),
        path,
        bytes,
        lines,
    }
}

/// The text in a picture. It prints as `a11y ocr` does.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Recognition {
    /// The id of the picture, whose pixels are counted as the bounds are.
    pub frame: String,
    /// In reading order.
    pub text: Vec<TextLine>,
    /// The places that look like text, but could not be read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unread: Vec<Bounds>,
    #[serde(skip)]
    pub(crate) lines: Vec<String>,
}

pub(crate) fn render_ocr(report: OcrReport) -> Recognition {
    let (lines, _) = ocr_lines(&report, DEFAULT_BUDGET);
    Recognition { frame: report.frame.to_string(), text: report.text, unread: report.unread, lines }
}

/// Says where text may be missing. Text that touches artwork is not even found, so an empty result
/// needs a word too.
fn unread_line(report: &OcrReport) -> Option<String> {
    const MAX_PLACES: usize = 8;
    if report.unread.is_empty() {
        let line = "not read: any text that OCR cannot tell from artwork; a screenshot shows it";
        return (report.text.is_empty() && !report.is_beyond_tree).then(|| line.to_owned());
    }
    let place = |Bounds { x, y, width, height }: &Bounds| format!(" at={x},{y},{width},{height}");
    let places: String = report.unread.iter().take(MAX_PLACES).map(place).collect();
    let more = if report.unread.len() > MAX_PLACES { " …" } else { "" };
    let count = pluralize(report.unread.len(), "place");
    Some(format!("not read: what looks like text in {count}:{places}{more}; use screenshot"))
}

/// Returns the lines, and whether all the text fitted into `budget` bytes.
pub(crate) fn ocr_lines(report: &OcrReport, budget: usize) -> (Vec<String>, bool) {
    let OcrReport { frame, subject, area, text, .. } = report;
    let which = if report.is_beyond_tree { " that the tree lacks" } else { "" };
    let mut lines =
        vec![format!("ocr [{frame}] of {subject}: {}{which}", pluralize(text.len(), "line"))];
    lines.extend(to_lines(&report.caveats));
    lines.extend(unread_line(report));
    let mut bytes = 0;
    for (index, TextLine { reference, text: words, bounds, confidence }) in text.iter().enumerate()
    {
        if bytes > budget {
            let rest = Rect::<InWindow>::new(
                area.x,
                bounds.y - 2,
                area.width,
                area.bottom() - bounds.y + 2,
            );
            lines.push(format!(
                "… {}: ocr of region {rest}",
                pluralize(text.len() - index, "more line")
            ));
            return (lines, false);
        }
        let Bounds { x, y, width, height } = bounds;
        let line = format!(
            "text {} at={x},{y},{width},{height} {confidence}% [{reference}]",
            quote(words)
        );
        bytes += line.len() + 1;
        lines.push(line);
    }
    (lines, true)
}

impl fmt::Display for PictureCaveat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CoverLeftOut(cover) => {
                write!(f, "{cover} lies over it on the screen, and is left out")
            }
            Self::CoverShown(cover) => write!(f, "{cover} covers it, and shows in its place"),
            Self::PartlyOffScreen => f.write_str("a part of it is off the screen, and is grey"),
            Self::DeniedWindowBlanked => {
                f.write_str("a window that the settings deny is blacked out")
            }
            Self::AllBlanked => {
                f.write_str(
                    "all is blacked out, as a window that the settings deny has the focus ",
                )?;
                f.write_str("and its menus could be anywhere; focus another")
            }
        }
    }
}

impl fmt::Display for LegendEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Drawn { colour, element, is_cropped } => {
                let remark = if *is_cropped { " (partly outside the picture)" } else { "" };
                write!(f, "{colour} {element}{remark}")
            }
            Self::NotDrawn(why) => write!(f, "not drawn: {why}"),
            Self::MoreNotDrawn(count) => write!(
                f,
                "… {} not drawn: narrow annotate, or use find",
                pluralize(*count, "more match")
            ),
            Self::NoMatches { selector, scope } => {
                write!(f, "no boxes: nothing matches `{selector}` in {scope}")
            }
            Self::Near(near) => write!(f, "{near}"),
            Self::Unsearched(part) => write!(f, "{part}"),
        }
    }
}

impl fmt::Display for NoBox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unplaced(error) => f.write_str(error.message()),
            Self::OutsidePicture(element) => write!(f, "{element} is outside the picture"),
            Self::Behind(element, window) => write!(f, "{element} is behind {window}"),
            Self::InOtherWindow(element) => write!(f, "{element} is in another window"),
        }
    }
}
