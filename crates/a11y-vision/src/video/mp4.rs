//! Encodes an MP4 by piping frames to ffmpeg.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{SyncSender, TrySendError, sync_channel};
use std::thread::JoinHandle;
use std::time::Duration;

use a11y_core::text::{one_line, truncate};
use a11y_core::{Code, Deadline, Error, Pixels, Result};

use super::VideoEncoder;

/// How long ffmpeg may take to accept one picture, or to finish.
const FFMPEG_TIMEOUT: Duration = Duration::from_secs(10);
/// If ffmpeg falls behind for this long, the remaining repeats of a picture are dropped.
const CATCH_UP_TIMEOUT: Duration = Duration::from_secs(1);
const FRAGMENT_SECONDS: u32 = 5;
const POLL_INTERVAL: Duration = Duration::from_millis(2);

#[cfg(windows)]
const CREATE_NO_WINDOW: u32 = 0x0800_0000;

fn find_ffmpeg() -> Result<PathBuf> {
    which::which("ffmpeg").map_err(|_| {
        Error::new(Code::Unsupported, "an MP4 needs ffmpeg, which is not installed")
            .with_hint("install the package ffmpeg, or record a .gif")
    })
}

/// Returns the path of ffmpeg, for `doctor` to report.
pub fn describe_mp4() -> Result<String> {
    find_ffmpeg().map(|path| one_line(&path.to_string_lossy()))
}

pub(super) struct Mp4 {
    ffmpeg: Child,
    /// The queue to the writer thread. Writing directly would block forever if ffmpeg hung.
    pictures: Option<SyncSender<Arc<Pixels>>>,
    stderr_reader: Option<JoinHandle<String>>,
    current: Arc<Pixels>,
    fps: u32,
    frames_written: u64,
    frames_dropped: u64,
}

impl Mp4 {
    pub(super) fn start(path: &Path, first: Pixels, fps: u32) -> Result<Self> {
        let mut output = std::ffi::OsString::from("file:");
        output.push(path);
        let mut command = Command::new(find_ffmpeg()?);
        command
            .args("-loglevel error -y -f rawvideo -pixel_format rgb24".split(' '))
            .args(["-video_size", &format!("{}x{}", first.width(), first.height())])
            .args(["-framerate", &fps.to_string(), "-i", "pipe:0"])
            // Players need an even width and height, and this pixel format.
            .args(["-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2", "-pix_fmt", "yuv420p"])
            // A fragmented file remains playable even if its end is lost.
            .args([
                "-g",
                &(fps * FRAGMENT_SECONDS).to_string(),
                "-movflags",
                "frag_keyframe+empty_moov",
            ])
            .args("-preset ultrafast -f mp4".split(' '))
            .arg(output);
        // Keep Ctrl+C away from ffmpeg. We handle it, and close ffmpeg's input so that it finishes
        // the file.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        // On Windows a hidden console does that. The daemon has none, so ffmpeg would get a visible one.
        #[cfg(windows)]
        std::os::windows::process::CommandExt::creation_flags(&mut command, CREATE_NO_WINDOW);
        let started =
            command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn();
        let mut ffmpeg = started.map_err(|error| {
            Error::new(Code::Unsupported, format!("ffmpeg does not start: {error}"))
                .with_hint("record a .gif")
        })?;
        let (input, errors) = (ffmpeg.stdin.take(), ffmpeg.stderr.take());
        let (pictures, queue) = sync_channel::<Arc<Pixels>>(1);
        std::thread::spawn(move || {
            let mut input = input?;
            queue.iter().try_for_each(|picture| input.write_all(picture.bytes())).ok()
        });
        let stderr_reader = std::thread::spawn(move || {
            let mut text = String::new();
            if let Some(errors) = errors {
                _ = errors.take(4096).read_to_string(&mut text);
            }
            text
        });
        Ok(Self {
            ffmpeg,
            pictures: Some(pictures),
            stderr_reader: Some(stderr_reader),
            current: Arc::new(first),
            fps,
            frames_written: 0,
            frames_dropped: 0,
        })
    }

    /// Repeats the current picture until the time `at`, because the frame rate is fixed.
    fn write_until(&mut self, at: Duration) -> Result<()> {
        let end = ((at.as_secs_f64() * f64::from(self.fps)).round() as u64).max(1);
        let timeout = Deadline::after(FFMPEG_TIMEOUT);
        let catch_up_deadline = Deadline::after(CATCH_UP_TIMEOUT);
        let mut is_written = false;
        while self.frames_written + self.frames_dropped < end
            && !(is_written && catch_up_deadline.is_expired())
        {
            match self.pictures.as_ref().map(|queue| queue.try_send(self.current.clone())) {
                Some(Ok(())) => {
                    self.frames_written += 1;
                    is_written = true;
                }
                Some(Err(TrySendError::Full(_))) if !timeout.is_expired() => {
                    timeout.sleep(POLL_INTERVAL)
                }
                _ => return Err(self.kill_and_report()),
            }
        }
        self.frames_dropped = self.frames_dropped.max(end.saturating_sub(self.frames_written));
        Ok(())
    }

    fn kill_and_report(&mut self) -> Error {
        _ = self.ffmpeg.kill();
        let stderr =
            self.stderr_reader.take().and_then(|thread| thread.join().ok()).unwrap_or_default();
        let reason = stderr.lines().next().unwrap_or("it stopped answering, or was ended");
        Error::new(Code::Unsupported, format!("ffmpeg failed: {}", one_line(truncate(reason, 300))))
            .with_hint("record a .gif, which needs no other program")
    }
}

impl VideoEncoder for Mp4 {
    fn add(&mut self, picture: Pixels, at: Duration) -> Result<()> {
        self.write_until(at)?;
        self.current = Arc::new(picture);
        Ok(())
    }

    fn finish(mut self: Box<Self>, at: Duration) -> Result<Duration> {
        self.write_until(at + Duration::from_secs(1) / self.fps)?;
        self.pictures = None;
        let until = Deadline::after(FFMPEG_TIMEOUT);
        loop {
            match self.ffmpeg.try_wait() {
                Ok(Some(status)) if status.success() => {
                    return Ok(Duration::from_secs(self.frames_written) / self.fps);
                }
                Ok(None) if !until.is_expired() => until.sleep(POLL_INTERVAL),
                _ => return Err(self.kill_and_report()),
            }
        }
    }
}

impl Drop for Mp4 {
    fn drop(&mut self) {
        _ = self.ffmpeg.kill();
        _ = self.ffmpeg.wait();
    }
}
