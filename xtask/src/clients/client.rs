//! How each client is configured and started. Its MCP server is as `a11y setup` prints it. The rest
//! points it at the scripted model, turns off what it would do on the network, and lets it call
//! a11y's tools where nobody could answer a prompt of its own.

use std::path::Path;
use std::process::Command;

use a11y_tests::Desk;
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::install::{self, Package};

pub(super) const PROMPT: &str = "Rewrite the letter in Mousepad, and save it.";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Client {
    /// What Codex's editor extension and app talk to. It passes questions on to them.
    CodexAppServer,
    CodexExec,
    Gemini,
    OpenCode,
}

impl Client {
    pub(super) fn title(self) -> &'static str {
        match self {
            Self::CodexAppServer => "Codex, `app-server`",
            Self::CodexExec => "Codex, `exec`",
            Self::Gemini => "Gemini CLI, `--prompt`",
            Self::OpenCode => "OpenCode, `run`",
        }
    }

    pub(super) fn package(self) -> Package {
        match self {
            Self::CodexAppServer | Self::CodexExec => install::CODEX,
            Self::Gemini => install::GEMINI,
            Self::OpenCode => install::OPENCODE,
        }
    }

    /// Writes its configuration in the desktop's home, and returns the command that starts it.
    pub(super) fn configure(
        self,
        desk: &Desk,
        modules: &Path,
        settings: &[&str],
        model: &str,
    ) -> Result<Command> {
        let setup = |name: &str| {
            let output = desk.shell(&[&["setup", name], settings].concat());
            ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            Ok(String::from_utf8(output.stdout)?)
        };
        match self {
            Self::CodexAppServer => {
                let mut command = codex(desk, modules, &setup("codex")?, model);
                command.arg("app-server");
                Ok(command)
            }
            Self::CodexExec => {
                let mut command = codex(desk, modules, &setup("codex")?, model);
                // With nobody to ask, it would refuse each call before a11y saw it.
                command.args([
                    "--config",
                    r#"mcp_servers.a11y.default_tools_approval_mode="approve""#,
                ]);
                // It then declines a11y's questions. By default it would cancel them, which is no refusal.
                command.args(["--config", r#"approval_policy="never""#]);
                command.args(["exec", "--skip-git-repo-check", PROMPT]);
                Ok(command)
            }
            Self::Gemini => gemini(desk, modules, &setup("gemini-cli")?, model),
            Self::OpenCode => opencode(desk, modules, &setup("opencode")?, model),
        }
    }
}

/// By default it sends analytics and metrics, looks for updates, and fetches plugins and apps.
fn codex(desk: &Desk, modules: &Path, setup: &str, model: &str) -> Command {
    let own = format!(
        r#"model = "scripted"
model_provider = "scripted"
model_providers.scripted = {{ name = "scripted", base_url = "{model}/v1", wire_api = "responses" }}
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
otel = {{ exporter = "none", trace_exporter = "none", metrics_exporter = "none" }}
features = {{ apps = false, plugins = false }}
"#
    );
    desk.write(".codex/config.toml", &format!("{own}\n{setup}"));
    desk.command(modules.join(".bin/codex"))
}

/// By default it sends usage statistics and updates itself.
fn gemini(desk: &Desk, modules: &Path, setup: &str, model: &str) -> Result<Command> {
    let own = json!({
        "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
        "privacy": {"usageStatisticsEnabled": false},
        "telemetry": {"enabled": false},
        "tools": {"useRipgrep": false},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        // With no name, it first asks another model which one to use.
        "model": {"name": "scripted"},
    });
    desk.write(".gemini/settings.json", &merged(setup, own)?);
    let mut command = desk.command(modules.join(".bin/gemini"));
    command.env("GOOGLE_GEMINI_BASE_URL", model).env("GEMINI_API_KEY", "unused");
    // Nobody is there to say that the folder is trusted.
    command.env("GEMINI_CLI_TRUST_WORKSPACE", "true");
    // Its error reports then go with the desktop.
    command.env("TMPDIR", desk.0.path());
    command.args(["--approval-mode=yolo", "--prompt", PROMPT]);
    Ok(command)
}

/// By default it updates itself, and fetches a list of models, language servers and npm packages.
fn opencode(desk: &Desk, modules: &Path, setup: &str, model: &str) -> Result<Command> {
    let own = json!({
        "autoupdate": false,
        "share": "disabled",
        "enabled_providers": ["scripted"],
        "model": "scripted/scripted",
        "provider": {"scripted": {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": format!("{model}/v1")},
            "models": {"scripted": {}},
        }},
    });
    desk.write(".config/opencode/opencode.json", &merged(setup, own)?);
    // Its install script, which is not run, would link to this.
    let machine = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64-baseline" };
    let mut command = desk.command(modules.join(format!("opencode-linux-{machine}/bin/opencode")));
    for part in ["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"] {
        command.env(format!("OPENCODE_DISABLE_{part}"), "true");
    }
    command.env("npm_config_offline", "true");
    // The libraries that it unpacks then go with the desktop.
    command.env("TMPDIR", desk.0.path());
    // It takes its folder from PWD. With no title, it asks the model for one.
    command.env("PWD", desk.0.home()).args(["run", "--title=letter", PROMPT]);
    Ok(command)
}

fn merged(setup: &str, mut own: Value) -> Result<String> {
    let printed: serde_json::Map<_, _> = serde_json::from_str(setup)?;
    own.as_object_mut().context("settings are an object")?.extend(printed);
    Ok(format!("{own:#}"))
}
