//! One peer's attempt at one job: its calls, its clock and its time limit.

use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use a11y_tests::{App, Cost, Mcp, Reply, TestDesktop, eventually, with_timeout};
use serde_json::{Value, json};

use super::Point;
use crate::bench::contender::Contender;
use crate::bench::processes::{self, desktop_mark};
use crate::bench::windows::first_bounds;

/// The limit on one call or wait.
const STEP_LIMIT: Duration = Duration::from_secs(20);
/// The limit on a whole attempt. It leaves room for a peer that is slow but makes progress.
const ATTEMPT_LIMIT: Duration = Duration::from_secs(35);

pub(super) struct Attempt<'a> {
    desk: &'a TestDesktop,
    mcp: Mcp,
    /// Stands in for an agent's sight, by telling what a screenshot shows and where.
    observer: Mcp,
    app: Option<App>,
    windows: Receiver<Instant>,
    /// The time spent in the peer's calls, and on waiting for the app.
    spent: Duration,
    /// What it is doing, for the report of a failure.
    pub(super) step: &'static str,
    pub(super) screenshots: usize,
}

impl<'a> Attempt<'a> {
    pub(super) fn new(desk: &'a TestDesktop, ours: &Contender, peer: &Contender) -> Self {
        Self {
            desk,
            mcp: peer.start(desk, None),
            observer: ours.start(desk, None),
            app: None,
            windows: desk.watch_windows(),
            spent: Duration::ZERO,
            step: "the app's start",
            screenshots: 0,
        }
    }

    pub(super) fn cost(&self) -> Cost {
        Cost { time: self.spent, ..self.mcp.cost }
    }

    /// Runs `work` on the attempt's clock, and fails once the time is up.
    fn timed<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let (started, left) = (Instant::now(), ATTEMPT_LIMIT.saturating_sub(self.spent));
        assert!(!left.is_zero(), "the time is up");
        let result = with_timeout(left.min(STEP_LIMIT), || work(self));
        self.spent += started.elapsed();
        result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    pub(super) fn spawn(&mut self, program: &str, arguments: &[String]) {
        self.timed(|this| this.app = Some(App::start(this.desk.command(program).args(arguments))));
    }

    pub(super) fn launch(&mut self, start: impl FnOnce(&mut Self)) {
        start(self);
        self.wait_for_window();
    }

    /// Waits for the next new window. The X server tells of it, which spares the peer the calls
    /// that polling would take.
    pub(super) fn wait_for_window(&mut self) {
        self.timed(|this| eventually("a window", || this.windows.try_recv().ok()));
    }

    pub(super) fn wait_for_window_count(&mut self, count: usize) {
        self.timed(|this| {
            eventually("a window to close", || (this.desk.window_count() == count).then_some(()));
        });
    }

    /// Gives the app time to handle input, where the peer has no way to wait for that.
    pub(super) fn pause(&mut self) {
        self.timed(|_| std::thread::sleep(Duration::from_millis(300)));
    }

    /// Waits until the app has stopped working, where the peer has no way to tell. The quiet time
    /// that proves it is not counted.
    pub(super) fn wait_until_idle(&mut self) {
        self.timed(|this| {
            let mark = desktop_mark(this.mcp.pid());
            let is_own = |&pid: &u32| desktop_mark(pid) == mark;
            processes::wait_until_idle(|| processes::all().filter(is_own).collect());
        });
        self.spent -= processes::IDLE_INTERVAL;
    }

    /// Calls one of the peer's tools, which must report success.
    pub(super) fn call(&mut self, tool: &str, arguments: Value) -> Reply {
        let reply = self.timed(|this| this.mcp.call(tool, arguments));
        assert!(!reply.is_error, "{tool}: {}", reply.text);
        reply.lacks("\"ok\": false");
        reply
    }

    /// Repeats a call until `pick` finds something in its reply. Only the last call and its bytes
    /// are counted, because an agent's own delay would hide most of the wait.
    pub(super) fn poll<T>(
        &mut self,
        tool: &str,
        arguments: Value,
        pick: impl Fn(&Reply) -> Option<T>,
    ) -> T {
        loop {
            let before = self.mcp.cost;
            let reply = self.timed(|this| this.mcp.call(tool, arguments.clone()));
            if let Some(found) = pick(&reply).filter(|_| !reply.is_error) {
                return found;
            }
            self.mcp.cost = before;
            self.pause();
        }
    }

    /// Asks a11y what is on the screen. That takes none of the peer's time or calls.
    pub(super) fn observe(&mut self, app: &str, tool: &str, mut arguments: Value) -> Reply {
        arguments["window"] = json!(app);
        let reply = with_timeout(STEP_LIMIT, || self.observer.call(tool, arguments));
        reply.expect("the app does not answer")
    }

    /// The position and size of the first match, as an agent would see them in a screenshot.
    pub(super) fn bounds_of(&mut self, app: &str, selector: &str) -> [i64; 4] {
        // a11y gives an element's position in its window, and the peers click on the screen.
        let bounds = |reply: Reply| first_bounds(&reply.text).expect(&reply.text);
        let [left, top, ..] = bounds(self.observer.call("apps", json!({})));
        let found = self.observe(app, "find", json!({"selector": selector}));
        let [x, y, width, height] = bounds(found);
        [left + x, top + y, width, height]
    }

    pub(super) fn centre_of(&mut self, app: &str, selector: &str) -> Point {
        let [x, y, width, height] = self.bounds_of(app, selector);
        [x + width / 2, y + height / 2]
    }
}
