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
    a11y_platform::main(|| mcp_server::serve(&Command::parse().options))
}
