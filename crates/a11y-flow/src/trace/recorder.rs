//! Adds commands to a trace, and keeps its file up to date so that a killed run leaves one too.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant, SystemTime};

use a11y_core::text::truncate;
use a11y_core::{Error, Result};
use a11y_engine::{
    Executor, MIN_SECRET_CHARS, Mask, OutputFile, ReplaceableFile, Reply, TargetSpec, TraceSlot,
    quote_path, take_trace_facts,
};
use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::trace::page::{Page, SIGNATURE};
use crate::trace::timeline::{Timeline, TraceStep};

const MIN_WRITE_INTERVAL: Duration = Duration::from_secs(1);
/// Writing takes at most one part in so many of the time.
const WRITE_SHARE: u32 = 20;
const MAX_TEXT_CHARS: usize = 8000;
const MAX_OWN_SECRETS: usize = 1000;

pub struct Trace {
    shared: Arc<Shared>,
    writer: Mutex<Option<JoinHandle<()>>>,
}

struct Shared {
    file: ReplaceableFile,
    title: String,
    started_at: SystemTime,
    state: Mutex<State>,
    has_changed: Condvar,
}

#[derive(Default)]
struct State {
    timeline: Timeline,
    first_start: Option<Instant>,
    /// The engine's latest mask, and that of the texts which only a trace must not show.
    masks: [Arc<Mask>; 2],
    own_secrets: Vec<String>,
    /// Whether a mask has changed since earlier steps were masked.
    has_new_secrets: bool,
    is_unwritten: bool,
    is_finished: bool,
}

/// What is known of a command before it runs.
pub struct Heading<'a> {
    pub section: &'a str,
    pub label: String,
    pub place: Option<String>,
    /// What to take a picture of afterwards, if the command itself takes none.
    pub target: Option<TargetSpec>,
}

/// How a command has ended.
pub struct TracedResult {
    verdict: String,
    text: String,
    has_failed: bool,
}

impl TracedResult {
    pub fn of_reply(reply: Result<&Reply, &Error>) -> Self {
        match reply {
            Ok(Reply { text, verdict, .. }) => {
                let verdict = verdict.map_or("ok".to_owned(), |(verdict, _)| verdict.to_string());
                Self { verdict, text: text.clone(), has_failed: false }
            }
            Err(error) => Self {
                verdict: error.code().as_str().to_owned(),
                text: error.to_string(),
                has_failed: true,
            },
        }
    }

    pub(crate) fn skipped(self) -> Self {
        Self { verdict: "skipped".to_owned(), ..self }
    }
}

/// Runs `work`, and adds it to each of `traces`.
pub fn traced<T>(
    executor: &Executor,
    traces: &[&Trace],
    heading: Heading,
    work: impl FnOnce(&Executor) -> T,
    describe: impl FnOnce(&T) -> TracedResult,
) -> T {
    if traces.is_empty() {
        return work(executor);
    }
    let (slot, started) = (Arc::<TraceSlot>::default(), executor.now());
    let result = work(&executor.clone().tracing(slot.clone()));
    let (duration, TracedResult { verdict, text, has_failed }) =
        (executor.now() - started, describe(&result));
    let target = heading.target.as_ref().filter(|_| verdict != "skipped");
    let facts =
        take_trace_facts(executor, &slot, target, if has_failed { Err(()) } else { Ok(()) });
    let step = TraceStep {
        number: 0,
        section: heading.section.to_owned(),
        label: heading.label,
        place: heading.place,
        start: Duration::ZERO,
        duration,
        verdict,
        has_failed,
        reply: text,
        changes: facts.changes.join("\n"),
        output: facts.output,
        before: facts.before,
        after: facts.after,
    };
    for trace in traces {
        trace.add(step.clone(), started, executor.engine().mask(), &facts.secrets);
    }
    result
}

impl Trace {
    /// Fails unless the caller may write a trace there.
    pub fn check_path(executor: &Executor, output: &OutputFile) -> Result<PathBuf> {
        let path = executor.create_file(output)?.path().to_owned();
        require_html(&path).map(|()| path)
    }

    /// For a server, which starts again and again with the same flags. It replaces only an earlier trace.
    pub fn replacing_earlier(path: &Path, title: &str) -> Result<Self> {
        require_html(path)?;
        let mut start = Vec::new();
        if let Ok(file) = std::fs::File::open(path) {
            _ = file.take(SIGNATURE.len() as u64).read_to_end(&mut start);
            if start != SIGNATURE.as_bytes() {
                return Err(Error::invalid(format!(
                    "{} exists, and is no trace",
                    quote_path(path)
                ))
                .with_hint("give another path"));
            }
        }
        Self::start(std::path::absolute(path).unwrap_or_else(|_| path.to_owned()), title)
    }

    pub fn start(path: PathBuf, title: &str) -> Result<Self> {
        let shared = Arc::new(Shared {
            file: ReplaceableFile::new(path),
            title: title.to_owned(),
            started_at: SystemTime::now(),
            state: Mutex::default(),
            has_changed: Condvar::new(),
        });
        shared.write(&mut shared.state.lock())?;
        let own = shared.clone();
        // Without the thread, the trace is still written when it is finished.
        let writer = std::thread::Builder::new().spawn(move || own.write_until_finished()).ok();
        Ok(Self { shared, writer: Mutex::new(writer) })
    }

    fn add(&self, mut step: TraceStep, started: Instant, mask: Arc<Mask>, secrets: &[String]) {
        let state = &mut *self.shared.state.lock();
        let is_new = |secret: &&String| {
            secret.chars().count() >= MIN_SECRET_CHARS && !state.own_secrets.contains(secret)
        };
        let new: Vec<_> = secrets.iter().filter(is_new).cloned().collect();
        state.has_new_secrets |= !new.is_empty() || !Arc::ptr_eq(&mask, &state.masks[0]);
        state.masks[0] = mask;
        if !new.is_empty() {
            state.own_secrets.extend(new);
            state.own_secrets.drain(..state.own_secrets.len().saturating_sub(MAX_OWN_SECRETS));
            state.masks[1] = Mask::of(&state.own_secrets).into();
        }
        // It is masked before it is cut, as a part of a secret could be too short to find.
        state.masks.iter().for_each(|mask| step.redact(mask));
        for text in [&mut step.label, &mut step.reply, &mut step.changes, &mut step.output] {
            let kept = truncate(text, MAX_TEXT_CHARS);
            if kept.len() < text.len() {
                *text = format!("{kept}\n… {} more bytes", text.len() - kept.len());
            }
        }
        step.start = started.saturating_duration_since(*state.first_start.get_or_insert(started));
        state.timeline.add(step);
        state.is_unwritten = true;
        self.shared.has_changed.notify_all();
    }

    /// Writes it for the last time, and returns its path.
    pub fn finish(&self) -> Result<PathBuf> {
        self.shared.state.lock().is_finished = true;
        self.shared.has_changed.notify_all();
        let mut writer = self.writer.lock();
        _ = writer.take().map(JoinHandle::join);
        self.shared.write(&mut self.shared.state.lock())?;
        Ok(self.shared.file.path().to_owned())
    }
}

impl Drop for Trace {
    fn drop(&mut self) {
        if !self.shared.state.lock().is_finished {
            _ = self.finish();
        }
    }
}

fn require_html(path: &Path) -> Result<()> {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    if extension == "html" || extension == "htm" {
        Ok(())
    } else {
        Err(Error::invalid("the path of a trace must end in .html"))
    }
}

impl Shared {
    fn write_until_finished(&self) {
        let mut state = self.state.lock();
        loop {
            self.has_changed
                .wait_while(&mut state, |state| !state.is_unwritten && !state.is_finished);
            if state.is_finished {
                return;
            }
            let started = Instant::now();
            // The last write reports a failure.
            _ = self.write(&mut state);
            let pause = MIN_WRITE_INTERVAL.max(started.elapsed() * WRITE_SHARE);
            self.has_changed.wait_while_for(&mut state, |state| !state.is_finished, pause);
        }
    }

    fn write(&self, state: &mut MutexGuard<State>) -> Result<()> {
        // A later step may have made a secret of what an earlier one has shown.
        if std::mem::take(&mut state.has_new_secrets) {
            state.masks.clone().iter().for_each(|mask| state.timeline.redact(mask));
        }
        state.is_unwritten = false;
        let (timeline, is_finished) = (state.timeline.clone(), state.is_finished);
        let page = Page {
            title: &self.title,
            started_at: self.started_at,
            timeline: &timeline,
            is_finished,
        };
        MutexGuard::unlocked(state, || self.file.replace(|out| page.write(out)))
    }
}
