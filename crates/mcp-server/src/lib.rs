//! The MCP server of a11y. Programs depend on `a11y-desktop`, not on this crate.

mod calls;
mod cancelled;
mod elicitation;
mod handler;
mod http;
mod options;
mod parked;
mod push;
mod transport;

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use a11y_tools::Trace;
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use tokio::runtime::Runtime;

use handler::Server;
pub use options::Options;

type Served<T = ()> = Result<T, Box<dyn Error>>;

/// Serves until a termination signal arrives, or the client on stdio disconnects.
pub fn serve(options: Options) -> ExitCode {
    try_to_serve(options).unwrap_or_else(|error| {
        eprintln!("a11y: {error}");
        ExitCode::FAILURE
    })
}

fn try_to_serve(options: Options) -> Served<ExitCode> {
    let Options { settings, config, desktop_name, trace, http } = options;
    match desktop_name {
        _ if settings.headless && http.is_none() => return serve_headless(config),
        Some(name) if !settings.headless => {
            a11y_platform::desktops::restart_on(&name, config.clone())?
        }
        _ => {}
    }
    let http = http.map(|options| http::take_token().map(|token| (options, token))).transpose()?;
    let trace =
        trace.map(|path| Trace::replacing_earlier(&path, "MCP server")).transpose()?.map(Arc::new);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let group = a11y_engine::EngineGroup::default();
    let served = match http {
        Some((options, token)) => {
            let template =
                http::CallerTemplate { settings, config, trace: trace.clone(), options, group };
            runtime.block_on(http::serve(template, token))
        }
        None => serve_stdio(runtime, &Server::new(settings, trace.clone(), None, &group)),
    };
    if let Some(trace) = trace {
        trace.finish()?;
    }
    served.map(|()| ExitCode::SUCCESS)
}

/// The back ends find the desktop through the environment, so the server runs itself again inside
/// the new desktop.
fn serve_headless(config: Option<PathBuf>) -> Served<ExitCode> {
    let arguments: Vec<_> =
        std::env::args_os().skip(1).chain(["--headless=false".into()]).collect();
    let desktop = a11y_platform::Headless { config, ..Default::default() };
    Ok(desktop.run(&std::env::current_exe()?.into(), &arguments)?.into())
}

fn serve_stdio(runtime: Runtime, server: &Server) -> Served {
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
    served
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
