//! What is printed for other programs: a client's configuration, the skill, completions and the man page.

use a11y_core::{Error, Result};
use clap::{Arg, ArgMatches, Command, ValueEnum, value_parser};
use clap_complete::Shell;
use serde_json::json;

const SKILL: &str = include_str!("../skill/SKILL.md");

#[derive(Clone, Copy, ValueEnum)]
enum Client {
    ClaudeCode,
    ClaudeDesktop,
    Codex,
    Cursor,
    #[value(alias = "vs-code")]
    Vscode,
    #[value(alias = "gemini")]
    GeminiCli,
    Opencode,
    /// No client, but the agent skill that teaches the shell command
    Skill,
}

/// For stdout, and a remark for the person.
pub(crate) struct Printout {
    pub(crate) text: String,
    pub(crate) remark: Option<String>,
}

pub(crate) fn commands() -> [Command; 3] {
    let client =
        Arg::new("client").required(true).ignore_case(true).value_parser(value_parser!(Client));
    let shell = Arg::new("shell").required(true).value_parser(value_parser!(Shell));
    [
        Command::new("setup")
            .about("Print an MCP client's configuration, or the agent skill.")
            .arg(client),
        Command::new("completions").about("Print completions for a shell.").arg(shell),
        Command::new("man").about("Print the man page."),
    ]
}

fn configuration(client: Client) -> Result<Printout> {
    // A client that is started from a menu has no shell's PATH.
    let program =
        std::env::current_exe().ok().and_then(|path| path.into_os_string().into_string().ok());
    let program = program.ok_or_else(|| Error::invalid("the path of a11y is not Unicode"))?;
    let usual =
        || format!("{:#}", json!({"mcpServers": {"a11y": {"command": program, "args": ["mcp"]}}}));
    let (file, text) = match client {
        Client::ClaudeCode => (".mcp.json in your project", usual()),
        Client::ClaudeDesktop => {
            ("claude_desktop_config.json, which Settings > Developer > Edit Config opens", usual())
        }
        Client::Cursor => ("~/.cursor/mcp.json", usual()),
        Client::GeminiCli => ("~/.gemini/settings.json", usual()),
        // A JSON string is a TOML string too.
        Client::Codex => (
            "~/.codex/config.toml",
            format!(
                "[mcp_servers.a11y]\ncommand = {}\nargs = [\"mcp\"]\ntool_timeout_sec = 600",
                json!(program)
            ),
        ),
        Client::Vscode => (
            ".vscode/mcp.json in your project",
            format!(
                "{:#}",
                json!({"servers": {"a11y": {"type": "stdio", "command": program, "args": ["mcp"]}}})
            ),
        ),
        Client::Opencode => (
            "~/.config/opencode/opencode.json",
            format!(
                "{:#}",
                json!({"mcp": {"a11y": {"type": "local", "command": [program, "mcp"], "enabled": true}}})
            ),
        ),
        Client::Skill => {
            let remark = "Save this as a11y/SKILL.md in your agent's folder of skills, such as ~/.claude/skills.";
            return Ok(Printout { text: SKILL.trim_end().into(), remark: Some(remark.into()) });
        }
    };
    Ok(Printout { text, remark: Some(format!("Add this to {file}.")) })
}

/// None unless `name` is one of [`commands`].
pub(crate) fn printout(
    name: &str,
    matches: &ArgMatches,
    whole: impl FnOnce() -> Command,
) -> Option<Result<Printout>> {
    let mut bytes = Vec::new();
    match name {
        "setup" => return Some(configuration(*matches.get_one("client")?)),
        "completions" => clap_complete::generate(
            *matches.get_one::<Shell>("shell")?,
            &mut whole(),
            "a11y",
            &mut bytes,
        ),
        "man" => {
            let mut whole = whole().disable_help_subcommand(true);
            whole.build();
            _ = clap_mangen::Man::new(whole.clone()).render(&mut bytes);
            for own in whole.get_subcommands() {
                let is_setting =
                    |arg: &Arg| arg.get_help_heading().is_some() || arg.is_global_set();
                let arguments = own
                    .get_arguments()
                    .filter(|arg| !is_setting(arg) && arg.get_id() != "help")
                    .cloned();
                let mut section = Vec::new();
                _ = clap_mangen::Man::new(
                    Command::new(own.get_name().to_owned()).args(arguments).disable_help_flag(true),
                )
                .render_options_section(&mut section);
                let section = String::from_utf8_lossy(&section)
                    .replace(".SH OPTIONS", &format!(".SH \"a11y {}\"", own.get_name()));
                bytes.extend(section.bytes());
            }
        }
        _ => return None,
    }
    Some(Ok(Printout { text: String::from_utf8_lossy(&bytes).trim_end().into(), remark: None }))
}
