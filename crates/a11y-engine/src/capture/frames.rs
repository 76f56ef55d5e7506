//! Frames: the pictures that callers were lately given, which their coordinates refer to.

use std::collections::VecDeque;
use std::fmt;
use std::ops::Range;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use a11y_core::backend::TextLine;
use a11y_core::text::quote_short;
use a11y_core::{Code, Error, InPicture, OnScreen, Projection, Rect, Result};

use crate::Call;
use crate::capture::exports::Shot;
use crate::command::target::{Ref, numbered};
use crate::runtime::ids::Series;

const LIFE: Duration = Duration::from_secs(30);
/// Of all frames together. The latest is kept whatever its size.
const MAX_BYTES: usize = 96 << 20;
const MAX_FRAMES: usize = 1000;

/// `f3`, or `last` for the caller's latest, as a step cannot know the id that an earlier one will get.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FrameId(Option<u64>);

impl FromStr for FrameId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.trim() == "last" {
            return Ok(Self(None));
        }
        numbered(text, 'f').map(|number| Self(Some(number))).ok_or_else(|| {
            Error::invalid(format!(
                "frame is a screenshot's id, such as f3, or last, not {}",
                quote_short(text)
            ))
        })
    }
}

impl fmt::Display for FrameId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Some(number) => write!(f, "f{number}"),
            None => f.write_str("last"),
        }
    }
}

pub(crate) struct Frame {
    pub(crate) id: FrameId,
    /// As it was captured: at full size, and with nothing drawn on it.
    pub(crate) shot: Shot,
    /// From the coordinates that the caller has.
    pub(crate) projection: Projection<InPicture, OnScreen>,
    /// The text that was read in it, with bounds in `shot`.
    lines: Vec<TextLine>,
}

impl Frame {
    pub(crate) fn check_age(&self) -> Result<()> {
        if self.shot.taken.elapsed() > LIFE { Err(too_old(self.id)) } else { Ok(()) }
    }
}

fn too_old(what: impl fmt::Display) -> Error {
    let message = format!("{what} is over {} s old, or is no longer kept", LIFE.as_secs());
    Error::new(Code::FrameStale, message)
}

#[derive(Default)]
pub(crate) struct Frames {
    fresh: VecDeque<Arc<Frame>>,
    /// The numbers of the refs that each frame's lines were given. They outlast it, to explain an error.
    line_refs: VecDeque<(Range<u64>, FrameId)>,
}

impl Call<'_> {
    /// `picture` is what the whole of the shot is in the caller's coordinates.
    pub(crate) fn add_frame(
        &self,
        shot: Shot,
        picture: Rect<InPicture>,
        lines: Vec<TextLine>,
        refs: Range<u64>,
    ) -> FrameId {
        let id = FrameId(Some(self.engine.numbers.next(Series::Frame)));
        let projection = Projection { from: picture, to: shot.area };
        self.engine.frames.lock().add(Frame { id, shot, projection, lines }, refs);
        *self.caller.last_frame.lock() = id.0;
        id
    }

    pub(crate) fn frame(&self, id: FrameId) -> Result<Arc<Frame>> {
        let Some(number) = id.0.or(*self.caller.last_frame.lock()) else {
            return Err(Error::new(Code::FrameRequired, "no screenshot has been taken yet"));
        };
        let found = self.engine.frames.lock().get(FrameId(Some(number)));
        found.map_err(|error| match self.engine.numbers.has_given(Series::Frame, number) {
            true => error,
            false => Error::new(Code::FrameRequired, format!("there is no frame {id}")),
        })
    }
}

impl Frames {
    fn add(&mut self, frame: Frame, refs: Range<u64>) {
        let id = frame.id;
        self.fresh.push_back(Arc::new(frame));
        self.line_refs.extend((!refs.is_empty()).then_some((refs, id)));
        self.line_refs.drain(..self.line_refs.len().saturating_sub(MAX_FRAMES));
        let bytes = |frames: &VecDeque<Arc<Frame>>| {
            frames.iter().map(|frame| frame.shot.pixels.bytes().len()).sum::<usize>()
        };
        while self.fresh.len() > MAX_FRAMES
            || (self.fresh.len() > 1 && bytes(&self.fresh) > MAX_BYTES)
        {
            self.fresh.pop_front();
        }
    }

    pub(crate) fn forget_old(&mut self) {
        self.fresh.retain(|frame| frame.check_age().is_ok());
    }

    pub(crate) fn latest(&self) -> Option<FrameId> {
        self.fresh.back().map(|frame| frame.id)
    }

    fn get(&self, id: FrameId) -> Result<Arc<Frame>> {
        let frame = self.fresh.iter().find(|frame| frame.id == id).ok_or_else(|| too_old(id))?;
        frame.check_age().map(|()| frame.clone())
    }

    /// None unless the ref is to a line of text.
    pub(crate) fn line(&self, reference: Ref) -> Option<Result<(Arc<Frame>, TextLine)>> {
        let holds_it =
            |(refs, _): &&(Range<u64>, _)| !reference.is_window && refs.contains(&reference.number);
        let (refs, id) = self.line_refs.iter().find(holds_it)?;
        let frame =
            self.get(*id).map_err(|_| too_old(format!("{reference} is text of {id}, which")));
        Some(frame.map(|frame| {
            let line = frame.lines[(reference.number - refs.start) as usize].clone();
            (frame, line)
        }))
    }
}
