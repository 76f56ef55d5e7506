//! What a command and the daemon say to each other: lines of JSON, strictly by turns, as a Windows
//! pipe cannot be read and written at once.
//!
//! The daemon speaks first, so a request is only ever sent to one that is awake. [`Greeting`] and
//! [`Request::Stop`] must stay as they are, for each version to be able to replace any other.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, ErrorKind, Write};

use a11y_core::backend::Origin;
use a11y_core::{Code, Error};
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
    Call(Box<Order>),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Order {
    pub(crate) caller: String,
    pub(crate) tool: String,
    pub(crate) arguments: Arguments,
    pub(crate) as_json: bool,
    pub(crate) settings: Settings,
    pub(crate) folders: Paths,
}

/// [`Folders`], whose names need not be Unicode.
#[derive(Serialize, Deserialize)]
pub(crate) struct Paths(Option<OsString>, Option<OsString>, OsString);

impl From<Folders> for Paths {
    fn from(Folders { current, home, temporary }: Folders) -> Self {
        Self(current.map(Into::into), home.map(Into::into), temporary.into())
    }
}

impl From<Paths> for Folders {
    fn from(Paths(current, home, temporary): Paths) -> Self {
        Self {
            current: current.map(Into::into),
            home: home.map(Into::into),
            temporary: temporary.into(),
        }
    }
}

/// What the daemon says during a call. Each but the last gets a [`Response`].
#[derive(Serialize, Deserialize)]
pub(crate) enum Report {
    Working,
    Progress(String),
    Question(Question),
    /// What the command is to print.
    Done(Result<String, Failure>),
}

/// What only the command can answer: for the person, and for a launcher and its launch.
#[derive(Serialize, Deserialize)]
pub(crate) enum Question {
    Confirm(String),
    Names { what: String, arguments: Vec<String> },
    Launch { what: String, arguments: Vec<String> },
    Made(Origin),
    IsLike(Origin),
    Ended,
    Exit(usize),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Response {
    pub(crate) is_cancelled: bool,
    pub(crate) answer: Value,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Failure {
    code: String,
    message: String,
    seen: Vec<String>,
    recovery: Option<String>,
    was_sent: bool,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let is_usual = error.recovery() == Error::new(error.code(), "").recovery();
        Self {
            code: error.code().as_str().to_owned(),
            message: error.message().to_owned(),
            seen: error.seen().to_vec(),
            recovery: (!is_usual).then(|| error.recovery().to_owned()),
            was_sent: error.was_sent(),
        }
    }
}

impl From<Failure> for Error {
    fn from(Failure { code, message, seen, recovery, was_sent }: Failure) -> Self {
        let code = serde_json::from_value(code.into()).unwrap_or(Code::Internal);
        let error =
            recovery.into_iter().fold(Self::new(code, message).with_details(seen), Self::with_hint);
        if was_sent { error.after_sending() } else { error }
    }
}

pub(crate) struct Line(BufReader<Stream>);

impl Line {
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
