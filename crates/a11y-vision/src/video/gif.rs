//! Encodes a GIF in which each frame holds only the pixels that changed.

use std::fmt::Display;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::time::Duration;

use a11y_core::{Code, Error, InPicture, Pixels, Rect, Result};
use gif::{Encoder, Frame, Repeat};

use super::VideoEncoder;
use crate::difference;

/// If a frame has over 256 colours, one pixel in this many is sampled to choose its palette.
const PALETTE_SAMPLE_INTERVAL: i32 = 20;
/// The shortest frame delay, in hundredths of a second. Players treat anything shorter as a tenth
/// of a second.
const MIN_FRAME_DELAY: u64 = 2;

pub(super) struct Gif {
    encoder: Encoder<BufWriter<File>>,
    current: Pixels,
    /// The latest frame, which is written once its duration is known.
    pending: Frame<'static>,
    /// The duration written so far, in hundredths of a second.
    written: u64,
}

fn write_error(error: impl Display) -> Error {
    Error::new(Code::Unsupported, format!("cannot write the GIF: {error}"))
        .with_hint("check the disk")
}

fn delta_frame(
    picture: &Pixels,
    previous: Option<&Pixels>,
    area: Rect<InPicture>,
) -> Frame<'static> {
    let columns = area.x as usize..area.right() as usize;
    let mut rgba = Vec::with_capacity(columns.len() * area.height as usize * 4);
    for y in area.y as usize..area.bottom() as usize {
        for (x, &[red, green, blue]) in columns.clone().zip(&picture.row(y)[columns.clone()]) {
            let is_unchanged =
                previous.is_some_and(|previous| previous.row(y)[x] == [red, green, blue]);
            rgba.extend(if is_unchanged { [0; 4] } else { [red, green, blue, 0xff] });
        }
    }
    let frame = Frame::from_rgba_speed(
        area.width as u16,
        area.height as u16,
        &mut rgba,
        PALETTE_SAMPLE_INTERVAL,
    );
    Frame { left: area.x as u16, top: area.y as u16, ..frame }
}

impl Gif {
    pub(super) fn start(file: File, first: Pixels) -> Result<Self> {
        let (width, height) = (first.width() as u16, first.height() as u16);
        let mut encoder =
            Encoder::new(BufWriter::new(file), width, height, &[]).map_err(write_error)?;
        encoder.set_repeat(Repeat::Infinite).map_err(write_error)?;
        Ok(Self {
            encoder,
            pending: delta_frame(&first, None, first.bounds()),
            current: first,
            written: 0,
        })
    }

    fn write_until(&mut self, at: Duration) -> Result<()> {
        let end = (at.as_millis() as u64 / 10).max(self.written + MIN_FRAME_DELAY);
        // A frame can last at most eleven minutes, so a longer one is repeated, which looks the
        // same.
        while self.written < end {
            self.pending.delay = u16::try_from(end - self.written).unwrap_or(u16::MAX);
            self.encoder.write_frame(&self.pending).map_err(write_error)?;
            self.written += u64::from(self.pending.delay);
        }
        Ok(())
    }
}

impl VideoEncoder for Gif {
    fn add(&mut self, picture: Pixels, at: Duration) -> Result<()> {
        if let Some(changed) = difference(&self.current, &picture, 0) {
            self.write_until(at)?;
            self.pending = delta_frame(&picture, Some(&self.current), changed);
            self.current = picture;
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>, at: Duration) -> Result<Duration> {
        self.write_until(at)?;
        self.encoder.into_inner().map_err(write_error)?.flush().map_err(write_error)?;
        Ok(at)
    }
}
