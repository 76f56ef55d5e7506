//! What the tree cannot show: screenshots, the text in them, and recordings.

pub use crate::capture::frames::FrameId;
pub(crate) use crate::capture::frames::{Frame, Frames};
pub use crate::capture::ocr::{Recognition, TextLine};
pub use crate::capture::screenshot::{Screenshot, ScreenshotOptions};
pub use crate::capture::subject::CaptureArea;
pub use crate::capture::video::RecordOptions;
pub(crate) use crate::capture::video::Recorder;
pub(crate) use crate::screen::camera::{Camera, Shot, WindowStack};
