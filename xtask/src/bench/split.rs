//! Divides the time of tool calls between the app, a11y and waiting, by sampling processor time.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use a11y_tests::{Mcp, TestDesktop};

use super::processes::{self, desktop_mark, processor_time};

const SLICE: Duration = Duration::from_millis(10);
/// The kernel adds up a running thread's time only at each tick, so this much of a slice's
/// processor time may be reported in the next.
const TICK: Duration = Duration::from_millis(4);

#[derive(Default)]
pub(super) struct Split {
    pub(super) total: Duration,
    /// From each `open` call until a window was mapped.
    pub(super) start: Duration,
    /// The app was running, after its start.
    pub(super) app: Duration,
    /// The app was not running, but the server, the buses or the X server were.
    pub(super) ours: Duration,
}

impl Split {
    pub(super) fn waiting(&self) -> Duration {
        self.total.saturating_sub(self.start + self.app + self.ours)
    }
}

/// A stretch of time, and the parts of it that go to the app and to us.
struct Slice {
    time: Range<Instant>,
    app: Duration,
    ours: Duration,
}

/// The processes of one desktop. Those that ran before the first call are ours, and all later ones
/// are the app's.
struct Sampler {
    mark: Option<String>,
    seen: HashSet<u32>,
    /// Whether each process is the app's, and its processor time at the last sample.
    watched: HashMap<u32, (bool, Duration)>,
}

impl Sampler {
    fn new(server: u32) -> Self {
        let mut sampler =
            Self { mark: desktop_mark(server), seen: HashSet::new(), watched: HashMap::new() };
        sampler.watch_new(false);
        sampler.used();
        sampler
    }

    fn watch_new(&mut self, is_app: bool) {
        let new = processes::all().filter(|&pid| self.seen.insert(pid));
        let own = new.filter(|&pid| desktop_mark(pid) == self.mark);
        self.watched.extend(own.map(|pid| (pid, (is_app, Duration::ZERO))));
    }

    /// The processor time that the app and we have used since the last call.
    fn used(&mut self) -> (Duration, Duration) {
        let (mut app, mut ours) = (Duration::ZERO, Duration::ZERO);
        self.watched.retain(|&pid, (is_app, last)| {
            let Some(now) = processor_time(pid) else { return false };
            *(if *is_app { &mut app } else { &mut ours }) += now.saturating_sub(*last);
            *last = now;
            true
        });
        (app, ours)
    }

    /// Takes slices for as long as `pause` returns true. Each goes first to the app, and then to us.
    fn run(mut self, pause: impl Fn() -> bool) -> Vec<Slice> {
        let (mut slices, mut last, mut carried) = (Vec::new(), Instant::now(), Duration::ZERO);
        while pause() {
            self.watch_new(true);
            let ((app, ours), now) = (self.used(), Instant::now());
            let (length, due) = (now - last, app + carried);
            let app = due.min(length);
            carried = (due - app).min(TICK);
            slices.push(Slice { time: last..now, app, ours: ours.min(length - app) });
            last = now;
        }
        slices
    }
}

/// Splits the time of the calls that `work` makes to a new server.
pub(super) fn measure(desk: &TestDesktop, mcp: &mut Mcp, work: impl FnOnce(&mut Mcp)) -> Split {
    let (windows, sampler, (stop, stopped)) =
        (desk.watch_windows(), Sampler::new(mcp.pid()), channel::<()>());
    let pause = move || stopped.recv_timeout(SLICE) == Err(RecvTimeoutError::Timeout);
    let sampling = std::thread::spawn(|| sampler.run(pause));
    work(mcp);
    std::thread::sleep(2 * SLICE);
    drop(stop);
    let slices = sampling.join().expect("the sampler has failed");
    divide(&mcp.timeline, &Vec::from_iter(windows.try_iter()), &slices)
}

fn divide(calls: &[(String, Range<Instant>)], mapped: &[Instant], slices: &[Slice]) -> Split {
    let mut split = Split::default();
    for (tool, call) in calls {
        let window = mapped.iter().find(|time| tool == "open" && call.contains(time));
        let started = window.copied().unwrap_or(call.start);
        split.total += call.end - call.start;
        split.start += started - call.start;
        for Slice { time, app, ours } in slices {
            let overlap = time.end.min(call.end).saturating_duration_since(time.start.max(started));
            let share = overlap.div_duration_f64(time.end - time.start);
            split.app += app.mul_f64(share);
            split.ours += ours.mul_f64(share);
        }
    }
    split
}
