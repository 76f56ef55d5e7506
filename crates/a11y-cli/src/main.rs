//! The `a11y` command.

mod grammar;
mod self_test;

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use a11y_core::{Cancel, Code, Result};
use a11y_engine::{Caller, Engine};
use a11y_tools::{Arguments, Reply, Settings, dispatch};
use signal_hook::consts::{SIGINT, SIGTERM, signal};

use grammar::Request;

/// The signal that says that the terminal has closed.
#[cfg(unix)]
const CLOSED: i32 = signal::SIGHUP;
#[cfg(windows)]
const CLOSED: i32 = signal::SIGBREAK;

fn main() -> ExitCode {
    a11y_platform::main(run)
}

fn run() -> ExitCode {
    let words: Vec<OsString> = std::env::args_os().collect();
    let (request, as_json) = grammar::parse(&words);
    let reply = match request {
        Ok(Request::Tool { name, arguments, settings }) => {
            return call(&name, arguments, settings, as_json);
        }
        Ok(Request::SelfTest { editor, settings }) => {
            return self_test::run(editor.as_deref(), settings, cancel_on_signal(), as_json);
        }
        Ok(Request::Prompt(settings)) => {
            a11y_platform::ask_for_permissions();
            return call("doctor", Arguments::new(), settings, as_json);
        }
        Ok(Request::Mcp(options)) => return mcp_server::serve(&options),
        Ok(Request::Headless { program, arguments, keep_home }) => {
            match a11y_platform::run_headless(&program, &arguments, keep_home) {
                Ok(status) => return status.into(),
                Err(error) => Err(error),
            }
        }
        Err(error) => Err(error),
    };
    print(reply, as_json)
}

/// A signal then cancels the call instead of ending the process, so that no key stays down.
fn cancel_on_signal() -> Cancel {
    let stop = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM, CLOSED] {
        _ = signal_hook::flag::register(signal, stop.clone());
    }
    stop.into()
}

fn call(name: &str, arguments: Arguments, settings: Settings, as_json: bool) -> ExitCode {
    let engine = Engine::new(a11y_platform::backends());
    let (caller, stop) = (Caller::shell_command(settings.into()), cancel_on_signal());
    let reply = dispatch(&engine.call(&caller, stop.clone()), name, arguments);
    let has_failed = reply.is_err();
    let status = print(reply, as_json);
    if engine.recording_has_ended().is_none() {
        return status;
    }
    // A recording lasts only as long as its process.
    if !has_failed {
        eprintln!(
            "a11y: press Ctrl+C, or send SIGTERM to process {}, to stop recording",
            std::process::id()
        );
    }
    while !has_failed && !stop.is_cancelled() && engine.recording_has_ended() == Some(false) {
        std::thread::sleep(Duration::from_millis(50));
    }
    let stopped = print(engine.stop_recording().map(Reply::of_action), as_json);
    if has_failed { status } else { stopped }
}

fn print(reply: Result<Reply>, as_json: bool) -> ExitCode {
    let status = match &reply {
        Ok(_) => 0,
        Err(error) if error.code() == Code::InvalidArgument => 2,
        Err(_) => 1,
    };
    let (mut out, mut err) = (std::io::stdout(), std::io::stderr());
    // A reader that has left, such as `head`, is no failure of the call.
    _ = match reply {
        Ok(reply) if as_json => writeln!(out, "{}", reply.into_json()),
        Ok(reply) => writeln!(out, "{}", reply.text),
        Err(error) if as_json => writeln!(out, "{}", serde_json::json!(error)),
        Err(error) => writeln!(err, "{error}"),
    };
    ExitCode::from(status)
}
