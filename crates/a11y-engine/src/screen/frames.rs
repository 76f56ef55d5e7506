//! Frames are the pictures that callers were recently given. Their coordinates refer to one.

use std::collections::VecDeque;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use a11y_core::backend;
use a11y_core::{Code, Error, InPicture, OnScreen, Projection, Result};

use crate::command::ids::{FrameId, Ref};
use crate::screen::camera::Shot;
use crate::timing::FRAME_LIFETIME;

/// The limit for all frames together. The latest is kept whatever its size.
const MAX_BYTES: usize = 96 << 20;
const MAX_FRAMES: usize = 1000;

pub(crate) struct Frame {
    pub(crate) id: FrameId,
    /// As it was captured: at full size, and with nothing drawn on it.
    pub(crate) shot: Shot,
    /// From the coordinates that the caller has.
    pub(crate) projection: Projection<InPicture, OnScreen>,
    /// The text that OCR read in it, with bounds in `shot`.
    pub(crate) lines: Vec<backend::TextLine>,
    /// Its position among the things that its caller has been shown.
    pub(crate) sequence: u64,
}

impl Frame {
    pub(crate) fn check_age(&self, now: Instant) -> Result<()> {
        if now.saturating_duration_since(self.shot.taken) > FRAME_LIFETIME {
            return Err(expired(self.id));
        }
        Ok(())
    }
}

fn expired(what: impl fmt::Display) -> Error {
    let seconds = FRAME_LIFETIME.as_secs();
    Error::new(Code::FrameStale, format!("{what} is over {seconds} s old, or is no longer kept"))
}

#[derive(Default)]
pub(crate) struct FrameStore {
    frames: VecDeque<Arc<Frame>>,
    /// The numbers of the refs of each frame's lines. They outlive the frame, to explain an error.
    line_refs: VecDeque<(Range<u64>, FrameId)>,
}

impl FrameStore {
    pub(crate) fn add(&mut self, frame: Frame, line_refs: Range<u64>) {
        if !line_refs.is_empty() {
            self.line_refs.push_back((line_refs, frame.id));
        }
        self.line_refs.drain(..self.line_refs.len().saturating_sub(MAX_FRAMES));
        self.frames.push_back(Arc::new(frame));
        while self.frames.len() > MAX_FRAMES || (self.frames.len() > 1 && self.bytes() > MAX_BYTES)
        {
            self.frames.pop_front();
        }
    }

    fn bytes(&self) -> usize {
        self.frames.iter().map(|frame| frame.shot.pixels.bytes().len()).sum()
    }

    pub(crate) fn remove_expired(&mut self, now: Instant) {
        self.frames.retain(|frame| frame.check_age(now).is_ok());
    }

    pub(crate) fn latest(&self) -> Option<FrameId> {
        self.frames.back().map(|frame| frame.id)
    }

    pub(crate) fn get(&self, id: FrameId, now: Instant) -> Result<Arc<Frame>> {
        let frame = self.frames.iter().find(|frame| frame.id == id).ok_or_else(|| expired(id))?;
        frame.check_age(now)?;
        Ok(frame.clone())
    }

    /// The frame and the line that a ref from OCR stands for. None for any other ref.
    pub(crate) fn line(
        &self,
        reference: Ref,
        now: Instant,
    ) -> Option<Result<(Arc<Frame>, backend::TextLine)>> {
        let (refs, id) = self
            .line_refs
            .iter()
            .find(|(refs, _)| !reference.is_window && refs.contains(&reference.number))?;
        let frame =
            self.get(*id, now).map_err(|_| expired(format!("{reference} is text of {id}, which")));
        Some(frame.map(|frame| {
            let line = frame.lines[(reference.number - refs.start) as usize].clone();
            (frame, line)
        }))
    }
}
