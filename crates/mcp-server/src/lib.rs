//! The MCP server of a11y. Programs depend on `a11y-desktop`, not on this crate.

mod calls;
mod cancelled;
mod elicitation;
mod handler;
mod parked;
mod push;
mod transport;

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use a11y_engine::Settings;
use a11y_tools::Trace;
use clap::{Arg, ArgMatches, value_parser};
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

use handler::Server;

const TRACE: &str = "trace";

pub fn trace_flag() -> Arg {
    Arg::new(TRACE)
        .long(TRACE)
        .value_name("FILE")
        .value_parser(value_parser!(PathBuf))
        .help("Write an HTML page of every call to this file. It replaces an earlier trace")
}

pub fn trace_path(matches: &ArgMatches) -> Option<PathBuf> {
    matches.get_one(TRACE).cloned()
}

/// Serves on stdio until the client disconnects or a termination signal arrives.
pub fn serve(settings: Settings, config: Option<PathBuf>, trace: Option<PathBuf>) -> ExitCode {
    let served = if settings.headless {
        serve_headless(config)
    } else {
        serve_current_desktop(settings, trace)
    };
    served.unwrap_or_else(|error| {
        eprintln!("a11y: {error}");
        ExitCode::FAILURE
    })
}

/// The back ends find the desktop through the environment, so the server runs itself again inside
/// the new desktop.
fn serve_headless(config: Option<PathBuf>) -> Result<ExitCode, Box<dyn Error>> {
    let arguments: Vec<_> =
        std::env::args_os().skip(1).chain(["--headless=false".into()]).collect();
    let desktop = a11y_platform::Headless { config, ..Default::default() };
    Ok(desktop.run(&std::env::current_exe()?.into(), &arguments)?.into())
}

fn serve_current_desktop(
    settings: Settings,
    trace: Option<PathBuf>,
) -> Result<ExitCode, Box<dyn Error>> {
    let trace =
        trace.map(|path| Trace::replacing_earlier(&path, "MCP server")).transpose()?.map(Arc::new);
    let server = Server::new(settings, trace.clone());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = runtime.block_on(async {
        let session = async {
            match server.clone().serve(transport::BoundedTransport::on_stdio()?).await {
                Ok(session) => Ok(session.waiting().await.map(drop)?),
                Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
                Err(error) => Err(Box::<dyn Error>::from(error)),
            }
        };
        tokio::select! {
            ended = session => ended,
            signalled = termination_signal() => Ok(signalled?),
        }
    });
    // This cancels the running calls. It does not wait for the runtime, because the thread that
    // reads stdin may block forever.
    runtime.shutdown_background();
    server.shut_down();
    if let Some(trace) = trace {
        trace.finish()?;
    }
    served.map(|()| ExitCode::SUCCESS)
}

#[cfg(unix)]
async fn termination_signal() -> std::io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut hang_up) =
        (signal(SignalKind::terminate())?, signal(SignalKind::hangup())?);
    tokio::select! {
        interrupted = tokio::signal::ctrl_c() => interrupted,
        _ = terminate.recv() => Ok(()),
        _ = hang_up.recv() => Ok(()),
    }
}

#[cfg(windows)]
async fn termination_signal() -> std::io::Result<()> {
    use tokio::signal::windows::{ctrl_break, ctrl_close};
    let (mut break_signal, mut close_signal) = (ctrl_break()?, ctrl_close()?);
    tokio::select! {
        interrupted = tokio::signal::ctrl_c() => interrupted,
        _ = break_signal.recv() => Ok(()),
        _ = close_signal.recv() => Ok(()),
    }
}
