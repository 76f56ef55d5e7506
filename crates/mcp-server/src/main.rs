//! `a11y-mcp`: the MCP server.

use std::process::ExitCode;

use a11y_tools::settings;
use clap::Command;
use mcp_server::Options;

fn main() -> ExitCode {
    a11y_platform::main(|| {
        let command = Options::add_flags(Command::new("a11y-mcp"))
            .version(env!("CARGO_PKG_VERSION"))
            .about("Lets an agent read and operate desktop apps, as an MCP server");
        let matches = settings::with_flags(command).get_matches();
        match Options::parse(&matches, &matches) {
            Ok(options) => mcp_server::serve(options),
            Err(error) => {
                eprintln!("{error}");
                ExitCode::from(2)
            }
        }
    })
}
