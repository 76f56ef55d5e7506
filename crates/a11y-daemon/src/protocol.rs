//! The protocol between a client and the daemon. They exchange lines of JSON in strict alternation,
//! because a Windows pipe cannot be read and written at the same time.
//!
//! The daemon sends the first message, so a request only ever goes to a daemon that is responsive.
//! [`Greeting`] and [`Request::Stop`] must never change, so that any version can replace any other.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, ErrorKind, Write};

use a11y_core::backend::{LaunchRequest, Origin};
use a11y_core::{CallId, Code, Error};
use a11y_engine::{Folders, Settings};
use a11y_tools::Arguments;
use interprocess::local_socket::Stream;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Serialize, Deserialize)]
pub(crate) struct Greeting {
    pub(crate) version: String,
    pub(crate) pid: u32,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Request {
    Stop,
    Call(Box<CallRequest>),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct CallRequest {
    pub(crate) caller: String,
    /// The process of the command.
    pub(crate) pid: u32,
    pub(crate) tool: String,
    pub(crate) arguments: Arguments,
    pub(crate) as_json: bool,
    pub(crate) settings: Settings,
    pub(crate) folders: WireFolders,
}

/// A serializable form of [`Folders`], whose paths need not be Unicode.
#[derive(Serialize, Deserialize)]
pub(crate) struct WireFolders(Option<OsString>, Option<OsString>, OsString);

impl From<Folders> for WireFolders {
    fn from(Folders { current, home, temporary }: Folders) -> Self {
        Self(current.map(Into::into), home.map(Into::into), temporary.into())
    }
}

impl From<WireFolders> for Folders {
    fn from(WireFolders(current, home, temporary): WireFolders) -> Self {
        Self {
            current: current.map(Into::into),
            home: home.map(Into::into),
            temporary: temporary.into(),
        }
    }
}

/// A message from the daemon during a call. The client answers each one except `Done` with a
/// [`Response`].
#[derive(Serialize, Deserialize)]
pub(crate) enum Report {
    Working,
    Progress(String),
    Question(Question),
    /// The text that the client prints, or the error.
    Done(Result<String, WireError>),
}

/// A request that only the client can answer: a confirmation from the user, or a call to a method
/// of its launcher or of a launch.
#[derive(Serialize, Deserialize)]
pub(crate) enum Question {
    Confirm(String),
    Aliases(LaunchRequest),
    Launch(LaunchRequest),
    CreatedWindow(Origin),
    MatchesProgram(Origin),
    Outcome,
    Exit(usize),
    /// The launch, and the most bytes to give.
    Output(usize, usize),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Response {
    pub(crate) is_cancelled: bool,
    pub(crate) answer: Value,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct WireError {
    code: String,
    message: String,
    seen: Vec<String>,
    recovery: Option<String>,
    was_sent: bool,
    call_id: Option<Box<str>>,
}

impl From<Error> for WireError {
    fn from(error: Error) -> Self {
        let is_default_hint = error.recovery() == Error::new(error.code(), "").recovery();
        Self {
            code: error.code().as_str().to_owned(),
            message: error.message().to_owned(),
            seen: error.seen().to_vec(),
            recovery: (!is_default_hint).then(|| error.recovery().to_owned()),
            was_sent: error.was_sent(),
            call_id: error.call_id().map(|id| id.to_string().into()),
        }
    }
}

impl From<WireError> for Error {
    fn from(WireError { code, message, seen, recovery, was_sent, call_id }: WireError) -> Self {
        let code = serde_json::from_value(code.into()).unwrap_or(Code::Internal);
        let error =
            recovery.into_iter().fold(Self::new(code, message).with_details(seen), Self::with_hint);
        let error = error.with_call_id(call_id.as_deref().and_then(CallId::parse));
        if was_sent { error.after_sending() } else { error }
    }
}

pub(crate) struct JsonLines(BufReader<Stream>);

impl JsonLines {
    pub(crate) fn new(stream: Stream) -> Self {
        Self(BufReader::new(stream))
    }

    pub(crate) fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        let mut bytes = serde_json::to_vec(message)?;
        bytes.push(b'\n');
        self.0.get_mut().write_all(&bytes)
    }

    pub(crate) fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        let mut bytes = Vec::new();
        self.0.read_until(b'\n', &mut bytes)?;
        if bytes.last() != Some(&b'\n') {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        Ok(serde_json::from_slice(&bytes)?)
    }
}
