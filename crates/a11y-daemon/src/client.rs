//! The client, which connects to the daemon, starts or replaces it if needed, and makes one call.

use std::io::{self, ErrorKind};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use a11y_core::{Cancel, Code, Deadline, Error, Result};
use a11y_engine::{Answer, Folders, Settings};
use a11y_platform::private::Lock;
use a11y_tools::{Arguments, Tool};
use interprocess::local_socket::Stream;
use interprocess::local_socket::traits::Stream as _;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::address::{self, Address};
use crate::os;
use crate::protocol::{CallRequest, Greeting, JsonLines, Question, Report, Request, Response};
use crate::remote_launch::LaunchHandler;

/// The daemon's reply timeout is counted in slices, so that a client that was itself suspended does
/// not mistake the lost time for a silent daemon.
const REPLY_SLICE: Duration = Duration::from_millis(100);
const MAX_REPLY_SLICES: usize = 50;
/// How long to wait for one daemon to exit and the next to start.
const START_TIMEOUT: Duration = Duration::from_secs(15);
const START_BACKOFF: Duration = Duration::from_millis(200);
const MAX_STARTS: usize = 10;
const POLL_INTERVAL: Duration = Duration::from_millis(2);

/// A connection to the daemon. Its I/O runs on a separate thread, because a pipe has no timeouts.
struct Connection {
    outgoing: Sender<Value>,
    incoming: Receiver<io::Result<Value>>,
}

impl Connection {
    /// Returns `None` if no daemon is listening.
    fn open(address: &Address) -> io::Result<Option<(Self, Greeting)>> {
        let ((outgoing, to_send), (received, incoming), name) =
            (channel::<Value>(), channel(), os::socket_name(address)?);
        std::thread::Builder::new().spawn(move || {
            let run_io = || -> io::Result<()> {
                let stream = Stream::connect(name)?;
                if !os::is_same_user(&stream)? {
                    return Err(io::Error::other("what listens there is another user's"));
                }
                let mut stream = JsonLines::new(stream);
                loop {
                    _ = received.send(Ok(stream.receive()?));
                    let Ok(message) = to_send.recv() else { return Ok(()) };
                    stream.send(&message)?;
                }
            };
            run_io().map_err(|error| received.send(Err(error)))
        })?;
        let connection = Self { outgoing, incoming };
        use ErrorKind::*;
        match connection.receive() {
            Ok(greeting) => Ok(Some((connection, greeting))),
            Err(error)
                if matches!(
                    error.kind(),
                    NotFound | ConnectionRefused | ConnectionReset | BrokenPipe | UnexpectedEof
                ) =>
            {
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }

    fn receive<T: DeserializeOwned>(&self) -> io::Result<T> {
        for _ in 0..MAX_REPLY_SLICES {
            match self.incoming.recv_timeout(REPLY_SLICE) {
                Ok(message) => return Ok(serde_json::from_value(message?)?),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(ErrorKind::UnexpectedEof.into()),
            }
        }
        Err(ErrorKind::TimedOut.into())
    }

    fn exchange<T: DeserializeOwned>(&self, message: &impl Serialize) -> io::Result<T> {
        _ = self.outgoing.send(json!(message));
        self.receive()
    }

    /// The daemon acknowledges a stop request by closing the connection.
    fn request_stop(self) {
        _ = self.exchange::<Value>(&Request::Stop);
    }
}

fn connection_error(error: io::Error) -> Error {
    match error.kind() {
        ErrorKind::TimedOut => {
            Error::new(Code::NotResponding, "the daemon does not answer; nothing was sent")
                .with_hint("end the process a11y-daemon, or use --no-daemon")
        }
        _ => Error::new(Code::Unsupported, format!("cannot reach the daemon: {error}")).with_hint(
            "`a11y daemon serve` says why it does not start; --no-daemon does without it",
        ),
    }
}

fn is_running(address: &Address) -> io::Result<bool> {
    Ok(Lock::try_take(&address.lock_path())?.is_none())
}

/// Connects to a daemon of this version, and starts or replaces one if needed. Returns `None` if
/// the call is cancelled.
fn connect(idle: u32, cancel: &Cancel) -> io::Result<Option<Connection>> {
    let (address, version) = (Address::for_current_desktop()?, address::version()?);
    let (until, mut starts) = (Deadline::new(START_TIMEOUT, cancel.clone()), Vec::<Instant>::new());
    while !until.is_expired() {
        match Connection::open(&address)? {
            Some((connection, greeting)) if greeting.version == version => {
                return Ok(Some(connection));
            }
            Some((connection, _)) => connection.request_stop(),
            None if starts
                .last()
                .is_some_and(|last| last.elapsed() < START_BACKOFF * starts.len() as u32)
                || is_running(&address)? => {}
            None if starts.len() == MAX_STARTS => break,
            None => {
                os::spawn_daemon(
                    &std::env::current_exe()?,
                    &["daemon".into(), "serve".into(), idle.to_string()],
                )?;
                starts.push(Instant::now());
            }
        }
        until.sleep(POLL_INTERVAL);
    }
    if cancel.is_cancelled() { Ok(None) } else { Err(io::Error::other("it did not start")) }
}

/// The client for one shell command.
pub struct Command<'a> {
    pub settings: Settings,
    pub progress: &'a dyn Fn(String),
    pub ask: &'a dyn Fn(&str) -> Answer,
}

impl Command<'_> {
    /// Calls a tool through the daemon and returns the text to print.
    pub fn call(
        &self,
        tool: &str,
        arguments: Arguments,
        as_json: bool,
        cancel: &Cancel,
    ) -> Result<String> {
        let mutates = Tool::named(tool)?.id.mutates();
        let connection = connect(self.settings.daemon_idle, cancel).map_err(connection_error)?;
        let connection =
            connection.ok_or_else(|| Error::new(Code::Timeout, "the call was cancelled"))?;
        let call = CallRequest {
            caller: self.settings.caller.as_ref().map_or_else(
                || format!("terminal {}", os::terminal_id()),
                |name| format!("named {name}"),
            ),
            pid: std::process::id(),
            tool: tool.to_owned(),
            arguments,
            as_json,
            settings: self.settings.clone(),
            folders: Folders::of_this_process().into(),
        };
        let disconnect_error = |error: io::Error| {
            let what_happened =
                if error.kind() == ErrorKind::TimedOut { "stopped answering" } else { "ended" };
            match mutates {
                true => Error::new(
                    Code::InDoubt,
                    format!(
                        "the daemon {what_happened} during the call, which may have been carried out"
                    ),
                ),
                false => Error::new(
                    Code::NotResponding,
                    format!("the daemon {what_happened} during the call"),
                )
                .with_hint("call again; its refs are stale"),
            }
        };
        let (mut report, mut launches) =
            (connection.exchange(&Request::Call(call.into())), LaunchHandler::default());
        loop {
            let answer = match report.map_err(disconnect_error)? {
                Report::Done(printed) => return Ok(printed?),
                Report::Working => Value::Null,
                Report::Progress(line) => json!((self.progress)(line)),
                Report::Question(Question::Confirm(question)) => json!((self.ask)(&question)),
                Report::Question(question) => launches.answer(question),
            };
            report = connection.exchange(&Response { is_cancelled: cancel.is_cancelled(), answer });
        }
    }
}

/// Returns the process id and version of the running daemon, if any. This never starts one.
pub fn status() -> Result<Option<(u32, String)>> {
    let found = Address::for_current_desktop()
        .and_then(|address| Connection::open(&address))
        .map_err(connection_error)?;
    Ok(found.map(|(_, greeting)| (greeting.pid, greeting.version)))
}

/// Stops the daemon and waits for it to exit. Returns its process id, if one was running.
pub fn stop() -> Result<Option<u32>> {
    let stop = || {
        let address = Address::for_current_desktop()?;
        let Some((connection, Greeting { pid, .. })) = Connection::open(&address)? else {
            return Ok(None);
        };
        connection.request_stop();
        let until = Deadline::after(START_TIMEOUT);
        // Another client may already have started the next daemon.
        while is_running(&address)? && Connection::open(&address)?.is_none() {
            until.check().map_err(|_| ErrorKind::TimedOut)?;
            until.sleep(POLL_INTERVAL);
        }
        Ok(Some(pid))
    };
    stop().map_err(connection_error)
}
