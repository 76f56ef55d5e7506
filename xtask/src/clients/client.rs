//! Configures and starts each client. Its MCP server entry is exactly what `a11y setup` prints. The
//! other settings point it at the scripted model, turn off its network use, and let it call a11y's
//! tools when nobody could answer its own prompts.

use std::path::Path;
use std::process::Command;

use a11y_tests::TestDesktop;
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::install::{self, Package};

pub(super) const PROMPT: &str = "Rewrite the letter in Mousepad, and save it.";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Client {
    /// The server behind Codex's editor extension and app. It forwards questions to them.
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

    /// Writes the client's configuration to the desktop's home folder, and returns the command that
    /// starts it.
    pub(super) fn configure(
        self,
        desk: &TestDesktop,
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
                // With nobody to ask, Codex would otherwise refuse each call before a11y saw it.
                command.args([
                    "--config",
                    r#"mcp_servers.a11y.default_tools_approval_mode="approve""#,
                ]);
                // This makes Codex decline a11y's questions. By default it cancels them, which does
                // not count as a refusal.
                command.args(["--config", r#"approval_policy="never""#]);
                command.args(["exec", "--skip-git-repo-check", PROMPT]);
                Ok(command)
            }
            Self::Gemini => gemini(desk, modules, &setup("gemini-cli")?, model),
            Self::OpenCode => opencode(desk, modules, &setup("opencode")?, model),
        }
    }
}

/// Turns off Codex's defaults of sending analytics and metrics, checking for updates, and fetching
/// plugins and apps.
fn codex(desk: &TestDesktop, modules: &Path, setup: &str, model: &str) -> Command {
    let config = format!(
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
    desk.write(".codex/config.toml", &format!("{config}\n{setup}"));
    desk.command(modules.join(".bin/codex"))
}

/// Turns off Gemini CLI's defaults of sending usage statistics and updating itself.
fn gemini(desk: &TestDesktop, modules: &Path, setup: &str, model: &str) -> Result<Command> {
    let config = json!({
        "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
        "privacy": {"usageStatisticsEnabled": false},
        "telemetry": {"enabled": false},
        "tools": {"useRipgrep": false},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        // Without a model name, it first asks another model which one to use.
        "model": {"name": "scripted"},
    });
    desk.write(".gemini/settings.json", &merged(setup, config)?);
    let mut command = desk.command(modules.join(".bin/gemini"));
    command.env("GOOGLE_GEMINI_BASE_URL", model).env("GEMINI_API_KEY", "unused");
    // Nobody is present to confirm that the folder is trusted.
    command.env("GEMINI_CLI_TRUST_WORKSPACE", "true");
    // This way its error reports are deleted with the desktop.
    command.env("TMPDIR", desk.0.path());
    command.args(["--approval-mode=yolo", "--prompt", PROMPT]);
    Ok(command)
}

/// Turns off OpenCode's defaults of updating itself and fetching a model list, language servers and
/// npm packages.
fn opencode(desk: &TestDesktop, modules: &Path, setup: &str, model: &str) -> Result<Command> {
    let config = json!({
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
    desk.write(".config/opencode/opencode.json", &merged(setup, config)?);
    // Run the platform's binary directly, because the install script that would link to it is not
    // run.
    let machine = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64-baseline" };
    let mut command = desk.command(modules.join(format!("opencode-linux-{machine}/bin/opencode")));
    for part in ["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"] {
        command.env(format!("OPENCODE_DISABLE_{part}"), "true");
    }
    command.env("npm_config_offline", "true");
    // This way the libraries that it unpacks are deleted with the desktop.
    command.env("TMPDIR", desk.0.path());
    // OpenCode takes its folder from `PWD`. Without a title, it asks the model for one.
    command.env("PWD", desk.0.home()).args(["run", "--title=letter", PROMPT]);
    Ok(command)
}

fn merged(setup: &str, mut config: Value) -> Result<String> {
    let printed: serde_json::Map<_, _> = serde_json::from_str(setup)?;
    config.as_object_mut().context("settings are an object")?.extend(printed);
    Ok(format!("{config:#}"))
}
