//! The daemon, which has one engine and a thread for each client.

use std::io;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use a11y_core::{Cancel, Code, Error, Result};
use a11y_engine::{Answer, Engine, Executor};
use a11y_platform::private::Lock;
use a11y_tools::{Session, Sessions, call_id_note};
use interprocess::local_socket::Stream;
use interprocess::local_socket::traits::Listener;
use parking_lot::{Condvar, Mutex};
use serde_json::Value;

use crate::address::{self, Address};
use crate::os;
use crate::protocol::{
    CallRequest, Greeting, JsonLines, Question, Report, Request, Response, WireError,
};
use crate::remote_launch::{Outbox, RemoteLauncher};

/// How often a call checks whether its client has cancelled it or disconnected.
const HEARTBEAT_INTERVAL: Duration = Duration::from_millis(40);
/// How often the daemon checks for a signal.
const SIGNAL_POLL_INTERVAL: Duration = Duration::from_millis(250);
/// How long running calls get to finish by themselves at shutdown. They are then cancelled, and get
/// `CLEANUP_TIMEOUT` more.
const FINISH_TIMEOUT: Duration = Duration::from_secs(2);
const CLEANUP_TIMEOUT: Duration = Duration::from_secs(6);

struct Daemon {
    engine: Engine,
    version: String,
    sessions: Mutex<Sessions>,
    state: Mutex<State>,
    changed: Condvar,
    /// Cancels every call.
    cancel_all: Cancel,
}

struct State {
    calls: usize,
    last_call: Instant,
    is_closing: bool,
}

/// Serves until the daemon is stopped or replaced, or has had nothing to do for `idle`.
pub fn serve(idle: Duration, signalled: Cancel) -> Result<()> {
    let start_error = |error: io::Error| {
        Error::new(Code::Unsupported, format!("cannot start the daemon: {error}"))
            .with_hint("mend that, or use --no-daemon")
    };
    let address = Address::for_current_desktop().map_err(start_error)?;
    let lock = Lock::try_take(&address.lock_path()).map_err(start_error)?;
    let _lock = lock.ok_or_else(|| {
        Error::new(Code::Leased, "a daemon is running already").with_hint("a11y daemon stop")
    })?;
    let daemon = Arc::new(Daemon {
        engine: Engine::new(a11y_platform::backends())
            .with_ref_counter(a11y_platform::open_ref_counter()),
        version: address::version().map_err(start_error)?,
        sessions: Mutex::default(),
        state: Mutex::new(State { calls: 0, last_call: Instant::now(), is_closing: false }),
        changed: Condvar::new(),
        cancel_all: signalled,
    });
    os::detach();
    let listener = os::listener_options(&address)
        .and_then(|options| options.create_sync())
        .map_err(start_error)?;
    let shared = daemon.clone();
    std::thread::spawn(move || {
        loop {
            let daemon = shared.clone();
            let spawned = listener.accept().and_then(|stream| {
                std::thread::Builder::new().spawn(move || daemon.serve_client(stream))
            });
            // The process has run out of descriptors or threads, which is temporary.
            if spawned.is_err() {
                std::thread::sleep(HEARTBEAT_INTERVAL);
            }
        }
    });
    daemon.wait_for_shutdown(idle);
    os::stop_listening(&address);
    daemon.shut_down();
    Ok(())
}

impl Daemon {
    fn wait_for_shutdown(&self, idle: Duration) {
        let mut state = self.state.lock();
        while !state.is_closing {
            self.changed.wait_for(&mut state, SIGNAL_POLL_INTERVAL);
            let is_idle =
                state.calls == 0 && state.last_call.elapsed() > idle && !self.engine.is_busy();
            state.is_closing |= is_idle || self.cancel_all.is_cancelled();
        }
    }

    /// Waits even for cancelled calls, because they still have keys to release. A recording also
    /// has to finish its file.
    fn shut_down(&self) {
        for timeout in [FINISH_TIMEOUT, CLEANUP_TIMEOUT] {
            self.changed.wait_while_for(&mut self.state.lock(), |state| state.calls > 0, timeout);
            self.cancel_all.cancel();
        }
        _ = self.engine.stop_video();
        self.engine.release_unused_ids();
    }

    fn serve_client(&self, stream: Stream) -> io::Result<()> {
        {
            // The call is counted before the greeting, so that a greeted client is always served.
            let mut state = self.state.lock();
            if state.is_closing || !os::is_same_user(&stream)? {
                return Ok(());
            }
            state.calls += 1;
        }
        let result = self.handle_request(JsonLines::new(stream));
        let mut state = self.state.lock();
        (state.calls, state.last_call) = (state.calls - 1, Instant::now());
        self.changed.notify_all();
        result
    }

    fn handle_request(&self, mut stream: JsonLines) -> io::Result<()> {
        stream.send(&Greeting { version: self.version.clone(), pid: std::process::id() })?;
        let Request::Call(call) = stream.receive()? else {
            self.state.lock().is_closing = true;
            return Ok(());
        };
        let ((outbox, reports), cancel) = (channel(), Cancel::default());
        std::thread::scope(|threads| {
            std::thread::Builder::new()
                .spawn_scoped(threads, || self.run_call(*call, cancel.clone(), outbox))?;
            self.relay(&mut stream, reports, &cancel).inspect_err(|_| cancel.cancel())
        })
    }

    fn relay(
        &self,
        stream: &mut JsonLines,
        reports: Receiver<(Report, Option<Sender<Value>>)>,
        cancel: &Cancel,
    ) -> io::Result<()> {
        loop {
            let (report, answer_sender) = match reports.recv_timeout(HEARTBEAT_INTERVAL) {
                Ok(report) => report,
                Err(RecvTimeoutError::Timeout) => (Report::Working, None),
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            };
            stream.send(&report)?;
            if matches!(report, Report::Done(_)) {
                return Ok(());
            }
            let Response { is_cancelled, answer } = stream.receive()?;
            if is_cancelled || self.cancel_all.is_cancelled() {
                cancel.cancel();
            }
            if let Some(answer_sender) = answer_sender {
                _ = answer_sender.send(answer);
            }
        }
    }

    fn run_call(&self, call: CallRequest, cancel: Cancel, outbox: Outbox) {
        let mut session = self.sessions.lock().named(call.caller, Session::default);
        session.caller = session.caller.in_shell(call.settings, call.folders.into(), call.pid);
        let (launcher, progress) = (RemoteLauncher(outbox.clone()), |line| {
            _ = outbox.send((Report::Progress(line), None))
        });

        let ask = |question: &str| {
            launcher.ask(Question::Confirm(question.to_owned())).unwrap_or(Answer::Dismissed)
        };
        // The client prints the log on its own stderr, as it does with progress.
        let log_outbox = outbox.clone();
        let log = Arc::new(move |line| _ = log_outbox.send((Report::Progress(line), None)));
        let executor = Executor::new(&self.engine, &session.caller, cancel)
            .launching_by(&launcher)
            .asking(&ask)
            .logging_to(log);
        let reply = session.call_tool(&executor, &progress, &call.tool, call.arguments);
        if let Some(note) = call_id_note(&executor, call.as_json) {
            progress(note);
        }
        self.engine.release_unused_ids();
        // The daemon exits if it has no state to lose, because the next client may have the
        // environment or the permission that this daemon lacks.
        if reply
            .as_ref()
            .is_err_and(|error| matches!(error.code(), Code::NoDesktop | Code::PermissionDenied))
        {
            let mut state = self.state.lock();
            state.is_closing |=
                state.calls == 1 && !self.engine.is_busy() && !self.sessions.lock().has_history();
        }
        let printed = reply.map(|reply| reply.printed(call.as_json)).map_err(WireError::from);
        _ = outbox.send((Report::Done(printed), None));
    }
}
