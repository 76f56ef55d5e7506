//! The reports of commands that work on pixels.

use std::path::PathBuf;

use a11y_core::backend::NativeWindow;
use a11y_core::{Error, InWindow, Rect};
use a11y_vision::ImageFormat;
use serde::Serialize;

use crate::command::ids::FrameId;
use crate::report::element::Bounds;
use crate::report::label::{Label, NearMiss, Unsearched};

/// Something that a caller should know about a picture.
#[derive(Clone, Debug)]
pub enum PictureCaveat {
    /// Another window lies over the subject, whose own pixels were had all the same.
    CoverLeftOut(Box<NativeWindow>),
    CoverShown(Box<NativeWindow>),
    PartlyOffScreen,
    DeniedWindowBlanked,
    /// A denied window has the focus, and the system does not say where its menus are.
    AllBlanked,
}

#[derive(Clone, Debug)]
pub struct ScreenshotReport {
    pub frame: FrameId,
    pub subject: Label,
    pub size: (usize, usize),
    /// Its size on the screen, if the picture is smaller.
    pub scaled_from: Option<(i32, i32)>,
    pub format: ImageFormat,
    pub path: Option<PathBuf>,
    pub bytes: Vec<u8>,
    pub caveats: Vec<PictureCaveat>,
    pub legend: Vec<LegendEntry>,
}

/// One line about the boxes that `annotate` asked for.
#[derive(Clone, Debug)]
pub enum LegendEntry {
    Drawn { colour: &'static str, element: Label, is_cropped: bool },
    NotDrawn(NoBox),
    MoreNotDrawn(usize),
    NoMatches { selector: String, scope: Label },
    Near(NearMiss),
    Unsearched(Unsearched),
}

/// Why a match has no box.
#[derive(Clone, Debug)]
pub enum NoBox {
    Unplaced(Box<Error>),
    OutsidePicture(Label),
    Behind(Label, Box<NativeWindow>),
    InOtherWindow(Label),
}

#[derive(Clone, Debug)]
pub struct OcrReport {
    pub frame: FrameId,
    pub subject: Label,
    /// Whether text that the tree has was left out.
    pub is_beyond_tree: bool,
    pub area: Rect<InWindow>,
    pub text: Vec<TextLine>,
    /// The places that look like text, but could not be read.
    pub unread: Vec<Bounds>,
    pub caveats: Vec<PictureCaveat>,
}

/// Words that were read from pixels.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TextLine {
    /// Its ref, which can be clicked for 30 seconds while its pixels stay the same.
    #[serde(rename = "ref")]
    pub reference: String,
    /// What it says.
    pub text: String,
    /// Where it is.
    pub bounds: Bounds,
    /// From 0 to 100.
    pub confidence: u8,
}
