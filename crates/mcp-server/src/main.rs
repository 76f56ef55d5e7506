//! `a11y-mcp`: the MCP server over stdio.

use std::process::ExitCode;

use clap::Parser;

/// Lets an agent read and operate desktop apps, as an MCP server over stdio
#[derive(Parser)]
#[command(name = "a11y-mcp", version)]
struct Command {
    #[command(flatten)]
    options: mcp_server::Options,
}

fn main() -> ExitCode {
    #[cfg(target_os = "linux")]
    let _keeper = a11y_platform::ClipboardKeeper::start();
    mcp_server::serve(&Command::parse().options)
}
