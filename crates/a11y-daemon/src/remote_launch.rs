//! Runs `open` through the daemon. The client starts the app itself, so that the app inherits the
//! caller's working directory, environment and limits, and the daemon never sees them.

use std::collections::BTreeMap;
use std::sync::mpsc::{Sender, channel};

use a11y_core::backend::{CapturedOutput, Exit, Launch, LaunchRequest, Launcher, Origin};
use a11y_core::{Code, Error, Result};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::protocol::{Question, Report, WireError};

/// Carries a call's reports to the client, each with a channel for the answer if it needs one.
pub(crate) type Outbox = Sender<(Report, Option<Sender<Value>>)>;

/// The daemon's launcher, which forwards each request to the client.
#[derive(Clone)]
pub(crate) struct RemoteLauncher(pub(crate) Outbox);

struct RemoteLaunch {
    client: RemoteLauncher,
    /// The index of this launch in the client's list.
    index: usize,
    file_name: Option<String>,
    has_url: bool,
}

impl RemoteLauncher {
    /// Returns `None` if the client has disconnected.
    pub(crate) fn ask<T: DeserializeOwned>(&self, question: Question) -> Option<T> {
        let (answer_sender, answer) = channel();
        self.0.send((Report::Question(question), Some(answer_sender))).ok()?;
        serde_json::from_value(answer.recv().ok()?).ok()
    }
}

impl Launcher for RemoteLauncher {
    fn launch(&self, request: &LaunchRequest) -> Result<Box<dyn Launch>> {
        let question = Question::Launch(request.clone());
        let answer: Option<Result<_, WireError>> = self.ask(question);
        let (index, file_name, has_url) =
            answer.ok_or_else(|| Error::new(Code::InDoubt, "the command has ended"))??;
        Ok(Box::new(RemoteLaunch { client: self.clone(), index, file_name, has_url }))
    }

    fn aliases(&self, request: &LaunchRequest) -> Vec<String> {
        self.ask(Question::Aliases(request.clone())).unwrap_or_default()
    }
}

impl Launch for RemoteLaunch {
    fn created_window(&self, window: &Origin) -> bool {
        self.client.ask(Question::CreatedWindow(window.clone())) == Some(true)
    }

    fn matches_program(&self, window: &Origin) -> bool {
        self.client.ask(Question::MatchesProgram(window.clone())) == Some(true)
    }

    fn outcome(&self) -> Option<Result<()>> {
        let outcome: Option<Result<(), WireError>> = self.client.ask(Question::Outcome)?;
        outcome.map(|outcome| outcome.map_err(Error::from))
    }

    fn exit(&self) -> Option<Exit> {
        self.client.ask(Question::Exit(self.index))?
    }

    fn output(&self, max_bytes: usize) -> Result<CapturedOutput> {
        let output = self.client.ask(Question::Output(self.index, max_bytes));
        output.ok_or_else(|| Error::new(Code::Unsupported, "the app's output is not kept"))
    }

    fn file_name(&self) -> Option<&str> {
        self.file_name.as_deref()
    }

    fn has_url(&self) -> bool {
        self.has_url
    }
}

/// Answers the daemon's launch requests in the client. A call opens one thing at a time, so a
/// request without an index refers to the latest launch.
#[derive(Default)]
pub(crate) struct LaunchHandler(BTreeMap<usize, Box<dyn Launch>>);

/// Each launch holds a file open, and a flow may start an app for each of its rows.
const MAX_LAUNCHES: usize = 100;

impl LaunchHandler {
    pub(crate) fn answer(&mut self, question: Question) -> Value {
        match (question, self.0.values().next_back()) {
            (Question::Launch(request), _) => {
                let launch = a11y_platform::backends().launcher.launch(&request);
                let store = |launch: Box<dyn Launch>| {
                    let index = self.0.keys().next_back().map_or(0, |last| last + 1);
                    let summary = (index, launch.file_name().map(str::to_owned), launch.has_url());
                    if self.0.len() >= MAX_LAUNCHES {
                        self.0.retain(|_, earlier| earlier.exit().is_none());
                    }
                    self.0.insert(index, launch);
                    summary
                };
                json!(launch.map(store).map_err(WireError::from))
            }
            (Question::Aliases(request), _) => {
                a11y_platform::backends().launcher.aliases(&request).into()
            }
            (Question::Confirm(_), _) | (_, None) => Value::Null,
            (Question::CreatedWindow(window), Some(launch)) => {
                launch.created_window(&window).into()
            }
            (Question::MatchesProgram(window), Some(launch)) => {
                launch.matches_program(&window).into()
            }
            (Question::Exit(index), _) => {
                json!(self.0.get(&index).and_then(|launch| launch.exit()))
            }
            (Question::Output(index, max_bytes), _) => {
                json!(self.0.get(&index).and_then(|launch| launch.output(max_bytes).ok()))
            }
            (Question::Outcome, Some(launch)) => {
                json!(launch.outcome().map(|outcome| outcome.map_err(WireError::from)))
            }
        }
    }
}
