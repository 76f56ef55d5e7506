//! Gives pictures to a caller as frames, and looks them up again.

use std::ops::Range;
use std::sync::Arc;

use a11y_core::backend;
use a11y_core::{Code, Error, InPicture, Projection, Rect, Result};

use crate::command::ids::FrameId;
use crate::runtime::ids::Series;
use crate::screen::camera::Shot;
use crate::screen::frames::Frame;
use crate::snapshot::reader::Reader;
use crate::snapshot::shown::next_sequence;

/// `picture` is the whole shot in the caller's coordinates. `line_refs` are the refs of `lines`.
pub(crate) fn add_frame(
    reader: &Reader,
    shot: Shot,
    picture: Rect<InPicture>,
    lines: Vec<backend::TextLine>,
    line_refs: Range<u64>,
) -> FrameId {
    let number = reader.cache.ids.next(Series::Frame);
    let id = FrameId::Number(number);
    let projection = Projection { from: picture, to: shot.area };
    let sequence = next_sequence();
    reader.cache.frames.lock().add(Frame { id, shot, projection, lines, sequence }, line_refs);
    *reader.memory.last_frame.lock() = Some(number);
    id
}

pub(crate) fn get_frame(reader: &Reader, id: FrameId) -> Result<Arc<Frame>> {
    let number = match id {
        FrameId::Number(number) => Some(number),
        FrameId::Last => *reader.memory.last_frame.lock(),
    };
    let number = number
        .ok_or_else(|| Error::new(Code::FrameRequired, "no screenshot has been taken yet"))?;
    let found = reader.cache.frames.lock().get(FrameId::Number(number), reader.call.now());
    if found.is_err() && !reader.cache.ids.has_given(Series::Frame, number) {
        return Err(Error::new(Code::FrameRequired, format!("there is no frame {id}")));
    }
    found
}
