//! `a11y-mcp`: the MCP server over stdio.

use std::process::ExitCode;

use a11y_tools::settings;
use clap::Command;

fn main() -> ExitCode {
    a11y_platform::main(|| {
        let command = Command::new("a11y-mcp").version(env!("CARGO_PKG_VERSION"));
        let command = command
            .about("Lets an agent read and operate desktop apps, as an MCP server over stdio");
        let matches = settings::with_flags(command.arg(mcp_server::trace_flag())).get_matches();
        match settings::load(&matches) {
            Ok(loaded) => mcp_server::serve(
                loaded,
                settings::config_file(&matches),
                mcp_server::trace_path(&matches),
            ),
            Err(error) => {
                eprintln!("{error}");
                ExitCode::from(2)
            }
        }
    })
}
