//! Runs the scripted model, and collects the tool replies that it receives.

use a11y_tests::{App, TestDesktop};
use anyhow::{Context, Result, bail};
use serde_json::Value;

pub(super) struct Model {
    server: App,
    pub(super) address: String,
}

/// The result of one tool call, as the model received it.
pub(super) struct Step {
    pub(super) reply: String,
    /// The contents of the watched file at that moment.
    pub(super) file: String,
}

impl Model {
    /// `calls` is a list of `[tool, arguments]`.
    pub(super) fn start(desk: &TestDesktop, calls: &Value, file: &str) -> Result<Self> {
        let mut command = desk.python_command("scripted_model.py", &[&calls.to_string(), file]);
        let server = App::start(&mut command);
        let first: Value = serde_json::from_str(&server.take_until("its address", |_| true)[0])?;
        let address = first["address"].as_str().context("the model gave no address")?.into();
        Ok(Self { server, address })
    }

    /// Waits for the next reply.
    pub(super) fn step(&self) -> Result<Step> {
        let line: Value = serde_json::from_str(&self.server.take_until("a reply", |_| true)[0])?;
        match (line["reply"].as_str(), line["file"].as_str()) {
            (Some(reply), Some(file)) => Ok(Step { reply: reply.into(), file: file.into() }),
            _ => bail!("the model failed: {}", line["error"]),
        }
    }
}
