//! Generates text for other programs: a client's configuration, the agent skill, shell completions,
//! the man page and the schema of flows.

mod launch;

use std::path::Path;

use a11y_core::Result;
use clap::{Arg, ArgMatches, Command, ValueEnum, value_parser};
use clap_complete::Shell;
use serde_json::{Value, json};

use launch::Launch;

const SKILL: &str = include_str!("../../skill/SKILL.md");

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

/// The text for stdout, and an optional note for the user on stderr.
pub(crate) struct Generated {
    pub(crate) text: String,
    pub(crate) note: Option<String>,
}

pub(crate) fn commands() -> [Command; 4] {
    let client =
        Arg::new("client").required(true).ignore_case(true).value_parser(value_parser!(Client));
    let shell = Arg::new("shell").required(true).value_parser(value_parser!(Shell));
    [
        Command::new("setup")
            .about("Print an MCP client's configuration, with any settings that you give, or the agent skill.")
            .arg(client),
        Command::new("completions").about("Print completions for a shell.").arg(shell),
        Command::new("schema").about("Print the JSON Schema of flow files, for an editor."),
        Command::new("man").about("Print the man page."),
    ]
}

/// The client's timeout, which is slightly longer than the longest call.
const TIMEOUT_SECONDS: u64 = 660;

/// The file that Claude Desktop reads where it is an MSIX package, as on Windows. Its Edit Config
/// button opens another one.
fn packaged_claude_config() -> Option<String> {
    let packages = Path::new(&std::env::var_os("LOCALAPPDATA")?).join("Packages");
    let folder = (packages.read_dir().ok()?.flatten())
        .filter(|package| package.file_name().to_string_lossy().starts_with("Claude_"))
        .map(|package| package.path().join(r"LocalCache\Roaming\Claude"))
        .find(|folder| folder.is_dir())?;
    Some(folder.join("claude_desktop_config.json").display().to_string())
}

fn configuration(client: Client, matches: &ArgMatches) -> Result<Generated> {
    if matches!(client, Client::Skill) {
        let note = "Save this as a11y/SKILL.md in your agent's folder of skills, such as ~/.claude/skills.";
        return Ok(Generated { text: SKILL.trim_end().into(), note: Some(note.into()) });
    }
    let Launch { program, arguments, variables, is_copy } = Launch::new(matches)?;
    let server = json!({"command": program, "args": arguments});
    let nested_under = |key: &str, server: Value| format!("{:#}", json!({key: {"a11y": server}}));
    let server_with = |extra: Value| {
        let pairs = [&server, &extra].into_iter().filter_map(Value::as_object).flatten();
        pairs.map(|(key, value)| (key.clone(), value.clone())).collect::<Value>()
    };
    let packaged_config = packaged_claude_config();
    let (file, text) = match client {
        Client::ClaudeCode => (
            "~/.claude.json, or give its inner object to `claude mcp add-json --scope user a11y`",
            nested_under("mcpServers", server),
        ),
        Client::ClaudeDesktop => (
            packaged_config.as_deref().unwrap_or(
                "claude_desktop_config.json, which Settings > Developer > Edit Config opens",
            ),
            nested_under("mcpServers", server),
        ),
        Client::Cursor | Client::Skill => {
            ("~/.cursor/mcp.json", nested_under("mcpServers", server))
        }
        // Gemini CLI drops every variable whose name looks like a secret's, which includes
        // `XAUTHORITY`.
        Client::GeminiCli => {
            let names = variables
                .iter()
                .map(String::as_str)
                .chain(cfg!(target_os = "linux").then_some("XAUTHORITY"));
            let env: Value = names.map(|name| (name, format!("${name}"))).collect();
            (
                "~/.gemini/settings.json",
                nested_under(
                    "mcpServers",
                    server_with(json!({"env": env, "timeout": TIMEOUT_SECONDS * 1000})),
                ),
            )
        }
        // JSON strings, and lists of them, are also valid TOML.
        Client::Codex => {
            let env_vars =
                (!variables.is_empty()).then(|| format!("\nenv_vars = {}", json!(variables)));
            let (program, arguments) = (json!(program), json!(arguments));
            let text = format!(
                "[mcp_servers.a11y]\ncommand = {program}\nargs = {arguments}\ntool_timeout_sec = {TIMEOUT_SECONDS}"
            );
            ("~/.codex/config.toml", text + &env_vars.unwrap_or_default())
        }
        Client::Vscode => (
            "the mcp.json that the command MCP: Open User Configuration opens",
            nested_under("servers", server_with(json!({"type": "stdio"}))),
        ),
        Client::Opencode => {
            let command = [vec![program.clone()], arguments].concat();
            let server = json!({"type": "local", "command": command, "enabled": true, "timeout": TIMEOUT_SECONDS * 1000});
            ("~/.config/opencode/opencode.json", nested_under("mcp", server))
        }
    };
    let copied = is_copy.then(|| {
        format!(" This a11y runs from a package cache, so it has been copied to {program}. Run setup again after an upgrade.")
    });
    let unattended = matches!(client, Client::Codex).then_some(
        " `codex exec` asks nobody: for that, add default_tools_approval_mode = \"approve\", and give setup --ask-client=false.",
    );
    let holds_own_permissions =
        cfg!(target_os = "macos") && matches!(client, Client::ClaudeDesktop);
    let permissions = holds_own_permissions.then(|| {
        format!(" Grant Accessibility and Screen Recording to {program}, as Claude does not pass its own on.")
    });
    Ok(Generated {
        text,
        note: Some(format!(
            "Add this to {file}.{}{}{}",
            permissions.unwrap_or_default(),
            unattended.unwrap_or_default(),
            copied.unwrap_or_default()
        )),
    })
}

/// Returns `None` unless the subcommand is one of [`commands`].
pub(crate) fn generate(
    root_matches: &ArgMatches,
    root: impl FnOnce() -> Command,
) -> Option<Result<Generated>> {
    let ((name, matches), mut bytes) = (root_matches.subcommand()?, Vec::new());
    match name {
        "setup" => return Some(configuration(*matches.get_one("client")?, root_matches)),
        "completions" => clap_complete::generate(
            *matches.get_one::<Shell>("shell")?,
            &mut root(),
            "a11y",
            &mut bytes,
        ),
        "schema" => bytes = format!("{:#}", a11y_tools::flow_schema()).into(),
        "man" => {
            let mut root = root().disable_help_subcommand(true);
            root.build();
            _ = clap_mangen::Man::new(root.clone()).render(&mut bytes);
            for subcommand in root.get_subcommands() {
                let is_setting =
                    |arg: &Arg| arg.get_help_heading().is_some() || arg.is_global_set();
                let arguments = subcommand
                    .get_arguments()
                    .filter(|arg| !is_setting(arg) && arg.get_id() != "help")
                    .cloned();
                let mut section = Vec::new();
                _ = clap_mangen::Man::new(
                    Command::new(subcommand.get_name().to_owned())
                        .args(arguments)
                        .disable_help_flag(true),
                )
                .render_options_section(&mut section);
                let section = String::from_utf8_lossy(&section)
                    .replace(".SH OPTIONS", &format!(".SH \"a11y {}\"", subcommand.get_name()));
                bytes.extend(section.bytes());
            }
        }
        _ => return None,
    }
    Some(Ok(Generated { text: String::from_utf8_lossy(&bytes).trim_end().into(), note: None }))
}
