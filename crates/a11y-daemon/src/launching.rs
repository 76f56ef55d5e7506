//! `open` through the daemon. The command starts the app itself, so that the app gets the caller's
//! folder, environment and limits, and the daemon never sees them.

use std::sync::mpsc::{Sender, channel};

use a11y_core::backend::{Exit, Launch, Launcher, Origin};
use a11y_core::{Code, Error, Result};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::protocol::{Failure, Question, Report};

/// What a call has to say, and where the answer is to go.
pub(crate) type Outbox = Sender<(Report, Option<Sender<Value>>)>;

/// The daemon's side.
#[derive(Clone)]
pub(crate) struct ByCommand(pub(crate) Outbox);

struct Launched {
    command: ByCommand,
    /// Which of the command's launches it is.
    index: usize,
    file_name: Option<String>,
    has_url: bool,
}

impl ByCommand {
    /// None if the command has gone.
    pub(crate) fn ask<T: DeserializeOwned>(&self, question: Question) -> Option<T> {
        let (tell, told) = channel();
        self.0.send((Report::Question(question), Some(tell))).ok()?;
        serde_json::from_value(told.recv().ok()?).ok()
    }
}

impl Launcher for ByCommand {
    fn launch(&self, what: &str, arguments: &[String]) -> Result<Box<dyn Launch>> {
        let question = Question::Launch { what: what.to_owned(), arguments: arguments.to_vec() };
        let answer: Option<Result<_, Failure>> = self.ask(question);
        let (index, file_name, has_url) =
            answer.ok_or_else(|| Error::new(Code::InDoubt, "the command has ended"))??;
        Ok(Box::new(Launched { command: self.clone(), index, file_name, has_url }))
    }

    fn aliases(&self, what: &str, arguments: &[String]) -> Vec<String> {
        self.ask(Question::Names { what: what.to_owned(), arguments: arguments.to_vec() })
            .unwrap_or_default()
    }
}

impl Launch for Launched {
    fn created_window(&self, window: &Origin) -> bool {
        self.command.ask(Question::Made(window.clone())) == Some(true)
    }

    fn matches_program(&self, window: &Origin) -> bool {
        self.command.ask(Question::IsLike(window.clone())) == Some(true)
    }

    fn outcome(&self) -> Option<Result<()>> {
        let end: Option<Result<(), Failure>> = self.command.ask(Question::Ended)?;
        end.map(|end| end.map_err(Error::from))
    }

    fn exit(&self) -> Option<Exit> {
        self.command.ask(Question::Exit(self.index))?
    }

    fn file_name(&self) -> Option<&str> {
        self.file_name.as_deref()
    }

    fn has_url(&self) -> bool {
        self.has_url
    }
}

/// The command's side. A call opens one thing at a time.
#[derive(Default)]
pub(crate) struct Answerer(Vec<Box<dyn Launch>>);

impl Answerer {
    pub(crate) fn answer(&mut self, question: Question) -> Value {
        match (question, self.0.last()) {
            (Question::Launch { what, arguments }, _) => {
                let launch = a11y_platform::backends().launcher.launch(&what, &arguments);
                let kept = |launch: Box<dyn Launch>| {
                    let about =
                        (self.0.len(), launch.file_name().map(str::to_owned), launch.has_url());
                    self.0.push(launch);
                    about
                };
                json!(launch.map(kept).map_err(Failure::from))
            }
            (Question::Names { what, arguments }, _) => {
                a11y_platform::backends().launcher.aliases(&what, &arguments).into()
            }
            (Question::Confirm(_), _) | (_, None) => Value::Null,
            (Question::Made(window), Some(launch)) => launch.created_window(&window).into(),
            (Question::IsLike(window), Some(launch)) => launch.matches_program(&window).into(),
            (Question::Exit(index), _) => json!(self.0.get(index).and_then(|launch| launch.exit())),
            (Question::Ended, Some(launch)) => {
                json!(launch.outcome().map(|end| end.map_err(Failure::from)))
            }
        }
    }
}
