//! The `a11y` command.

mod grammar;

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use a11y_core::{Cancel, Code, Error, Result};
use a11y_engine::{Caller, Engine};
use a11y_tools::{Arguments, Reply, Settings, dispatch};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use grammar::Request;

fn main() -> ExitCode {
    let _keeper = a11y_platform::ClipboardKeeper::start();
    let words: Vec<OsString> = std::env::args_os().collect();
    let (request, as_json) = grammar::parse(&words);
    let reply = match request {
        Ok(Request::Tool { name, arguments, settings }) => {
            return call(&name, arguments, settings, as_json);
        }
        Ok(Request::Mcp(options)) => return mcp_server::serve(&options),
        Ok(Request::Headless { program, arguments, options }) => {
            match a11y_headless::run(&program, &arguments, &options) {
                Ok(status) => return status.into(),
                Err(error @ a11y_headless::Error::Command { .. }) => {
                    Err(Error::invalid(error.to_string()))
                }
                Err(error) => Err(Error::new(Code::NoDesktop, error.to_string())
                    .next("mend that, then try again")),
            }
        }
        Err(error) => Err(error),
    };
    print(reply, as_json)
}

fn call(name: &str, arguments: Arguments, settings: Settings, as_json: bool) -> ExitCode {
    // A signal cancels the call instead of ending the process, so that no key stays down.
    let stop = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        _ = signal_hook::flag::register(signal, stop.clone());
    }
    let engine = Engine::new(a11y_platform::backends());
    let (caller, stop) = (Caller::shell_command(settings.into()), Cancel::from(stop));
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
