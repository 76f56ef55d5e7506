//! The `a11y` command.

mod codegen;
mod colour;
mod desktop;
mod driver;
mod parser;
mod pick;
mod replay;
mod self_test;
mod setup;
mod stats;
mod tools;
mod watch;

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use a11y_core::{Cancel, Code, Error, Result};
use a11y_policy::Settings;
use a11y_tools::Arguments;
use serde_json::json;
use signal_hook::consts::{SIGINT, SIGTERM, signal};

use parser::{Daemon, Request};
use tools::{StopRecording, Tools};

/// The signal that a process receives when its terminal closes.
#[cfg(unix)]
const TERMINAL_CLOSED: i32 = signal::SIGHUP;
#[cfg(windows)]
const TERMINAL_CLOSED: i32 = signal::SIGBREAK;

fn main() -> ExitCode {
    a11y_platform::main(run)
}

fn run() -> ExitCode {
    let words: Vec<OsString> = std::env::args_os().collect();
    let (request, as_json) = parser::parse(&words);
    let reply = match request {
        Ok(Request::Tool { name, arguments, settings }) => {
            return call(&name, arguments, settings, as_json);
        }
        Ok(Request::SelfTest { settings, .. }) if settings.dry_run || settings.read_only => {
            Err(Error::invalid("the self-test acts, so it cannot be a dry run or read-only"))
        }
        Ok(Request::SelfTest { editor, settings }) => {
            return self_test::run(editor.as_deref(), &settings, cancel_on_signal(), as_json);
        }
        Ok(Request::PromptForPermissions(settings)) => {
            a11y_platform::ask_for_permissions();
            return call("doctor", Arguments::new(), settings, as_json);
        }
        Ok(Request::Watch { arguments, settings }) => {
            match watch::run(&Tools::new(&settings), arguments, as_json, &cancel_on_signal()) {
                Ok(()) => return ExitCode::SUCCESS,
                Err(error) => Err(error),
            }
        }
        Ok(Request::Print(generated)) => {
            if let Some(note) = generated.note {
                tools::print_note(note);
            }
            _ = writeln!(std::io::stdout(), "{}", generated.text);
            return ExitCode::SUCCESS;
        }
        Ok(Request::Replay { file, arguments }) => {
            replay::run(&file, arguments, as_json, cancel_on_signal())
        }
        Ok(Request::Pick(settings)) => pick::run(settings, as_json, cancel_on_signal()),
        Ok(Request::Codegen(request, settings)) => {
            codegen::run(request, settings, as_json, &cancel_on_signal())
        }
        Ok(Request::Daemon(request)) => daemon(request, as_json),
        Ok(Request::Stop) => stop_all(as_json),
        Ok(Request::Resume) => resume_all(as_json),
        Ok(Request::Mcp(options)) => return mcp_server::serve(*options),
        Ok(Request::Desktop(request, config)) => {
            desktop::run(request, config, as_json, cancel_on_signal)
        }
        Ok(Request::Stats(request, log)) => stats::run(request, log, as_json),
        Ok(Request::Driver(settings)) => match driver::serve(settings, &cancel_on_signal()) {
            Ok(()) => return ExitCode::SUCCESS,
            Err(error) => Err(error),
        },
        Ok(Request::DescribeDriver) => Ok(driver::describe().to_string()),
        Ok(Request::InstallExtension) => {
            a11y_platform::install_extension().map(|folder| match as_json {
                true => json!({"installed": folder.to_string_lossy()}).to_string(),
                false => format!(
                    "installed the extension in {}; GNOME Shell starts it when you next log in",
                    a11y_core::text::quote(&folder.to_string_lossy())
                ),
            })
        }
        Ok(Request::Headless { program, arguments, desktop }) => {
            match desktop.run(&program, &arguments) {
                Ok(status) => return status.into(),
                Err(error) => Err(error),
            }
        }
        Err(error) => Err(error),
    };
    print(reply, as_json)
}

/// Makes a signal cancel the call instead of ending the process, so that no key stays pressed.
fn cancel_on_signal() -> Cancel {
    let stop = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM, TERMINAL_CLOSED] {
        _ = signal_hook::flag::register(signal, stop.clone());
    }
    stop.into()
}

fn call(name: &str, arguments: Arguments, mut settings: Settings, as_json: bool) -> ExitCode {
    // `doctor` diagnoses this process's environment, and must work when the daemon does not.
    settings.no_daemon |= name == "doctor";
    let (tools, stop) = (Tools::new(&settings), cancel_on_signal());
    let reply = tools.call(name, arguments, as_json, &stop);
    let has_failed = reply.is_err();
    let status = print(reply, as_json);
    let when = if has_failed { StopRecording::Now } else { StopRecording::OnSignal };
    match tools.finish_recording(when, &stop) {
        None => status,
        Some(saved) => {
            let stopped = print(saved.map(|reply| reply.printed(as_json)), as_json);
            if has_failed { status } else { stopped }
        }
    }
}

fn stop_all(as_json: bool) -> Result<String> {
    let is_stopped = a11y_platform::set_stopped(true)?;
    let text =
        if is_stopped { "stopped: every call is refused until `a11y resume`" } else { "resumed" };
    Ok(if as_json { json!({"stopped": true}).to_string() } else { text.to_owned() })
}

fn resume_all(as_json: bool) -> Result<String> {
    let is_still_stopped = a11y_platform::set_stopped(false)?;
    if is_still_stopped {
        return Err(Error::new(Code::Denied, "a11y was stopped from outside this desktop")
            .with_hint("run `a11y resume` there"));
    }
    Ok(if as_json { json!({"stopped": false}).to_string() } else { "resumed".to_owned() })
}

fn daemon(request: Daemon, as_json: bool) -> Result<String> {
    let (text, json) = match request {
        Daemon::Status => match a11y_daemon::status()? {
            Some((pid, version)) => (
                format!("the daemon is running: pid={pid} version={version}"),
                json!({"running": true, "pid": pid, "version": version}),
            ),
            None => ("no daemon is running".to_owned(), json!({"running": false})),
        },
        Daemon::Stop => {
            let stopped =
                a11y_daemon::stop()?.map(|pid| format!("the daemon has ended: pid={pid}"));
            (
                stopped.unwrap_or_else(|| "no daemon was running".to_owned()),
                json!({"running": false}),
            )
        }
        Daemon::Serve { idle } => {
            a11y_daemon::serve(idle, cancel_on_signal())?;
            ("the daemon has ended".to_owned(), json!({"running": false}))
        }
    };
    Ok(if as_json { json.to_string() } else { text })
}

fn print(reply: Result<String>, as_json: bool) -> ExitCode {
    let status = match &reply {
        Ok(_) => 0,
        Err(error) if error.code() == Code::InvalidArgument => 2,
        Err(_) => 1,
    };
    let (mut out, err) = (std::io::stdout(), std::io::stderr());
    // A closed pipe, as `head` leaves, does not mean that the call failed.
    _ = match reply {
        Ok(printed) => colour::write_reply(out, &printed),
        Err(error) if as_json => writeln!(out, "{}", json!(error)),
        Err(error) => colour::write_reply(err, &error.to_string()),
    };
    ExitCode::from(status)
}
