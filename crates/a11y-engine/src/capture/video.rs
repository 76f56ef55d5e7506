//! `record`: a thread that films a window or a display until it is stopped.
//!
//! A video plays in real time, so this thread goes by the system's clock and not by the engine's.

use std::path::PathBuf;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use a11y_core::backend::{Audience, Backends, NativeId};
use a11y_core::{Cancel, Code, Deadline, Error, OnScreen, Pixels, Rect, Result};
use a11y_vision::{VideoEncoder, VideoFormat, fit_size, resized};
use parking_lot::Mutex;

use crate::capture::subject::Subject;
use crate::command::capture::VideoCommand;
use crate::render::label::quote_path;
use crate::report::action::{
    ActionReport, DryRun, Finding, Performed, SavedVideo, Summary, Verdict, Via, VideoEnd,
};
use crate::runtime::call::desktop_halt;
use crate::runtime::files::PendingFile;
use crate::screen::camera::Camera;
use crate::screen::stack::WindowStack;
use crate::snapshot::reader::Reader;
use crate::timing::{MAX_VIDEO_LENGTH, VIDEO_FRAME_TIMEOUT, VIDEO_LENGTH_TOLERANCE};

const DEFAULT_FPS: u32 = 10;
const MAX_FPS: u32 = 30;
const MAX_SIDE: usize = 1920;

/// An engine records at most one video at a time.
#[derive(Default)]
pub(crate) struct VideoSlot(Mutex<Option<RunningVideo>>);

impl VideoSlot {
    pub(crate) fn start(&self, reader: &Reader, command: &VideoCommand) -> Result<ActionReport> {
        let fps = command.fps.unwrap_or(DEFAULT_FPS);
        if !(1..=MAX_FPS).contains(&fps) {
            return Err(Error::invalid(format!("fps must be from 1 to {MAX_FPS}")));
        }
        if command.area.region.is_some() || command.area.target.element.is_some() {
            return Err(Error::invalid("a recording is of a whole window or display"));
        }
        let format =
            command.output.format(&[(".gif", VideoFormat::Gif), (".mp4", VideoFormat::Mp4)])?;
        let mut slot = self.0.lock();
        if let Some(running) = slot.as_ref().filter(|running| !running.has_ended()) {
            return Err(Error::invalid(format!("{} is being recorded", quote_path(&running.path)))
                .with_hint("stop that first"));
        }
        let file = PendingFile::create(&reader.call, &command.output)?;
        let reader = &reader.allowing(reader.call.target_timeout())?;
        let mut subject = Subject::resolve(reader, &command.area, Audience::Person)?;
        if reader.settings().dry_run {
            return Ok(ActionReport::dry_run(DryRun::RecordVideo(subject.label)));
        }
        let first = subject.shoot(&reader.call)?;
        let started = Instant::now();
        let size = fit_size(&first.pixels, MAX_SIDE, MAX_SIDE, usize::MAX);
        let encoder = format.start(
            file.handle()?,
            file.temporary_path(),
            resized(&first.pixels, size)?.into_owned(),
            fps,
        )?;
        let (path, stop) = (file.path().to_owned(), Cancel::default());
        let filming = Filming {
            backends: reader.call.backends.clone(),
            camera: subject.camera,
            window: first.subject,
            area: first.area,
            size,
            started,
            until: Deadline::new(MAX_VIDEO_LENGTH, stop.clone()),
        };
        let thread = std::thread::spawn(move || {
            filming.run(encoder, file, Duration::from_secs_f64(1.0 / f64::from(fps)))
        });
        let earlier = slot.replace(RunningVideo { path: path.clone(), stop, thread: Some(thread) });
        let performed = Performed::StartedVideo { subject: subject.label, path };
        let mut report =
            ActionReport::new(Verdict::Changed, Summary::Done(performed), Via::Nothing);
        report.findings.extend(first.caveats().into_iter().map(Finding::Caveat));
        report.findings.extend(earlier.map(|mut earlier| Finding::EarlierVideo(earlier.finish())));
        Ok(report)
    }

    pub(crate) fn stop(&self) -> Result<ActionReport> {
        // The lock is held to the end, so that a server that is shutting down waits for the file.
        let mut slot = self.0.lock();
        let mut running = slot.take().ok_or_else(|| Error::invalid("nothing is being recorded"))?;
        Ok(ActionReport::new(
            Verdict::Verified,
            Summary::Done(Performed::SavedVideo(running.finish()?)),
            Via::Nothing,
        ))
    }

    /// None if there is no video to stop, and true if it has ended by itself.
    pub(crate) fn has_ended(&self) -> Option<bool> {
        self.0.lock().as_ref().map(RunningVideo::has_ended)
    }
}

/// Dropping it stops the video, and leaves the file playable.
struct RunningVideo {
    path: PathBuf,
    stop: Cancel,
    thread: Option<JoinHandle<Result<SavedVideo>>>,
}

impl RunningVideo {
    fn has_ended(&self) -> bool {
        self.thread.as_ref().is_none_or(JoinHandle::is_finished)
    }

    fn finish(&mut self) -> Result<SavedVideo> {
        self.stop.cancel();
        let result = self.thread.take().and_then(|thread| thread.join().ok());
        result.unwrap_or_else(|| Err(Error::new(Code::Internal, "the recording failed inside")))
    }
}

impl Drop for RunningVideo {
    fn drop(&mut self) {
        _ = self.finish();
    }
}

struct Filming {
    backends: Arc<Backends>,
    camera: Camera,
    /// None for a display.
    window: Option<NativeId>,
    area: Rect<OnScreen>,
    size: (usize, usize),
    started: Instant,
    until: Deadline,
}

enum NextFrame {
    Picture(Pixels),
    /// The last picture goes on showing.
    Skipped,
    WindowClosed,
}

impl Filming {
    fn run(
        mut self,
        mut encoder: Box<dyn VideoEncoder>,
        file: PendingFile,
        period: Duration,
    ) -> Result<SavedVideo> {
        let mut due = self.started;
        let early_end = loop {
            due = (due + period).max(Instant::now());
            self.until.until(due).wait();
            // One more picture is taken after the stop, to show how things ended.
            let is_last = self.until.is_expired();
            match self.next_frame() {
                Ok(NextFrame::Picture(picture)) => {
                    if let Err(error) = encoder.add(picture, self.started.elapsed()) {
                        return Err(file.abandon(error));
                    }
                }
                Ok(NextFrame::WindowClosed) => break Some(VideoEnd::WindowClosed),
                Err(error) if error.code() != Code::Stale => {
                    break Some(VideoEnd::Failed(error.message().to_owned()));
                }
                Ok(NextFrame::Skipped) | Err(_) => {}
            }
            if is_last {
                break (!self.until.is_cancelled()).then_some(VideoEnd::TimeLimit);
            }
        };
        let covered = self.started.elapsed();
        let length = match encoder.finish(covered) {
            Ok(length) => length,
            Err(error) => return Err(file.abandon(error)),
        };
        let path = file.commit()?;
        Ok(SavedVideo {
            bytes: path.metadata().map_or(0, |file| file.len()),
            path,
            length,
            size: self.size,
            early_end,
            has_lost_frames: length + VIDEO_LENGTH_TOLERANCE < covered,
        })
    }

    fn next_frame(&mut self) -> Result<NextFrame> {
        if desktop_halt(&self.backends).is_some() {
            return Ok(NextFrame::Skipped);
        }
        let deadline = Deadline::after(VIDEO_FRAME_TIMEOUT);
        let natives = self.backends.windows.windows(&deadline)?;
        if self.window.is_some_and(|id| !natives.iter().any(|native| native.id == id)) {
            return Ok(NextFrame::WindowClosed);
        }
        let stack = WindowStack::of(&self.backends, natives, &deadline)?;
        let window = self.window.and_then(|id| stack.find(id));
        let is_minimized = self.window.is_some() && window.is_none();
        if is_minimized {
            return Ok(NextFrame::Skipped);
        }
        let area = window.map_or(self.area, |window| window.content);
        let pixels = self.camera.shoot(&stack, window, area, &deadline)?.pixels;
        if (pixels.width(), pixels.height()) == self.size {
            return Ok(NextFrame::Picture(pixels));
        }
        // A window that has been resized is shrunk to fit, or has black beside it.
        let (width, height) = self.size;
        let size = if area == self.area {
            self.size
        } else {
            fit_size(&pixels, width, height, usize::MAX)
        };
        Ok(NextFrame::Picture(resized(&pixels, size)?.crop(Rect::<()>::new(
            0,
            0,
            width as i32,
            height as i32,
        ))))
    }
}
