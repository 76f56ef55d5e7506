//! What the tree cannot show: screenshots, the text in them, and recordings.

mod annotation;
mod camera;
mod frames;
mod ocr;
mod record;
mod screenshot;
mod subject;

pub(crate) use camera::{Camera, Shot, WindowStack};
pub use frames::FrameId;
pub(crate) use frames::{Frame, Frames};
pub use ocr::{Recognition, TextLine};
pub use record::RecordOptions;
pub(crate) use record::Recorder;
pub use screenshot::{Screenshot, ScreenshotOptions};
pub use subject::CaptureArea;
