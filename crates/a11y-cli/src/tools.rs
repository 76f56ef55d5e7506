//! Calls tools through the daemon, or in this process if the daemon is disabled.

use std::io::{IsTerminal, Write};
use std::time::Duration;

use a11y_core::{Cancel, Result};
use a11y_daemon::Command;
use a11y_engine::{Answer, Caller, CallerKind, Engine, Executor, Output, Reply};
use a11y_policy::{ConfirmBy, Settings};
use a11y_tools::{Arguments, Session, call_id_note};

pub(crate) enum Tools {
    Daemon(Box<Command<'static>>),
    InProcess(Box<Engine>, Box<Session>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum StopRecording {
    Now,
    /// Waits until a signal arrives or the recording ends by itself.
    OnSignal,
}

/// Prints to stderr, so that stdout holds only the reply.
pub(crate) fn print_note(line: String) {
    _ = writeln!(std::io::stderr(), "{line}");
}

/// Prompts only if a human must confirm and a terminal is attached. Otherwise the caller can pass
/// `--confirm`, and a script must not be left waiting for input.
pub(crate) fn confirmation_prompt(settings: &Settings) -> &'static dyn Fn(&str) -> Answer {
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
            return Self::Daemon(
                Command {
                    settings: settings.clone(),
                    progress: &print_note,
                    ask: confirmation_prompt(settings),
                }
                .into(),
            );
        }
        // The counter is shared, so that a later command that uses the daemon cannot mistake these
        // refs for its own.
        let engine = Engine::new(a11y_platform::backends())
            .with_ref_counter(a11y_platform::open_ref_counter());
        Self::InProcess(
            engine.into(),
            Session::new(Caller::new(CallerKind::OneShot, settings.clone())).into(),
        )
    }

    /// Calls a tool and returns the text to print.
    pub(crate) fn call(
        &self,
        name: &str,
        arguments: Arguments,
        as_json: bool,
        stop: &Cancel,
    ) -> Result<String> {
        match self {
            Self::Daemon(command) => command.call(name, arguments, as_json, stop),
            Self::InProcess(engine, session) => {
                let executor = Executor::new(engine, &session.caller, stop.clone())
                    .asking(confirmation_prompt(session.caller.settings()));
                let reply = session.call_tool(&executor, &print_note, name, arguments);
                engine.release_unused_ids();
                if let Some(note) = call_id_note(&executor, as_json) {
                    print_note(note);
                }
                reply.map(|reply| reply.printed(as_json))
            }
        }
    }

    /// Stops and saves the recording, which cannot outlive this process when there is no daemon.
    /// Returns `None` if this process has no recording.
    pub(crate) fn finish_recording(
        &self,
        when: StopRecording,
        stop: &Cancel,
    ) -> Option<Result<Reply>> {
        let Self::InProcess(engine, _) = self else { return None };
        engine.video_has_ended()?;
        let waits = when == StopRecording::OnSignal;
        if waits {
            print_note(format!(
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
