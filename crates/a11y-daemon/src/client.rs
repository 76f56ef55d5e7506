//! A command's side: reaching the daemon, starting or replacing it, and making one call.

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
use crate::launching::Answerer;
use crate::os;
use crate::protocol::{Greeting, Line, Order, Question, Report, Request, Response};

/// How long the daemon may be silent. It is counted in slices, so a command that was itself
/// suspended does not take that for silence.
const SLICE: Duration = Duration::from_millis(100);
const SILENT_SLICES: usize = 50;
/// For one daemon to end and the next to start.
const TO_START: Duration = Duration::from_secs(15);
const BETWEEN_STARTS: Duration = Duration::from_millis(200);
const MAX_STARTS: usize = 10;
const POLL: Duration = Duration::from_millis(2);

/// A connection, on a thread of its own, since a pipe has no timeouts.
struct Link {
    said: Sender<Value>,
    heard: Receiver<io::Result<Value>>,
}

impl Link {
    /// None if no daemon listens.
    fn open(address: &Address) -> io::Result<Option<(Self, Greeting)>> {
        let ((said, to_send), (tell, heard), name) =
            (channel::<Value>(), channel(), os::name(address)?);
        std::thread::Builder::new().spawn(move || {
            let talk = || -> io::Result<()> {
                let stream = Stream::connect(name)?;
                if !os::is_own(&stream)? {
                    return Err(io::Error::other("what listens there is another user's"));
                }
                let mut line = Line::new(stream);
                loop {
                    _ = tell.send(Ok(line.receive()?));
                    let Ok(message) = to_send.recv() else { return Ok(()) };
                    line.send(&message)?;
                }
            };
            talk().map_err(|error| tell.send(Err(error)))
        })?;
        let link = Self { said, heard };
        use ErrorKind::*;
        match link.hear() {
            Ok(greeting) => Ok(Some((link, greeting))),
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

    fn hear<T: DeserializeOwned>(&self) -> io::Result<T> {
        for _ in 0..SILENT_SLICES {
            match self.heard.recv_timeout(SLICE) {
                Ok(message) => return Ok(serde_json::from_value(message?)?),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(ErrorKind::UnexpectedEof.into()),
            }
        }
        Err(ErrorKind::TimedOut.into())
    }

    fn say<T: DeserializeOwned>(&self, message: &impl Serialize) -> io::Result<T> {
        _ = self.said.send(json!(message));
        self.hear()
    }

    /// It answers by hanging up.
    fn ask_to_stop(self) {
        _ = self.say::<Value>(&Request::Stop);
    }
}

fn unreached(error: io::Error) -> Error {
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
    Ok(Lock::try_take(&address.lock())?.is_none())
}

/// A daemon of this version.
fn reach(idle: u32, cancel: &Cancel) -> io::Result<Option<Link>> {
    let (address, version) = (Address::of_this_desktop()?, address::version()?);
    let (until, mut starts) = (Deadline::new(TO_START, cancel.clone()), Vec::<Instant>::new());
    while !until.is_expired() {
        match Link::open(&address)? {
            Some((link, greeting)) if greeting.version == version => return Ok(Some(link)),
            Some((link, _)) => link.ask_to_stop(),
            None if starts
                .last()
                .is_some_and(|last| last.elapsed() < BETWEEN_STARTS * starts.len() as u32)
                || is_running(&address)? => {}
            None if starts.len() == MAX_STARTS => break,
            None => {
                os::start(
                    &std::env::current_exe()?,
                    &["daemon".into(), "serve".into(), idle.to_string()],
                )?;
                starts.push(Instant::now());
            }
        }
        until.sleep(POLL);
    }
    if cancel.is_cancelled() { Ok(None) } else { Err(io::Error::other("it did not start")) }
}

/// One shell command.
pub struct Command<'a> {
    pub settings: Settings,
    pub progress: &'a dyn Fn(String),
    pub ask: &'a dyn Fn(&str) -> Answer,
}

impl Command<'_> {
    /// What is to be printed.
    pub fn call(
        &self,
        tool: &str,
        arguments: Arguments,
        as_json: bool,
        cancel: &Cancel,
    ) -> Result<String> {
        let mutates = Tool::named(tool)?.id.mutates();
        let link = reach(self.settings.daemon_idle, cancel).map_err(unreached)?;
        let link = link.ok_or_else(|| Error::new(Code::Timeout, "the call was cancelled"))?;
        let order = Order {
            caller: self.settings.caller.as_ref().map_or_else(
                || format!("terminal {}", os::terminal()),
                |name| format!("named {name}"),
            ),
            tool: tool.to_owned(),
            arguments,
            as_json,
            settings: self.settings.clone(),
            folders: Folders::of_this_process().into(),
        };
        let lost = |error: io::Error| {
            let fate =
                if error.kind() == ErrorKind::TimedOut { "stopped answering" } else { "ended" };
            match mutates {
                true => Error::new(
                    Code::InDoubt,
                    format!("the daemon {fate} during the call, which may have been carried out"),
                ),
                false => {
                    Error::new(Code::NotResponding, format!("the daemon {fate} during the call"))
                        .with_hint("call again; its refs are stale")
                }
            }
        };
        let (mut report, mut answerer) =
            (link.say(&Request::Call(order.into())), Answerer::default());
        loop {
            let answer = match report.map_err(lost)? {
                Report::Done(printed) => return Ok(printed?),
                Report::Working => Value::Null,
                Report::Progress(line) => json!((self.progress)(line)),
                Report::Question(Question::Confirm(question)) => json!((self.ask)(&question)),
                Report::Question(question) => answerer.answer(question),
            };
            report = link.say(&Response { is_cancelled: cancel.is_cancelled(), answer });
        }
    }
}

/// The process id and the version of the daemon, if one runs. It starts none.
pub fn status() -> Result<Option<(u32, String)>> {
    let found =
        Address::of_this_desktop().and_then(|address| Link::open(&address)).map_err(unreached)?;
    Ok(found.map(|(_, greeting)| (greeting.pid, greeting.version)))
}

/// Waits for it to end. Returns its process id, if one was running.
pub fn stop() -> Result<Option<u32>> {
    let stop = || {
        let address = Address::of_this_desktop()?;
        let Some((link, Greeting { pid, .. })) = Link::open(&address)? else { return Ok(None) };
        link.ask_to_stop();
        let until = Deadline::after(TO_START);
        // Another command may have started the next one already.
        while is_running(&address)? && Link::open(&address)?.is_none() {
            until.check().map_err(|_| ErrorKind::TimedOut)?;
            until.sleep(POLL);
        }
        Ok(Some(pid))
    };
    stop().map_err(unreached)
}
