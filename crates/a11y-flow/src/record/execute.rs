//! Runs a command, and adds it to the caller's history.

use a11y_core::Result;
use a11y_engine::{Command, Executor, Output, Reply, Report, Verdict};
use parking_lot::Mutex;

use crate::record::history::History;
use crate::request::CommandCall;

pub fn execute_call(
    executor: &Executor,
    history: &Mutex<History>,
    call: CommandCall,
) -> Result<Reply> {
    Reply::of_report(execute_and_record(executor, history, call))
}

pub fn execute_and_record(
    executor: &Executor,
    history: &Mutex<History>,
    call: CommandCall,
) -> Report {
    let CommandCall { command, mut arguments, options } = call;
    let executor = options.apply(executor);
    let Some(tool) = command.tool().filter(|_| is_recorded(&command)) else {
        return executor.execute(&command);
    };
    let folders = executor.caller().folders();
    let mut report = executor.recording().execute(&command);
    let recording = std::mem::take(&mut report.recording);
    match &report.result {
        Ok(Output::Action(action)) if action.verdict == Verdict::DryRun || action.is_listing() => {}
        Ok(output) => {
            // A replay would fail on an `expect` that comes with no change.
            if matches!(output.verdict(), Some((Verdict::Unchanged, _))) {
                arguments.shift_remove("expect");
            }
            history.lock().add(tool, &command, arguments, recording, &folders);
        }
        // The steps that answer an app's question need the quit that raised it, which expects it.
        Err(_) if is_quit(&command) && recording.effect.is_some() => {
            arguments.shift_remove("expect");
            history.lock().add(tool, &command, arguments, recording, &folders);
        }
        Err(error) => history.lock().add_failure(tool, &command, recording.secrecy, error),
    }
    report
}

fn is_quit(command: &Command) -> bool {
    matches!(command, Command::Action(action) if action.kind.is_quit())
}

/// Whether a flow repeats the command.
fn is_recorded(command: &Command) -> bool {
    match command {
        Command::Action(_) | Command::Open(_) | Command::WriteClipboard(_) | Command::Wait(_) => {
            true
        }
        Command::Apps
        | Command::AppOutput(_)
        | Command::Doctor
        | Command::Tree(_)
        | Command::Find(_)
        | Command::FindAt(..)
        | Command::Pick
        | Command::Read(_)
        | Command::Assert(_)
        | Command::Elements(_)
        | Command::Table(_)
        | Command::Text(_)
        | Command::Export(..)
        | Command::Expect(_)
        | Command::Events(_)
        | Command::Screenshot(_)
        | Command::Ocr(_)
        | Command::Dump(_)
        | Command::StartVideo(_)
        | Command::StopVideo
        | Command::ReadClipboard(_) => false,
    }
}
