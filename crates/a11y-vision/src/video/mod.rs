//! Encodes a recording while it is being made. Only the latest picture is held in memory.

mod gif;
mod mp4;

use std::fs::File;
use std::path::Path;
use std::time::Duration;

use a11y_core::{Pixels, Result};

pub use mp4::describe_mp4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VideoFormat {
    Gif,
    Mp4,
}

/// A video encoder. Every picture must have the same size as the first.
pub trait VideoEncoder: Send {
    /// Shows `picture` from the time `at` onwards. Times may be unevenly spaced, but must never
    /// decrease.
    fn add(&mut self, picture: Pixels, at: Duration) -> Result<()>;

    /// Makes the file playable, with the last picture lasting until `at`. Returns how long it
    /// plays, which is less if the encoder could not keep up.
    fn finish(self: Box<Self>, at: Duration) -> Result<Duration>;
}

impl VideoFormat {
    /// Starts encoding into `file`, which must be the open file at `path`.
    pub fn start(
        self,
        file: File,
        path: &Path,
        first: Pixels,
        fps: u32,
    ) -> Result<Box<dyn VideoEncoder>> {
        Ok(match self {
            Self::Gif => Box::new(gif::Gif::start(file, first)?),
            Self::Mp4 => Box::new(mp4::Mp4::start(path, first, fps)?),
        })
    }
}
