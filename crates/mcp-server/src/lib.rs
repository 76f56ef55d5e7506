//! The MCP server of a11y. Programs depend on `a11y-desktop`, not on this crate.

mod handler;
mod push;

use std::error::Error;
use std::process::ExitCode;

use clap::builder::BoolishValueParser;
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

use handler::Server;

#[derive(Clone, Debug, clap::Args)]
pub struct Options {
    /// Add structuredContent to each result
    #[arg(long, env = "A11Y_STRUCTURED", value_parser = BoolishValueParser::new())]
    structured: bool,
    /// Serve a private desktop that ends with the server
    #[arg(long, env = "A11Y_HEADLESS", value_parser = BoolishValueParser::new())]
    headless: bool,
    #[command(flatten)]
    settings: a11y_tools::Settings,
}

/// Serves on stdio until the client goes, or a signal says to stop.
pub fn serve(options: &Options) -> ExitCode {
    let served = if options.headless { serve_headless() } else { serve_here(options) };
    served.unwrap_or_else(|error| {
        eprintln!("a11y: {error}");
        ExitCode::FAILURE
    })
}

/// The back ends go by the environment, so the server starts again inside the new desktop.
fn serve_headless() -> Result<ExitCode, Box<dyn Error>> {
    let mut command = ["env", "-u", "A11Y_HEADLESS"].map(Into::into).to_vec();
    command.push(std::env::current_exe()?.into_os_string());
    command.extend(std::env::args_os().skip(1).filter(|argument| argument != "--headless"));
    Ok(a11y_platform::run_headless(&command[0], &command[1..], false)?.into())
}

fn serve_here(options: &Options) -> Result<ExitCode, Box<dyn Error>> {
    let server = Server::new(options.structured, (&options.settings).into());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = runtime.block_on(async {
        let session = async {
            match server.clone().serve(rmcp::transport::stdio()).await {
                Ok(session) => Ok(session.waiting().await.map(drop)?),
                Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
                Err(error) => Err(Box::<dyn Error>::from(error)),
            }
        };
        tokio::select! {
            ended = session => ended,
            told = told_to_stop() => Ok(told?),
        }
    });
    // This cancels the calls under way. The thread that reads stdin cannot be waited for.
    runtime.shutdown_background();
    server.wind_up();
    served.map(|()| ExitCode::SUCCESS)
}

#[cfg(unix)]
async fn told_to_stop() -> std::io::Result<()> {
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
async fn told_to_stop() -> std::io::Result<()> {
    use tokio::signal::windows::{ctrl_break, ctrl_close};
    let (mut broken, mut closed) = (ctrl_break()?, ctrl_close()?);
    tokio::select! {
        interrupted = tokio::signal::ctrl_c() => interrupted,
        _ = broken.recv() => Ok(()),
        _ = closed.recv() => Ok(()),
    }
}
