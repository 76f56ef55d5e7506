//! The settings that the server and the command share.

use clap::builder::BoolishValueParser;

#[derive(Clone, Debug, clap::Args)]
#[command(next_display_order = 100)]
pub struct Settings {
    /// Take x and y with no frame as the screen's own
    #[arg(long, global = true, env = "A11Y_INPUT_UNRESTRICTED", value_parser = BoolishValueParser::new())]
    input_unrestricted: bool,
    /// Show a ring where each action lands
    #[arg(long, global = true, env = "A11Y_CURSOR", value_parser = BoolishValueParser::new())]
    cursor: bool,
    /// Use no daemon, so refs, frames and recordings end with the command. The MCP server uses none
    #[arg(long, global = true, env = "A11Y_NO_DAEMON", value_parser = BoolishValueParser::new())]
    pub no_daemon: bool,
    /// Whose current app and history a command has. Default: its terminal's
    #[arg(long, global = true, env = "A11Y_CALLER", value_name = "NAME")]
    pub caller: Option<String>,
}

impl From<&Settings> for a11y_engine::Settings {
    fn from(&Settings { input_unrestricted, cursor, .. }: &Settings) -> Self {
        Self { input_unrestricted, cursor }
    }
}
