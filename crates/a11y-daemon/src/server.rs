//! The daemon: one engine, and a thread for each command.

use std::io;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use a11y_core::{Cancel, Code, Error, Result};
use a11y_engine::{Answer, Engine, Executor};
use a11y_platform::private::Lock;
use a11y_tools::{Session, Sessions};
use interprocess::local_socket::Stream;
use interprocess::local_socket::traits::Listener;
use parking_lot::{Condvar, Mutex};
use serde_json::Value;

use crate::address::{self, Address};
use crate::launching::{ByCommand, Outbox};
use crate::os;
use crate::protocol::{Failure, Greeting, Line, Order, Question, Report, Request, Response};

/// How soon a call learns that its command has been cancelled, or has gone.
const BEAT: Duration = Duration::from_millis(40);
/// How soon the daemon learns of a signal.
const NAP: Duration = Duration::from_millis(250);
/// For the calls under way to end by themselves, and then once they are cancelled.
const TO_FINISH: Duration = Duration::from_secs(2);
const TO_CLEAN_UP: Duration = Duration::from_secs(6);

struct Daemon {
    engine: Engine,
    version: String,
    callers: Mutex<Sessions>,
    state: Mutex<State>,
    changed: Condvar,
    /// Cancels every call.
    halt: Cancel,
}

struct State {
    calls: usize,
    last_call: Instant,
    is_closing: bool,
}

/// Serves until it is stopped or replaced, or has had nothing to do for `idle`.
pub fn serve(idle: Duration, signalled: Cancel) -> Result<()> {
    let cannot = |error: io::Error| {
        Error::new(Code::Unsupported, format!("cannot start the daemon: {error}"))
            .with_hint("mend that, or use --no-daemon")
    };
    let address = Address::of_this_desktop().map_err(cannot)?;
    let lock = Lock::try_take(&address.lock()).map_err(cannot)?;
    let _lock = lock.ok_or_else(|| {
        Error::new(Code::Leased, "a daemon is running already").with_hint("a11y daemon stop")
    })?;
    let daemon = Arc::new(Daemon {
        engine: Engine::new(a11y_platform::backends())
            .with_ref_counter(a11y_platform::open_ref_counter()),
        version: address::version().map_err(cannot)?,
        callers: Mutex::default(),
        state: Mutex::new(State { calls: 0, last_call: Instant::now(), is_closing: false }),
        changed: Condvar::new(),
        halt: signalled,
    });
    os::detach();
    let listener =
        os::listening(&address).and_then(|options| options.create_sync()).map_err(cannot)?;
    let shared = daemon.clone();
    std::thread::spawn(move || {
        loop {
            let daemon = shared.clone();
            let attended = listener.accept().and_then(|stream| {
                std::thread::Builder::new().spawn(move || daemon.attend(stream))
            });
            // Out of descriptors or threads, which will pass.
            if attended.is_err() {
                std::thread::sleep(BEAT);
            }
        }
    });
    daemon.wait_for_end(idle);
    os::stop_listening(&address);
    daemon.wind_up();
    Ok(())
}

impl Daemon {
    fn wait_for_end(&self, idle: Duration) {
        let mut state = self.state.lock();
        while !state.is_closing {
            self.changed.wait_for(&mut state, NAP);
            let is_idle =
                state.calls == 0 && state.last_call.elapsed() > idle && !self.engine.is_busy();
            state.is_closing |= is_idle || self.halt.is_cancelled();
        }
    }

    /// A cancelled call still has keys to release, and a recording its file to end.
    fn wind_up(&self) {
        for patience in [TO_FINISH, TO_CLEAN_UP] {
            self.changed.wait_while_for(&mut self.state.lock(), |state| state.calls > 0, patience);
            self.halt.cancel();
        }
        _ = self.engine.stop_video();
        self.engine.release_unused_ids();
    }

    fn attend(&self, stream: Stream) -> io::Result<()> {
        {
            // Once it is greeted, a command is sure to be served.
            let mut state = self.state.lock();
            if state.is_closing || !os::is_own(&stream)? {
                return Ok(());
            }
            state.calls += 1;
        }
        let talked = self.talk(Line::new(stream));
        let mut state = self.state.lock();
        (state.calls, state.last_call) = (state.calls - 1, Instant::now());
        self.changed.notify_all();
        talked
    }

    fn talk(&self, mut line: Line) -> io::Result<()> {
        line.send(&Greeting { version: self.version.clone(), pid: std::process::id() })?;
        let Request::Call(order) = line.receive()? else {
            self.state.lock().is_closing = true;
            return Ok(());
        };
        let ((outbox, reports), cancel) = (channel(), Cancel::default());
        std::thread::scope(|threads| {
            std::thread::Builder::new()
                .spawn_scoped(threads, || self.carry_out(*order, cancel.clone(), outbox))?;
            self.relay(&mut line, reports, &cancel).inspect_err(|_| cancel.cancel())
        })
    }

    fn relay(
        &self,
        line: &mut Line,
        reports: Receiver<(Report, Option<Sender<Value>>)>,
        cancel: &Cancel,
    ) -> io::Result<()> {
        loop {
            let (report, asker) = match reports.recv_timeout(BEAT) {
                Ok(report) => report,
                Err(RecvTimeoutError::Timeout) => (Report::Working, None),
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            };
            line.send(&report)?;
            if matches!(report, Report::Done(_)) {
                return Ok(());
            }
            let Response { is_cancelled, answer } = line.receive()?;
            if is_cancelled || self.halt.is_cancelled() {
                cancel.cancel();
            }
            asker.map(|asker| asker.send(answer));
        }
    }

    fn carry_out(&self, order: Order, cancel: Cancel, outbox: Outbox) {
        let mut session = self.callers.lock().named(order.caller, Session::default);
        session.caller = session.caller.in_shell(order.settings, order.folders.into());
        let (launcher, progress) =
            (ByCommand(outbox.clone()), |line| _ = outbox.send((Report::Progress(line), None)));

        let ask = |question: &str| {
            launcher.ask(Question::Confirm(question.to_owned())).unwrap_or(Answer::Dismissed)
        };
        // The command prints the log on its own stderr, as it does with progress.
        let log_outbox = outbox.clone();
        let log = Arc::new(move |line| _ = log_outbox.send((Report::Progress(line), None)));
        let executor = Executor::new(&self.engine, &session.caller, cancel)
            .launching_by(&launcher)
            .asking(&ask)
            .logging_to(log);
        let reply = session.call_tool(&executor, &progress, &order.tool, order.arguments);
        self.engine.release_unused_ids();
        // The next command may have the environment or the permission that this daemon lacks.
        if reply
            .as_ref()
            .is_err_and(|error| matches!(error.code(), Code::NoDesktop | Code::PermissionDenied))
        {
            let mut state = self.state.lock();
            state.is_closing |=
                state.calls == 1 && !self.engine.is_busy() && !self.callers.lock().has_history();
        }
        let printed = reply.map(|reply| reply.printed(order.as_json)).map_err(Failure::from);
        _ = outbox.send((Report::Done(printed), None));
    }
}
