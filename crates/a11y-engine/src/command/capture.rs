//! The commands that work on pixels.

use a11y_core::selector::Selector;
use a11y_core::{Error, InWindow, Rect, Result};
use a11y_vision::ImageFormat;

use crate::command::target::TargetSpec;

/// A window, an element or a display, or a region of a window or a display.
#[derive(Clone, Debug, Default)]
pub struct CaptureArea {
    pub target: TargetSpec,
    pub region: Option<Rect<InWindow>>,
    /// A name, `primary` or `all`.
    pub display: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct ScreenshotCommand {
    pub area: CaptureArea,
    /// Its matches are boxed and tagged with their refs.
    pub annotate: Option<Selector>,
    pub max_width: Option<usize>,
    pub format: Option<ImageFormat>,
    pub output: Option<OutputFile>,
}

#[derive(Clone, Debug)]
pub struct VideoCommand {
    pub area: CaptureArea,
    pub output: OutputFile,
    pub fps: Option<u32>,
}

/// A file that a caller asks to have written.
#[derive(Clone, Debug)]
pub struct OutputFile {
    pub path: String,
    pub overwrite: bool,
}

impl OutputFile {
    /// The format that the file's extension asks for.
    pub fn format<T: Copy>(&self, formats: &[(&str, T)]) -> Result<T> {
        let name = self.path.trim().to_lowercase();
        let found = formats.iter().find(|(extension, _)| name.ends_with(extension));
        found.map(|(_, format)| *format).ok_or_else(|| {
            let extensions: Vec<_> = formats.iter().map(|(extension, _)| *extension).collect();
            Error::invalid(format!("path must end in {}", extensions.join(" or ")))
        })
    }
}
