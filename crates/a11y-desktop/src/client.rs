//! Takes the library's commands to the engine, and masks what comes back.

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use a11y_core::{Cancel, Error, Result};
use a11y_engine::{
    Answer, Command, Engine, Executor, Folders, FromOutput, Outcome, Output, Redact, Reply, Report,
};
use a11y_flow::Request;
use a11y_platform::PrivateDesktop;
use a11y_tools::Session;

pub(crate) type Confirmer = Arc<dyn Fn(&str) -> bool + Send + Sync>;

/// What the clones of a desktop, and all its windows and locators, have in common.
pub(crate) struct Shared {
    // Fields drop in order, so a recording is saved while its desktop still exists.
    pub(crate) engine: Engine,
    pub(crate) session: Session,
    pub(crate) confirmer: Option<Confirmer>,
    pub(crate) private: Option<PrivateDesktop>,
}

#[derive(Clone)]
pub(crate) struct Client {
    pub(crate) shared: Arc<Shared>,
    pub(crate) cancel: Cancel,
    pub(crate) timeout: Option<Duration>,
    pub(crate) is_confirmed: bool,
    pub(crate) adds_screenshot: bool,
}

impl Client {
    pub(crate) fn new(shared: Shared) -> Self {
        Self {
            shared: Arc::new(shared),
            cancel: Cancel::default(),
            timeout: None,
            is_confirmed: false,
            adds_screenshot: false,
        }
    }

    /// Refs mean something only on the desktop that gave them.
    pub(crate) fn shares_desktop_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.shared, &other.shared)
    }

    pub(crate) fn execute<T: FromOutput + Redact>(&self, command: Command) -> Result<T> {
        self.render(self.report(command))
    }

    pub(crate) fn report(&self, command: Command) -> Report {
        self.with_executor(|executor| self.report_of(&executor, command))
    }

    fn report_of(&self, executor: &Executor, command: Command) -> Report {
        let report = self.shared.session.execute(executor, command);
        let result = report.result.map_err(|error| error.with_call_id(executor.call_id()));
        Report { result, ..report }
    }

    /// Runs an action, and adds its picture if that is wanted.
    pub(crate) fn act(&self, command: Command) -> Result<Outcome> {
        let (mut report, call_id) = self.with_executor(|executor| {
            let executor = if self.adds_screenshot { executor.with_screenshot() } else { executor };
            (self.report_of(&executor, command), executor.call_id())
        });
        let picture = report.screenshot.take();
        let mut outcome: Outcome = self.render(report)?;
        outcome.call_id = call_id;
        if let Some(picture) = picture {
            let result = picture.map(Output::Screenshot);
            match self.render(Report { result, screenshot: None, recording: Default::default() }) {
                Ok(screenshot) => outcome.screenshot = Some(screenshot),
                Err(error) => outcome.changes.push(format!("no screenshot: {}", error.message())),
            }
        }
        Ok(outcome)
    }

    /// Runs or saves a flow, or does anything else whose result has no struct of its own.
    pub(crate) fn call(&self, request: Request) -> Result<Reply> {
        let reply = self
            .with_executor(|executor| self.shared.session.call(&executor, &drop, || Ok(request)));
        reply.map_err(Error::for_programs)
    }

    /// Parses a program's argument. The error quotes the argument, which may hold a secret.
    pub(crate) fn parse<T>(&self, text: &str, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
        parse(text).map_err(|error| self.present(error))
    }

    pub(crate) fn render<T: FromOutput + Redact>(&self, report: Report) -> Result<T> {
        let mut result: T = report.render().map_err(|error| self.present(error))?;
        result.redact(&self.shared.engine.mask());
        Ok(result)
    }

    /// The error as a program is to see it.
    pub(crate) fn present(&self, error: Error) -> Error {
        self.with_executor(|executor| executor.engine().mask().error(error.for_programs()))
    }

    pub(crate) fn with_executor<T>(&self, work: impl FnOnce(Executor) -> T) -> T {
        let Shared { engine, session, confirmer, private } = &*self.shared;
        let caller = match private {
            Some(private) => session
                .caller
                .in_folders(Folders { home: Some(private.home()), ..Folders::of_this_process() }),
            None => session.caller.clone(),
        };
        let ask = |question: &str| match confirmer.as_ref().map(|confirm| confirm(question)) {
            Some(true) => Answer::Yes,
            Some(false) => Answer::No,
            None => Answer::Unasked,
        };
        let executor = Executor::new(engine, &caller, self.cancel.clone())
            .asking(&ask)
            .with_timeout(self.timeout);
        work(if self.is_confirmed { executor.confirmed() } else { executor })
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("timeout", &self.timeout).finish_non_exhaustive()
    }
}

pub(crate) fn path_to_string(path: impl AsRef<Path>) -> Result<String> {
    let text = path
        .as_ref()
        .to_str()
        .ok_or_else(|| Error::invalid("a path or an argument is not Unicode"))?;
    Ok(text.to_owned())
}
