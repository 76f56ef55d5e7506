//! Calling tools through the daemon, or with none, in this process.

use std::io::{IsTerminal, Write};
use std::time::Duration;

use a11y_core::{Cancel, Result};
use a11y_daemon::Command;
use a11y_engine::{Answer, Caller, CallerKind, Engine, Executor, Output, Reply};
use a11y_policy::{ConfirmBy, Settings};
use a11y_tools::{Arguments, Session};

pub(crate) enum Tools {
    Shared(Box<Command<'static>>),
    Own(Box<Engine>, Box<Session>),
}

/// On stderr, so that stdout is the reply alone.
pub(crate) fn remark(line: String) {
    _ = writeln!(std::io::stderr(), "{line}");
}

/// Where the caller's own word counts, it has `--confirm`, and a script must not be left waiting.
fn asker(settings: &Settings) -> &'static dyn Fn(&str) -> Answer {
    let can_ask = settings.confirm_by == ConfirmBy::Human
        && std::io::stdin().is_terminal()
        && std::io::stderr().is_terminal();
    if can_ask { &ask_at_terminal } else { &|_| Answer::Unasked }
}

fn ask_at_terminal(question: &str) -> Answer {
    let mut answer = String::new();
    _ = write!(std::io::stderr(), "{question}\nAllow it? [y/N] ");
    _ = std::io::stdin().read_line(&mut answer);
    if ["y", "yes"].contains(&&*answer.trim().to_lowercase()) { Answer::Yes } else { Answer::No }
}

impl Tools {
    pub(crate) fn new(settings: &Settings) -> Self {
        if !settings.no_daemon {
            return Self::Shared(
                Command { settings: settings.clone(), progress: &remark, ask: asker(settings) }
                    .into(),
            );
        }
        // A later command with a daemon must not take these refs for its own.
        let engine = Engine::new(a11y_platform::backends())
            .with_ref_counter(a11y_platform::open_ref_counter());
        Self::Own(
            engine.into(),
            Session::new(Caller::new(CallerKind::OneShot, settings.clone())).into(),
        )
    }

    /// What is to be printed.
    pub(crate) fn call(
        &self,
        name: &str,
        arguments: Arguments,
        as_json: bool,
        stop: &Cancel,
    ) -> Result<String> {
        match self {
            Self::Shared(command) => command.call(name, arguments, as_json, stop),
            Self::Own(engine, session) => {
                let executor = Executor::new(engine, &session.caller, stop.clone())
                    .asking(asker(session.caller.settings()));
                let reply = session.call_tool(&executor, &remark, name, arguments);
                engine.release_unused_ids();
                reply.map(|reply| reply.printed(as_json))
            }
        }
    }

    /// With no daemon, a recording lasts only as long as this process. None if there is none.
    pub(crate) fn finish_recording(&self, waits: bool, stop: &Cancel) -> Option<Result<Reply>> {
        let Self::Own(engine, _) = self else { return None };
        engine.video_has_ended()?;
        if waits {
            remark(format!(
                "a11y: press Ctrl+C, or send SIGTERM to process {}, to stop recording",
                std::process::id()
            ));
        }
        while waits && !stop.is_cancelled() && engine.video_has_ended() == Some(false) {
            std::thread::sleep(Duration::from_millis(50));
        }
        Some(engine.stop_video().map(|report| Output::Action(report).into()))
    }
}
