//! `record`: a thread that films a window or a display until it is stopped.

use std::path::PathBuf;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use a11y_core::backend::{Audience, Backends, NativeId};
use a11y_core::{Cancel, Code, Deadline, Error, OnScreen, Pixels, Rect, Result};
use a11y_vision::{Film, FilmFormat, fitted, resized};

use crate::capture::exports::{Camera, CaptureArea, WindowStack};
use crate::files::{PendingFile, shown};
use crate::{Call, DEFAULT_WAIT, Engine, Outcome, OutputFile, Verdict, Via};

const DEFAULT_FPS: u32 = 10;
const HIGHEST_FPS: u32 = 30;
const LONGEST_SIDE: usize = 1920;
/// So that one which is forgotten does not fill the disk.
const LONGEST: Duration = Duration::from_secs(3600);
const PER_PICTURE: Duration = Duration::from_secs(5);

#[derive(Clone, Debug)]
pub struct RecordOptions {
    pub output: OutputFile,
    pub fps: Option<u32>,
}

/// Dropping it stops the recording, and leaves the file playable.
pub(crate) struct Recorder {
    path: PathBuf,
    stop: Cancel,
    thread: Option<JoinHandle<Result<String>>>,
}

impl Recorder {
    fn has_ended(&self) -> bool {
        self.thread.as_ref().is_none_or(JoinHandle::is_finished)
    }

    fn finish(&mut self) -> Result<String> {
        self.stop.cancel();
        let ended = self.thread.take().and_then(|thread| thread.join().ok());
        ended.unwrap_or_else(|| Err(Error::new(Code::Internal, "the recording failed inside")))
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        _ = self.finish();
    }
}

fn outcome(verdict: Verdict, summary: String, changes: Vec<String>) -> Outcome {
    Outcome { verdict, summary, via: Via::Nothing, element: None, changes }
}

impl Call<'_> {
    pub fn start_recording(
        &self,
        extent: &CaptureArea,
        options: &RecordOptions,
    ) -> Result<Outcome> {
        let fps = options.fps.unwrap_or(DEFAULT_FPS);
        if !(1..=HIGHEST_FPS).contains(&fps) {
            return Err(Error::invalid(format!("fps must be from 1 to {HIGHEST_FPS}")));
        }
        if extent.region.is_some() || extent.place.target.is_some() {
            return Err(Error::invalid("a recording is of a whole window or display"));
        }
        let format =
            options.output.kind(&[(".gif", FilmFormat::Gif), (".mp4", FilmFormat::Mp4)])?;
        let mut recorder = self.engine.recorder.lock();
        if let Some(running) = recorder.as_ref().filter(|running| !running.has_ended()) {
            return Err(Error::invalid(format!("{} is being recorded", shown(&running.path)))
                .with_hint("stop that first"));
        }
        let (draft, call) = (options.output.begin(self)?, self.allowing(DEFAULT_WAIT)?);
        let mut subject = call.subject(extent, Audience::Person)?;
        if self.settings().dry_run {
            return Ok(Outcome::of_dry_run(format!("record {}", subject.label)));
        }
        let (shot, started) = (subject.shoot(&call)?, Instant::now());
        let size = fitted(&shot.pixels, LONGEST_SIDE, LONGEST_SIDE, usize::MAX);
        let film = format.start(
            draft.handle()?,
            draft.file.path(),
            resized(&shot.pixels, size)?.into_owned(),
            fps,
        )?;
        let (path, stop) = (draft.path.clone(), Cancel::default());
        let summary = format!("recording {} to {}", subject.label, shown(&path));
        let filming = Filming {
            backends: self.engine.backends.clone(),
            camera: subject.camera,
            window: shot.subject,
            area: shot.area,
            size,
            started,
            running: Deadline::new(LONGEST, stop.clone()),
        };
        let thread =
            std::thread::spawn(move || filming.run(film, draft, Duration::from_secs(1) / fps));
        let mut lines = shot.caveats();
        if let Some(mut earlier) = recorder.replace(Recorder { path, stop, thread: Some(thread) }) {
            lines.push(format!(
                "the recording before it: {}",
                earlier.finish().unwrap_or_else(|error| error.to_string())
            ));
        }
        Ok(outcome(Verdict::Changed, summary, lines))
    }

    pub fn stop_recording(&self) -> Result<Outcome> {
        self.engine.stop_recording()
    }
}

impl Engine {
    pub fn stop_recording(&self) -> Result<Outcome> {
        // The lock is held to the end, so that a server which is stopping waits for the file.
        let mut recorder = self.recorder.lock();
        let mut running =
            recorder.take().ok_or_else(|| Error::invalid("nothing is being recorded"))?;
        Ok(outcome(Verdict::Verified, running.finish()?, Vec::new()))
    }

    /// None if there is no recording to stop, and true if it has ended by itself.
    pub fn recording_has_ended(&self) -> Option<bool> {
        self.recorder.lock().as_ref().map(Recorder::has_ended)
    }
}

struct Filming {
    backends: Arc<Backends>,
    camera: Camera,
    window: Option<NativeId>,
    area: Rect<OnScreen>,
    size: (usize, usize),
    started: Instant,
    running: Deadline,
}

enum Take {
    Picture(Pixels),
    /// The last picture goes on showing.
    Missed,
    Ended(String),
}

impl Filming {
    fn run(
        mut self,
        mut film: Box<dyn Film>,
        draft: PendingFile,
        period: Duration,
    ) -> Result<String> {
        let mut next = self.started;
        let early_end = loop {
            next = (next + period).max(Instant::now());
            self.running.sleep(next.saturating_duration_since(Instant::now()));
            // One more after the stop, to show how things ended.
            let is_last = self.running.is_expired();
            match self.take() {
                Ok(Take::Picture(picture)) => {
                    if let Err(error) = film.add(picture, self.started.elapsed()) {
                        return Err(error.with_details(draft.set_aside()));
                    }
                }
                Ok(Take::Ended(why)) => break Some(why),
                Err(error) if error.code() != Code::Stale => {
                    break Some(error.message().to_owned());
                }
                Ok(Take::Missed) | Err(_) => {}
            }
            if is_last {
                break (!self.running.is_cancelled()).then(|| "an hour is the limit".to_owned());
            }
        };
        let lasted = self.started.elapsed();
        let length = match film.finish(lasted) {
            Ok(length) => length,
            Err(error) => return Err(error.with_details(draft.set_aside())),
        };
        let path = draft.keep()?;
        let kilobytes = path.metadata().map_or(0, |file| file.len().div_ceil(1000));
        let ((width, height), seconds) = (self.size, length.as_secs_f64());
        let mut why = early_end.map(|why| format!(" (it ended early: {why})")).unwrap_or_default();
        if length + Duration::from_secs(1) < lasted {
            why.push_str(" (the encoder could not keep up, so parts play fast: lower fps)");
        }
        Ok(format!("saved {}: {seconds:.1} s, {width}x{height}, {kilobytes} KB{why}", shown(&path)))
    }

    fn take(&mut self) -> Result<Take> {
        if self.backends.peers.as_ref().is_some_and(|peers| peers.is_stopped()) {
            return Ok(Take::Missed);
        }
        let deadline = Deadline::after(PER_PICTURE);
        let natives = self.backends.windows.windows(&deadline)?;
        if self.window.is_some_and(|id| !natives.iter().any(|native| native.id == id)) {
            return Ok(Take::Ended("the window closed".to_owned()));
        }
        let stack = WindowStack::read(&self.backends, natives, &deadline)?;
        let window = match self.window.map(|id| stack.find(id)) {
            Some(None) => return Ok(Take::Missed),
            window => window.flatten(),
        };
        let area = window.map_or(self.area, |window| window.content);
        let pixels = self.camera.shoot(&stack, window, area, &deadline)?.pixels;
        let (width, height) = self.size;
        if (pixels.width(), pixels.height()) == self.size {
            return Ok(Take::Picture(pixels));
        }
        // A window that has been resized is shrunk to fit, or has black beside it.
        let size =
            if area == self.area { self.size } else { fitted(&pixels, width, height, usize::MAX) };
        Ok(Take::Picture(resized(&pixels, size)?.part(Rect::<()>::new(
            0,
            0,
            width as i32,
            height as i32,
        ))))
    }
}
